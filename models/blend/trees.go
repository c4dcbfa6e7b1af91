package blend

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/probability"
	"github.com/orient/orient/models/internal/linear"
)

// This file finds boxes by gradient boosting. Each tree cuts the rows into a few boxes, and gives each box a shrunken
// Newton step on the cross-entropy of the trees before it.

const (
	shrinkage = 0.3
	ridge     = 1.0 // added to the curvature of a box, so that one with few rows takes a short step
	leastGain = 0.1 // of a cut

	deepest, fewestInBox = 6, 3

	// Each tree chooses its cuts by a share of the rows, among a share of the inputs, and for a few of the classes.
	rowShare, mostChoosers               = 0.7, 1 << 14
	inputShare, fewestInputs, mostInputs = 0.3, 3, 64
	watched                              = 4
)

// side is the rows on one side of an edge between two of an input's bins.
type side struct {
	input, edge int
	above       bool
}

// box is the rows that are on all of some sides, and what it adds to their logits. With no sides it is every row.
type box struct {
	sides  []side
	logits []float64
}

// moments are sums of the loss's first and second derivatives by the logits of the watched classes.
type moments struct {
	slope, curvature [watched]float32
	rows             int32
}

func (m *moments) add(other *moments) {
	for i := range watched {
		m.slope[i] += other.slope[i]
		m.curvature[i] += other.curvature[i]
	}
	m.rows += other.rows
}

// gain is twice what a Newton step would take off the loss of the rows.
func (m *moments) gain() (gain float32) {
	for i, slope := range m.slope {
		gain += slope * slope / (m.curvature[i] + ridge)
	}
	return gain
}

// booster is the state of boosting.
type booster struct {
	inputs  []binned
	labels  []int32
	weights []float32 // of the classes
	random  *rand.Rand

	logits, probabilities datasets.Matrix
	derivatives           []moments // of each row
	boxes                 []box
}

// boost returns the boxes of so many trees, each with at most so many leaves.
func (b *booster) boost(ctx context.Context, trees, leaves int) ([]box, error) {
	rows, classes := len(b.labels), len(b.weights)
	b.logits, b.probabilities = datasets.NewMatrix(rows, classes), datasets.NewMatrix(rows, classes)
	b.derivatives = make([]moments, rows)
	b.addPrior()
	for range trees {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		b.differentiate()
		b.addBox(nil, b.step(b.grow(leaves), linear.Range(rows)))
	}
	return b.boxes, nil
}

// addPrior starts every row at the logarithms of the classes' weighted counts.
func (b *booster) addPrior() {
	prior := slices.Repeat([]float64{1}, len(b.weights))
	for _, label := range b.labels {
		prior[label] += float64(b.weights[label])
	}
	for class, count := range prior {
		prior[class] = math.Log(count * float64(len(prior)) / float64(len(b.labels)))
		for row := range b.labels {
			b.logits.Row(row)[class] = float32(prior[class])
		}
	}
	b.boxes = []box{{logits: prior}}
}

// derivative returns the first two of a row's loss by its logit for a class.
func (b *booster) derivative(row, class int) (slope, curvature float32) {
	label, p := b.labels[row], b.probabilities.Data[row*b.probabilities.Cols+class]
	slope = p
	if int(label) == class {
		slope--
	}
	return b.weights[label] * slope, b.weights[label] * p * (1 - p)
}

// differentiate finds the derivatives for the classes that have the most left to learn.
func (b *booster) differentiate() {
	left := make([]float32, len(b.weights))
	for row := range b.labels {
		probability.Softmax(b.probabilities.Row(row), b.logits.Row(row))
		for class := range left {
			slope, _ := b.derivative(row, class)
			left[class] += slope * slope
		}
	}
	classes := linear.Range(len(left))
	slices.SortStableFunc(classes, func(a, b int32) int { return cmp.Compare(left[b], left[a]) })
	for row := range b.labels {
		m := &b.derivatives[row]
		m.rows = 1
		for i, class := range classes[:min(watched, len(classes))] {
			m.slope[i], m.curvature[i] = b.derivative(row, int(class))
		}
	}
}

// node is a box of a tree, with its best cut. It is a leaf until that cut is made.
type node struct {
	sides        []side
	choosers     []int32
	input, edge  int
	gain         float32
	below, above *node
}

