package cpu

import (
	"math"
	"slices"

	"github.com/orient/orient/internal/kernels"
)

const (
	fanOut = 4
	noNode = -1
)

// tree finds the units whose input w . s + b passes a threshold, without visiting the rest.
//
// Each node is itself a unit, whose input is at least that of every unit below it. For s in [-1, 1],
//
//	w . s + b  <=  c . s + b + |w - c|,   where |.| sums magnitudes,
//
// so a node with any weights c covers a child if its bias is at least the child's b + |w - c|. Each c is the value
// nearest zero in the range of the children's weights: the node then keeps the planes on whose side they agree, and
// falls silent when a row is on the wrong side of a few. The tree decides what is looked at, and never what is found.
type tree struct {
	// rows holds the units and then the nodes, children before parents: the weights, then the bias, then zeros.
	rows          kernels.Matrix
	units, inputs int
	parents       []int32 // by row
	nodes         []node  // by row, less units
	largest       float32 // the greatest |c| of a node
}

type node struct {
	children [fanOut]int32
	count    int32
	reach    float32 // how far its parent's bias must lie above its own
}

// newTree takes the units' weights, row by row, and their biases.
func newTree(weights, biases []float32) *tree {
	t := &tree{units: len(biases), inputs: len(weights) / len(biases)}
	t.parents = slices.Repeat([]int32{noNode}, t.units)
	all := make([]int32, t.units)
	for unit := range all {
		all[unit] = int32(unit)
	}
	t.grow(all, weights)
	t.rows = kernels.NewMatrix(len(t.parents), t.inputs+1)
	for unit, bias := range biases {
		row := t.rows.Row(unit)
		copy(row, weights[unit*t.inputs:][:t.inputs])
		row[t.inputs] = bias
	}
	t.fit()
	return t
}

// grow adds the nodes above some units, and returns the row of the topmost.
func (t *tree) grow(units []int32, weights []float32) int32 {
	if len(units) == 1 {
		return units[0]
	}
	var n node
	for _, half := range t.split(units, weights) {
		for _, quarter := range t.split(half, weights) {
			n.children[n.count] = t.grow(quarter, weights)
			n.count++
		}
	}
	row := int32(len(t.parents))
	for _, child := range n.children[:n.count] {
		t.parents[child] = row
	}
	t.nodes, t.parents = append(t.nodes, n), append(t.parents, noNode)
	return row
}

// split parts two or more units by the sign of the weight on which they disagree most.
func (t *tree) split(units []int32, weights []float32) [][]int32 {
	if len(units) == 1 {
		return [][]int32{units}
	}
	const sample = 64
	stride := len(units)/sample | 1 // odd, so that units in binary order show every bit
	column, widest := 0, float32(0)
	for j := range t.inputs {
		var sum, magnitudes float32
		for i := 0; i < len(units); i += stride {
			w := weights[int(units[i])*t.inputs+j]
			sum, magnitudes = sum+w, magnitudes+abs(w)
		}
		if disagreement := magnitudes - abs(sum); disagreement > widest {
			column, widest = j, disagreement
		}
	}
	cut := 0
	for i, unit := range units {
		if weights[int(unit)*t.inputs+column] < 0 {
			units[cut], units[i] = unit, units[cut]
			cut++
		}
	}
	if min(cut, len(units)-cut) <= len(units)/16 { // so uneven a cut would make the tree deep
		cut = len(units) / 2
	}
	return [][]int32{units[:cut], units[cut:]}
}

// fit makes every node as tight as its children now allow.
func (t *tree) fit() {
	zeros := make([]float32, t.inputs)
	t.largest = 0
	for i := range t.nodes {
		children, row := t.nodes[i].children[:t.nodes[i].count], t.rows.Row(t.units+i)
		copy(row, t.rows.Row(int(children[0])))
		for _, child := range children[1:] {
			for j, w := range t.rows.Row(int(child))[:t.inputs] {
				row[j] = max(min(row[j], w), min(max(row[j], w), 0))
			}
		}
		t.largest = max(t.largest, distance(row[:t.inputs], zeros))
		row[t.inputs] = float32(math.Inf(-1))
		for _, child := range children {
			reach := t.reach(child)
			row[t.inputs] = max(row[t.inputs], *t.bias(child)+reach)
			if int(child) >= t.units {
				t.nodes[int(child)-t.units].reach = reach
			}
		}
	}
}

func (t *tree) bias(row int32) *float32 { return &t.rows.Row(int(row))[t.inputs] }

// reach returns |w - c| for a row and its parent, plus more than the rounding error of both their inputs.
func (t *tree) reach(row int32) float32 {
	w, c := t.rows.Row(int(row)), t.rows.Row(int(t.parents[row]))
	apart := distance(w[:t.inputs], c)
	size := abs(w[t.inputs]) + apart + 2*t.largest // at least |b| + |w| + |c|
	return apart + size*float32(t.inputs+2)*0x1p-21
}

// distance returns |a - b|.
func distance(a, b []float32) (sum float32) {
	b = b[:len(a)]
	for j := range a {
		sum += abs(a[j] - b[j])
	}
	return sum
}

// need returns the bias that a unit's parent must have, and whether it has less.
func (t *tree) need(unit int32) (bias float32, lacking bool) {
	parent := t.parents[unit]
	if parent == noNode {
		return 0, false
	}
	bias = *t.bias(unit) + t.reach(unit)
	return bias, !(bias <= *t.bias(parent))
}

// raise lifts a unit's parent to the bias that it needs, and the nodes above as far as they must follow.
func (t *tree) raise(unit int32, bias float32) {
	for row := t.parents[unit]; row != noNode && !(bias <= *t.bias(row)); row = t.parents[row] {
		*t.bias(row) = bias
		bias += t.nodes[int(row)-t.units].reach
	}
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
