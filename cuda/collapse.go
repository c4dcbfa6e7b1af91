package cuda

import (
	"slices"

	"github.com/orient/orient/graph"
)

// collapse returns the plan with the layer of Steps[at] hidden, or nil if anything else needs that layer. It replaces
//
//	u  = f(s W' + b)      y  = u V', and its stages
//	dz = dy V * slope     ds = dz W, and its stages, which are absent if s is the input
//	dW += dz' s           db += dz        dV += dy' u
//
// by a Sparse step from s to y and a SparseGradient step from dy to ds. Unlike a graph's own, these keep their stages.
func collapse(plan *graph.Plan, at int) (*graph.Plan, graph.SparseLayer) {
	var layer graph.SparseLayer
	steps, first := slices.Clone(plan.Steps), plan.Steps[at]
	u := first.Out
	ofU := stepsThatRead(steps, u)
	if !multiplies(first, first.In, false) || first.With != graph.None || u == plan.Output || len(ofU) != 2 {
		return nil, layer
	}
	next, slope := &steps[ofU[0]], steps[ofU[1]]
	layer = graph.SparseLayer{
		Weight: first.Weight, Bias: first.Bias, Next: next.Weight, Activation: first.Activation, Gain: first.Gain,
	}
	dy, dz := slope.In, slope.Out
	isSlope := slope.With == u && slope.Bias == graph.None && slope.Activation == first.Activation && slope.Gain == first.Gain
	if !multiplies(*next, u, false) || !multiplies(slope, dy, true) || slope.Weight != layer.Next || !isSlope {
		return nil, layer
	}
	next.Kind, next.In, next.Weight = graph.Sparse, first.In, graph.None

	ofDz, dropped := stepsThatRead(steps, dz), []int{at}
	switch {
	case len(ofDz) == 0:
		steps[ofU[1]] = graph.Step{
			Kind: graph.SparseGradient, In: dy, With: graph.None, Out: graph.None, Weight: graph.None, Bias: graph.None,
		}
	case len(ofDz) == 1 && multiplies(steps[ofDz[0]], dz, true) && steps[ofDz[0]].Weight == layer.Weight:
		back := &steps[ofDz[0]]
		back.Kind, back.In, back.Weight = graph.SparseGradient, dy, graph.None
		dropped = []int{ofU[1], at}
	default:
		return nil, layer
	}
	for _, i := range dropped {
		steps = slices.Delete(steps, i, i+1)
	}
	sums, ok := sumsWithout(plan.Sums, layer, first.In, u, dz, dy)
	if !ok || slices.ContainsFunc(steps, func(s graph.Step) bool { return usesParams(s, &layer) }) {
		return nil, layer
	}
	collapsed := *plan
	collapsed.Steps, collapsed.Sums, collapsed.Forward = steps, sums, plan.Forward-1
	collapsed.Widths = slices.Clone(plan.Widths)
	collapsed.Widths[u], collapsed.Widths[dz] = 0, 0
	return &collapsed, layer
}

// multiplies reports whether a step is a Map that reads a value only as the left side of its product.
func multiplies(s graph.Step, value int, transposed bool) bool {
	return s.Kind == graph.Map && s.In == value && s.With != value && s.Weight != graph.None && s.Transposed == transposed
}

func stepsThatRead(steps []graph.Step, value int) (readers []int) {
	reads := func(in graph.Instruction) bool {
		return (in.Op == graph.OpValue || in.Op == graph.OpWindow) && in.Index == value
	}
	for i, s := range steps {
		if s.In == value || s.With == value || s.Kind == graph.Apply && slices.ContainsFunc(s.Program.Code, reads) {
			readers = append(readers, i)
		}
	}
	return readers
}

func usesParams(s graph.Step, layer *graph.SparseLayer) bool {
	if s.Kind == graph.Apply {
		reads := func(in graph.Instruction) bool { return in.Op == graph.OpParam && layer.Holds(in.Index) }
		return slices.ContainsFunc(s.Program.Code, reads)
	}
	return layer.Holds(s.Weight) || layer.Holds(s.Bias)
}

// sumsWithout removes the layer's two Sums, but for the bias that follows it. It fails if they are not as
// expected, or if another involves the layer.
func sumsWithout(sums []graph.Sum, layer graph.SparseLayer, s, u, dz, dy int) (rest []graph.Sum, ok bool) {
	found := 0
	for _, sum := range sums {
		switch {
		case sum == graph.Sum{Left: dz, Right: s, Weight: layer.Weight, Bias: layer.Bias}:
			found++
		case sum.Left == dy && sum.Right == u && sum.Weight == layer.Next:
			found++
			if sum.Bias != graph.None {
				rest = append(rest, graph.Sum{Left: dy, Right: graph.None, Weight: graph.None, Bias: sum.Bias})
			}
		case sum.Left == u || sum.Left == dz || sum.Right == u || sum.Right == dz:
			return nil, false
		case layer.Holds(sum.Weight) || layer.Holds(sum.Bias):
			return nil, false
		default:
			rest = append(rest, sum)
		}
	}
	return rest, found == 2
}
