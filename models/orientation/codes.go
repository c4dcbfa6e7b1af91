package orientation

import (
	"math"
	"math/bits"
	"slices"
)

// A code is an orientation vector in bits: bit j%64 of word j/64 is set on the positive side of plane j.

func codeWords(planes int) int { return (planes + 63) / 64 }

// pack writes the code of a row at which the planes have the values z.
func pack(code []uint64, z []float64) {
	for w := range code {
		var word uint64
		for j, v := range z[64*w : min(64*w+64, len(z))] {
			word |= (^math.Float64bits(v+0) >> 63) << j // adding 0 turns -0 into 0
		}
		code[w] = word
	}
}

// unpack writes a code as +1 and -1.
func unpack(d []float32, code []uint64) {
	for j := range d {
		d[j] = float32(2*int(code[j/64]>>(j%64)&1) - 1)
	}
}

// table numbers distinct codes in the order they were added, and finds one in constant time.
type table struct {
	words int
	codes []uint64
	slots []int32 // open addressing, at most half full: a code's number + 1, or 0
}

func newTable(planes int) *table { return &table{words: codeWords(planes), slots: make([]int32, 16)} }

func (t *table) len() int { return len(t.codes) / t.words }

func (t *table) code(i int) []uint64 { return t.codes[i*t.words:][:t.words] }

// slot returns where a code is or would go.
func (t *table) slot(code []uint64) *int32 {
	var hash uint64
	for _, word := range code {
		high, low := bits.Mul64(hash^word^0x2545f4914f6cdd1d, 0x9e3779b97f4a7c15)
		hash = (high ^ low) * 0xbf58476d1ce4e5b9
	}
	for i := hash >> 32; ; i++ {
		slot := &t.slots[i&uint64(len(t.slots)-1)]
		if *slot == 0 || slices.Equal(t.code(int(*slot-1)), code) {
			return slot
		}
	}
}

// find returns a code's number, or -1.
func (t *table) find(code []uint64) int32 { return *t.slot(code) - 1 }

// add returns a code's number, which is new if the code is.
func (t *table) add(code []uint64) int32 {
	if 2*t.len() >= len(t.slots) {
		t.slots = make([]int32, 2*len(t.slots))
		for i := range t.len() {
			*t.slot(t.code(i)) = int32(i + 1)
		}
	}
	slot := t.slot(code)
	if *slot == 0 {
		t.codes = append(t.codes, code...)
		*slot = int32(t.len())
	}
	return *slot - 1
}
