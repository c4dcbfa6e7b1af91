package datasets

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// vocabulary numbers the distinct values of a column. Values are kept as typed,
// but the two Unicode spellings of an accent are one value.
type vocabulary struct {
	names         []string
	counts, lines []int // the cells of each value, and the line of its first
	index         map[string]int32
	known         int               // how many of the names came from training
	byNumber      map[float64]int32 // those that are numbers, so that 1.0 finds 1
}

func newVocabulary(known []string) *vocabulary {
	n := len(known)
	v := &vocabulary{
		names: slices.Clone(known), counts: make([]int, n), lines: make([]int, n), known: n,
		index: make(map[string]int32, n), byNumber: map[float64]int32{},
	}
	for i, name := range slices.Backward(known) {
		v.index[norm.NFC.String(name)], v.index[name] = int32(i), int32(i)
		if x, ok := exactNumber(name); ok {
			v.byNumber[x] = int32(i)
		}
	}
	return v
}

// exactNumber parses a name that is a number small enough for float64 to tell from its neighbours.
func exactNumber(name string) (float64, bool) {
	if !plainNumber.MatchString(name) {
		return 0, false
	}
	x, err := strconv.ParseFloat(name, 64)
	return x, err == nil && math.Abs(x) < 1<<53
}

func (v *vocabulary) has(cell []byte) bool {
	_, ok := v.index[string(cell)]
	return ok
}

// add counts a cell and returns its value's index.
func (v *vocabulary) add(cell []byte, line int) int32 {
	i, ok := v.index[string(cell)]
	if !ok {
		name := string(cell)
		composed := norm.NFC.String(name)
		i, ok = v.index[composed]
		if !ok && len(v.byNumber) > 0 {
			if x, number := exactNumber(name); number {
				i, ok = v.byNumber[x]
			}
		}
		if !ok {
			i = int32(len(v.names))
			v.names, v.counts, v.lines = append(v.names, name), append(v.counts, 0), append(v.lines, line)
		}
		v.index[name], v.index[composed] = i, i
	}
	v.counts[i]++
	return i
}

// sort orders the values, as numbers if they all are, so that indices do not
// depend on the order of the rows. It returns each value's new index, and ends adding.
func (v *vocabulary) sort() []int32 {
	order, numbers := make([]int32, len(v.names)), make([]float64, len(v.names))
	numeric := true
	for i, name := range v.names {
		order[i] = int32(i)
		if numeric {
			numbers[i], numeric = exactNumber(name)
		}
	}
	if !numeric {
		clear(numbers)
	}
	slices.SortFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(numbers[a], numbers[b]), strings.Compare(v.names[a], v.names[b]))
	})
	moved := make([]int32, len(order))
	for to, from := range order {
		moved[from] = int32(to)
	}
	v.names, v.counts, v.lines, v.index = gather(v.names, order), gather(v.counts, order), gather(v.lines, order), nil
	return moved
}
