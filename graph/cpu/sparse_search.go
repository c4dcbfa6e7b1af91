package cpu

import (
	"math"
	"slices"

	"github.com/orient/orient/internal/kernels"
)

// search is one thread's room to look through a tree for a tile of rows.
type search struct {
	frontiers [block][]int32  // by row: the nodes and units that it has yet to look at
	found     [block][]uint64 // by row: a unit above the bits of its input, so that they sort by unit
	awake     []sighting
	inputs    []float32
}

// sighting is a node or unit that a row woke.
type sighting struct {
	row, node int32
	input     float32
}

// find looks for the units whose input is not at or below the threshold, for the first rows of s.
// Each row is followed by a 1 for the bias. If it holds a NaN, every unit is found.
//
// The rows go down the tree together, a level at a time, so that their waits for memory overlap.
func (f *search) find(k *kernels.Set, t *tree, s kernels.Matrix, rows int, threshold float32) {
	root := int32(len(t.parents) - 1)
	for row := range rows {
		f.frontiers[row], f.found[row] = append(f.frontiers[row][:0], root), f.found[row][:0]
	}
	const ahead = 2 // rows whose frontier is on its way while one is looked at
	for more := true; more; more = f.descend(t) {
		f.awake = f.awake[:0]
		for row := range rows {
			if row+ahead < rows {
				k.Prefetch(t.rows, f.frontiers[row+ahead])
			}
			f.look(k, t, s.Row(row), row, threshold)
		}
	}
}

// look empties a row's frontier, and adds to awake those of it that pass the threshold.
func (f *search) look(k *kernels.Set, t *tree, s []float32, row int, threshold float32) {
	frontier, count := f.frontiers[row], len(f.awake)
	f.inputs = resized(f.inputs, len(frontier))
	k.Dots(f.inputs, t.rows, frontier, s)
	// Which pass cannot be predicted, so each is written and only the count depends on it.
	awake := slices.Grow(f.awake, len(frontier))[:count+len(frontier)]
	for i, z := range f.inputs {
		awake[count] = sighting{row: int32(row), node: frontier[i], input: z}
		count += oneIf(!(z <= threshold))
	}
	f.awake, f.frontiers[row] = awake[:count], frontier[:0]
}

// descend keeps the awake units, and makes frontiers of the awake nodes' children. It reports whether there were any.
func (f *search) descend(t *tree) (more bool) {
	for _, a := range f.awake {
		if int(a.node) < t.units {
			f.found[a.row] = append(f.found[a.row], uint64(a.node)<<32|uint64(math.Float32bits(a.input)))
			continue
		}
		n := &t.nodes[int(a.node)-t.units]
		frontier := append(f.frontiers[a.row], n.children[0], n.children[1], n.children[2], n.children[3])
		f.frontiers[a.row], more = frontier[:len(frontier)-fanOut+int(n.count)], true
	}
	return more
}

// appendFound appends a row's units, in ascending order, and their inputs.
func (f *search) appendFound(row int, units []int32, inputs []float32) ([]int32, []float32) {
	slices.Sort(f.found[row])
	for _, both := range f.found[row] {
		units, inputs = append(units, int32(both>>32)), append(inputs, math.Float32frombits(uint32(both)))
	}
	return units, inputs
}

// resized returns room for n elements, which is that of s if it is large enough.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
