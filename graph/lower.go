package graph

import (
	"fmt"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// UnsupportedError says that a model holds an op that no Plan has.
type UnsupportedError struct{ Op string }

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("only the tape machine can run this model's %s", e.Op)
}

// Lower is [Compile] for a backend that knows only the Steps Map, Add and Compare.
// A model that needs any other is an [*UnsupportedError].
func Lower(m *Model) (*Plan, error) {
	plan, err := Compile(m)
	if err == nil && plan.Sparse != nil {
		return nil, &UnsupportedError{"centred layer"}
	}
	return plan, err
}

// Compile differentiates a model with gorgonia.Grad and walks the graph into a
// Plan with a Step for each node. It accepts this package's ops, and
// gorgonia.Add of rows; anything else is an [*UnsupportedError].
func Compile(m *Model) (*Plan, error) {
	const rows = 2 // any number does: what is a row follows from the data flow
	e, err := m.Express(rows, tensor.Float32)
	if err != nil {
		return nil, err
	}
	if err := e.Differentiate(); err != nil {
		return nil, err
	}
	w := walker{
		Expression: e,
		plan:       &Plan{Params: m.Params, Widths: []int{Input: m.Inputs, Target: m.Outputs}},
		values:     map[*gorgonia.Node]int{e.Input: Input, e.Target: Target},
	}
	w.plan.Output = w.value(e.Output)
	w.plan.Forward = len(w.plan.Steps)
	w.loss(e.Loss)
	for param, gradient := range slices.Backward(e.Gradients) {
		if !w.sparseSum(param, gradient) {
			w.sums(param, gradient)
		}
	}
	if w.err != nil {
		return nil, w.err
	}
	return w.plan, nil
}

// walker turns nodes into Steps, operands first. It keeps its first error.
type walker struct {
	*Expression
	plan   *Plan
	values map[*gorgonia.Node]int // by pointer, since node hashes can collide
	err    error
}

func newStep(kind StepKind, in int) Step {
	return Step{Kind: kind, In: in, With: None, Out: None, Weight: None, Bias: None, Gain: 1}
}

// value returns the value that holds the rows of n.
func (w *walker) value(n *gorgonia.Node) int {
	if v, ok := w.values[n]; ok {
		return v
	}
	if v, ok := w.sparse(n); ok {
		return v
	}
	o, ours := n.Op().(op)
	in := w.operands(n)
	if isAdd(n) {
		step := newStep(Add, w.value(in[0]))
		step.With = w.value(in[1])
		return w.emit(n, step)
	}
	if !ours || o.centred {
		return w.refuse(n)
	}
	step := newStep(Map, w.value(in[0]))
	switch o.kind {
	case opProduct:
		step.Weight, step.Transposed = w.param(in[1]), o.transposed
	case opBias:
		step.Bias = w.param(in[1])
	case opActivate:
		step.Activation, step.Gain = o.activation, o.gain
	case opSlope:
		step.Activation, step.Gain, step.With = o.activation, o.gain, w.value(in[1])
	case opLossGradient:
		step.Kind, step.Loss, step.With = Compare, o.loss, w.value(in[1])
	default:
		return w.refuse(n)
	}
	return w.emit(n, step)
}

func (w *walker) emit(n *gorgonia.Node, step Step) int {
	if w.err != nil {
		return None
	}
	step.Out = len(w.plan.Widths)
	w.values[n] = step.Out
	w.plan.Widths = append(w.plan.Widths, n.Shape()[1])
	w.plan.Steps = append(w.plan.Steps, step)
	return step.Out
}

// loss requires the cost to be one Loss of the output, so that its own gradient is 1.
func (w *walker) loss(n *gorgonia.Node) {
	o, ours := n.Op().(op)
	if !ours || o.kind != opLoss || !slices.Equal(w.operands(n), gorgonia.Nodes{w.Output, w.Target}) {
		w.refuse(n)
		return
	}
	step := newStep(Compare, w.plan.Output)
	step.With, step.Loss, step.Total = Target, o.loss, true
	w.plan.Steps = append(w.plan.Steps, step)
}

// sums adds a Sum for each term of a Param's gradient n.
func (w *walker) sums(param int, n *gorgonia.Node) {
	o, ours := n.Op().(op)
	in := w.operands(n)
	switch {
	case isAdd(n):
		w.sums(param, in[0])
		w.sums(param, in[1])
	case ours && o.kind == opOuter:
		w.plan.Sums = append(w.plan.Sums, Sum{Left: w.value(in[0]), Right: w.value(in[1]), Weight: param, Bias: None})
	case ours && o.kind == opColumnSum:
		w.plan.Sums = append(w.plan.Sums, Sum{Left: w.value(in[0]), Right: None, Weight: None, Bias: param})
	default:
		w.refuse(n)
	}
}

func (w *walker) param(n *gorgonia.Node) int {
	if i := slices.Index(w.Params, n); i >= 0 {
		return i
	}
	return w.refuse(n)
}

func (w *walker) refuse(n *gorgonia.Node) int {
	if w.err == nil {
		what := "use of " + n.Name()
		if n.Op() != nil {
			what = fmt.Sprintf("op %q", n.Op())
		}
		w.err = &UnsupportedError{what}
	}
	return None
}

func (w *walker) operands(n *gorgonia.Node) (operands gorgonia.Nodes) {
	for children := w.Graph.From(n.ID()); children != nil && children.Next(); {
		operands = append(operands, children.Node().(*gorgonia.Node))
	}
	return operands
}

// isAdd recognises gorgonia's own sum of two matrices, whose type is not exported.
func isAdd(n *gorgonia.Node) bool {
	return fmt.Sprintf("%T", n.Op()) == "gorgonia.elemBinOp" && strings.HasPrefix(n.Op().String(), "+ ")
}
