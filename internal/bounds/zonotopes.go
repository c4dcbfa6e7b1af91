package bounds

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
)

// Clamp returns the ends of the interval to which an activation clamps its argument, either of which may be
// infinite. It reports false for an activation that is not piecewise linear.
func Clamp(activation string) (low, high float64, ok bool) {
	ends, ok := map[string][2]float64{
		"linear":   {math.Inf(-1), math.Inf(1)},
		"relu":     {0, math.Inf(1)},
		"hardtanh": {-1, 1},
	}[activation]
	return ends[0], ends[1], ok
}

// Zonotopes carries a box through a piecewise-linear network, with a [Form] for each unit, and through a linear
// branch that leaves the network part of the way up. The two sets of outputs share their noise symbols, so it is
// known how they vary together. The bounds are of exact arithmetic. It is not safe for concurrent use.
type Zonotopes struct {
	inputs []Form
	layers []zonotopeLayer
	branch zonotopeLayer
	depth  int // how many layers lie below the branch

	// causes holds, for each noise symbol that a corner made, the share of each input in that unit's range.
	causes []float64
}

type zonotopeLayer struct {
	weight, bias []float64 // times the gain, which is exact for two float32s
	low, high    float64   // of the clamp
	out          []Form
	terms        []term // the noise of one input, which is mostly zeros
}

type term struct {
	symbol      int
	coefficient float64
}

// NewZonotopes prepares the bounds of a network, and of a branch that reads the outputs of its first depth layers.
func NewZonotopes(layers []Layer, depth int, branch Layer) (*Zonotopes, error) {
	if err := check(layers); err != nil {
		return nil, err
	}
	if err := check([]Layer{branch}); err != nil {
		return nil, err
	}
	// Another activation would make noise symbols of its own, and number them as the network's later layers do.
	if depth < 0 || depth >= len(layers) || branch.inputs() != layers[depth].inputs() || branch.Activation != "linear" {
		return nil, errors.New("the branch must be linear, and read what one of the layers reads")
	}
	z := &Zonotopes{inputs: make([]Form, layers[0].inputs()), branch: newZonotopeLayer(branch), depth: depth}
	for i, l := range layers {
		_, _, piecewise := Clamp(l.Activation)
		if !piecewise {
			return nil, fmt.Errorf("layer %d is not piecewise linear", i+1)
		}
		z.layers = append(z.layers, newZonotopeLayer(l))
	}
	return z, nil
}

func newZonotopeLayer(l Layer) zonotopeLayer {
	z := zonotopeLayer{out: make([]Form, len(l.Bias))}
	z.low, z.high, _ = Clamp(l.Activation)
	for _, w := range l.Weight {
		z.weight = append(z.weight, float64(l.Gain)*float64(w))
	}
	for _, b := range l.Bias {
		z.bias = append(z.bias, float64(l.Gain)*float64(b))
	}
	return z
}

// Enclose returns the outputs of the network and of the branch over a box. The next call overwrites them.
func (z *Zonotopes) Enclose(box Box) (network, branch []Form) {
	symbols := len(z.inputs)
	for j := range z.inputs {
		z.inputs[j].reset(box.Centre[j], symbols)
		z.inputs[j].noise[j] = box.Radius[j]
		z.inputs[j].reach = box.Radius[j]
	}
	values := z.inputs
	z.causes = z.causes[:0]
	for i := range z.layers {
		if i == z.depth {
			z.branch.sum(values, symbols)
		}
		l := &z.layers[i]
		l.sum(values, symbols)
		for u := range l.out {
			if l.out[u].clamp(l.low, l.high, symbols) {
				symbols++
				z.noteCause(l.out[u])
			}
		}
		values = l.out
	}
	return values, z.branch.out
}

func (z *Zonotopes) noteCause(f Form) {
	fromInputs := f.noise[:len(z.inputs)]
	total := floats.Norm(fromInputs, 1) + tiny
	for _, g := range fromInputs {
		z.causes = append(z.causes, math.Abs(g)/total)
	}
}

// Loosest returns the input that is most to blame for the width of a form from the last Enclose, and so is the best
// to split. An input answers for its own symbol, and for its share of those that corners made.
func (z *Zonotopes) Loosest(f Form) (input int) {
	n := len(z.inputs)
	blame := make([]float64, n)
	for k, g := range f.noise {
		if k < n {
			blame[k] += math.Abs(g)
		} else {
			floats.AddScaled(blame, math.Abs(g), z.causes[(k-n)*n:][:n])
		}
	}
	return floats.MaxIdx(blame)
}

// sum sets the layer's outputs to W x + b.
func (l *zonotopeLayer) sum(in []Form, symbols int) {
	gamma := relativeError(len(in) + symbols)
	for i, bias := range l.bias {
		out, doubt := &l.out[i], gamma*math.Abs(bias)+tiny
		out.reset(bias, symbols)
		out.slack, out.reach = doubt, doubt
	}
	for j := range in {
		x := &in[j]
		l.terms = l.terms[:0]
		for symbol, g := range x.noise {
			if g != 0 {
				l.terms = append(l.terms, term{symbol, g})
			}
		}
		// What a weight of 1 passes on, with the rounding of this sum.
		slack, reach := x.slack+gamma*x.size(), x.reach+gamma*x.intervalSize()
		for i := range l.out {
			out, w := &l.out[i], l.weight[i*len(in)+j]
			out.centre += w * x.centre
			out.slack += math.Abs(w) * slack
			out.middle += w * x.middle
			out.reach += math.Abs(w) * reach
			noise := out.noise
			for _, t := range l.terms {
				noise[t.symbol] += w * t.coefficient
			}
		}
	}
}