// grow returns a tree, made by cutting whichever leaf gains most. It looks at a sample of the rows and inputs.
func (b *booster) grow(most int) *node {
	share := min(rowShare, mostChoosers/float64(len(b.labels)))
	choosers := slices.DeleteFunc(linear.Range(len(b.labels)), func(int32) bool { return b.random.Float64() >= share })
	inputs := b.random.Perm(len(b.inputs))
	inputs = inputs[:min(len(inputs), mostInputs, max(fewestInputs, 1+int(inputShare*float64(len(inputs)))))]
	leaves := []*node{b.newNode(nil, choosers, inputs)}
	root := leaves[0]
	for len(leaves) < most {
		best := slices.MaxFunc(leaves, func(a, b *node) int { return cmp.Compare(a.gain, b.gain) })
		if best.gain < leastGain {
			break
		}
		below, above := b.part(best, best.choosers)
		best.below = b.newNode(append(slices.Clip(best.sides), side{best.input, best.edge, false}), below, inputs)
		best.above = b.newNode(append(slices.Clip(best.sides), side{best.input, best.edge, true}), above, inputs)
		leaves[slices.Index(leaves, best)] = best.below
		leaves = append(leaves, best.above)
	}
	return root
}

// newNode returns a leaf, with the cut of one of the inputs that would gain most.
func (b *booster) newNode(sides []side, choosers []int32, inputs []int) *node {
	n := &node{sides: sides, choosers: choosers}
	if len(sides) == deepest {
		return n
	}
	var inBin, above [256]moments
	for _, input := range inputs {
		column, edges := b.inputs[input].bins, len(b.inputs[input].edges)
		clear(inBin[:edges+1])
		for _, row := range choosers {
			inBin[column[row]].add(&b.derivatives[row])
		}
		var all, below moments
		for bin := edges; bin >= 0; bin-- {
			above[bin] = all
			all.add(&inBin[bin])
		}
		uncut := all.gain()
		for edge := range edges {
			below.add(&inBin[edge])
			if inBin[edge].rows == 0 || int(min(below.rows, above[edge].rows)) < fewestInBox {
				continue
			}
			gain := below.gain() + above[edge].gain() - uncut
			if gain > n.gain {
				n.input, n.edge, n.gain = input, edge, gain
			}
		}
	}
	return n
}

// part reorders some rows, and returns those on each side of a node's cut.
func (b *booster) part(n *node, rows []int32) (below, above []int32) {
	column, count := b.inputs[n.input].bins, 0
	for i, row := range rows {
		if int(column[row]) <= n.edge {
			rows[i], rows[count] = rows[count], row
			count++
		}
	}
	return rows[:count], rows[count:]
}

// step takes the step of each leaf of a tree, and returns that of the leaf below all its cuts. All of a node's rows
// get its lower side's step, and a box adds the difference for its upper side. So a tree needs one box for each cut.
func (b *booster) step(n *node, rows []int32) []float64 {
	if n.below == nil {
		return b.stepLeaf(rows)
	}
	below, above := b.part(n, rows)
	lower, upper := b.step(n.below, below), b.step(n.above, above)
	floats.Sub(upper, lower)
	b.addBox(n.above.sides, upper)
	return lower
}

func (b *booster) stepLeaf(rows []int32) []float64 {
	const longest = 4 // where the curvature is near 0, a Newton step overshoots
	classes := float64(len(b.weights))
	step := make([]float64, len(b.weights))
	for class := range step {
		slopes, curvatures := 0.0, ridge
		for _, row := range rows {
			slope, curvature := b.derivative(int(row), class)
			slopes, curvatures = slopes+float64(slope), curvatures+float64(curvature)
		}
		// Each class's step also lowers the others' probabilities, which the factor (classes - 1) / classes allows for.
		step[class] = shrinkage * (classes - 1) / classes * min(max(-slopes/curvatures, -longest), longest)
		for _, row := range rows {
			b.logits.Row(int(row))[class] += float32(step[class])
		}
	}
	return step
}

// addBox adds to the logits of a box, which may be one that an earlier tree has.
func (b *booster) addBox(sides []side, logits []float64) {
	sides = slices.SortedFunc(slices.Values(sides), func(a, b side) int {
		return cmp.Or(a.input-b.input, a.edge-b.edge)
	})
	known := slices.IndexFunc(b.boxes, func(other box) bool { return slices.Equal(other.sides, sides) })
	if known < 0 {
		b.boxes = append(b.boxes, box{sides, logits})
	} else {
		floats.Add(b.boxes[known].logits, logits)
	}
}
