package cellular

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/orient/orient/sofic"
)

// The integration stops at this time, or once no cell moves faster than rest.
// A cell within brink of |x| = 1 does not count as saturated.
const (
	horizon = 200
	rest    = 1e-9
	brink   = 1e-6
)

// Settle integrates the network's differential equation on a ring of cells from
// a random state, by the classical Runge-Kutta method in floating point. If it
// comes to rest with every cell saturated, Settle returns the outputs, a row for
// each layer; if it keeps moving, or a cell rests in the linear range, nil.
// It shares no arithmetic with the solution space, and so is a test of it.
func (n *Network) Settle(ctx context.Context, cells int, seed uint64, budget sofic.Budget) ([]sofic.Word, error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	if cells < 1 {
		return nil, fmt.Errorf("a ring cannot have %d cells; give 1 or more", cells)
	}
	if err := budget.CheckWindows(ctx, min(cells, math.MaxInt32)*n.Depth(), "the ring"); err != nil {
		return nil, err
	}
	r, err := newRing(n, cells)
	if err != nil {
		return nil, err
	}
	ctx, cancel := budget.Start(ctx)
	defer cancel()
	random, x := rand.New(rand.NewPCG(seed, 0)), make([]float64, cells*n.Depth())
	for i := range x {
		x[i] = 4*random.Float64() - 2
	}
	slope, sum, trial := make([]float64, len(x)), make([]float64, len(x)), make([]float64, len(x))
	for t := 0.0; t < horizon; t += r.step {
		r.velocity(slope, x)
		if max(slices.Max(slope), -slices.Min(slope)) < rest {
			return r.outputs(x), nil
		}
		copy(sum, slope)
		for _, stage := range [][2]float64{{0.5, 2}, {0.5, 2}, {1, 1}} {
			for i := range x {
				trial[i] = x[i] + stage[0]*r.step*slope[i]
			}
			r.velocity(slope, trial)
			for i := range x {
				sum[i] += stage[1] * slope[i]
			}
		}
		for i := range x {
			x[i] += r.step * sum[i] / 6
		}
		if err := sofic.CheckTime(ctx); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// ring is a network in floating point. Its state is each layer's cells in turn.
type ring struct {
	cells  int
	layers []floatLayer
	step   float64 // small enough for the stiffest layer
}

type floatLayer struct {
	a, z    float64
	offsets []int // as steps forward round the ring
	weights []float64
}

func newRing(n *Network, cells int) (*ring, error) {
	if len(n.Layers) == 0 || slices.ContainsFunc(n.Layers, func(l Layer) bool { return !l.IsTemplate() }) {
		return nil, errors.New("local patterns have no equation to integrate; give every layer a template, or learn one")
	}
	r := &ring{cells: cells, step: 0.1}
	for k, layer := range n.Layers {
		// A number out of range becomes infinite, and is refused below.
		a, _ := layer.A.Float64()
		z, _ := layer.Z.Float64()
		f, stiffness := floatLayer{a: a, z: z}, 1+math.Abs(a)
		for _, offset := range layer.Neighbourhood() {
			weight, _ := layer.Weights[offset].Float64()
			f.offsets, f.weights = append(f.offsets, (offset%cells+cells)%cells), append(f.weights, weight)
			stiffness += math.Abs(weight)
		}
		if stiffness+math.Abs(z) > 1e5 {
			return nil, fmt.Errorf("layer %d: its numbers are too large to integrate in floating point; keep their sum under 100000", k+1)
		}
		r.layers, r.step = append(r.layers, f), min(r.step, 1/stiffness)
	}
	return r, nil
}

func (r *ring) velocity(dx, x []float64) {
	output := func(x float64) float64 { return max(-1, min(1, x)) }
	for k, layer := range r.layers {
		own, below := x[k*r.cells:], x[max(k-1, 0)*r.cells:]
		for i := range r.cells {
			v := -own[i] + layer.z + layer.a*output(own[i])
			for l, offset := range layer.offsets {
				v += layer.weights[l] * output(below[(i+offset)%r.cells])
			}
			dx[k*r.cells+i] = v
		}
	}
}

func (r *ring) outputs(x []float64) []sofic.Word {
	rows := make([]sofic.Word, len(r.layers))
	for i, state := range x {
		switch row := &rows[i/r.cells]; {
		case state > 1+brink:
			*row = append(*row, "+")
		case state < -1-brink:
			*row = append(*row, "-")
		default:
			return nil
		}
	}
	return rows
}

// Admits reports whether rows, one for each layer and closed into a ring, are a
// point of the solution space as [Network.Project] presents it.
func (n *Network) Admits(ctx context.Context, rows []sofic.Word, budget sofic.Budget) (bool, error) {
	ctx, cancel := budget.Start(ctx)
	defer cancel()
	layers := make([]int, len(rows))
	for k, row := range rows {
		if layers[k] = k + 1; len(row) != len(rows[0]) || len(row) == 0 {
			return false, errors.New("the rows of a ring must have one length, of 1 or more")
		}
	}
	if len(rows) != n.Depth() {
		return false, fmt.Errorf("the ring has %d rows for %d layers", len(rows), n.Depth())
	}
	stack, err := n.Project(ctx, budget, layers...)
	if err != nil {
		return false, err
	}
	// Read the ring from every state, again and again: the states left dwindle until they are stable.
	cells, alive := len(rows[0]), slices.Repeat([]bool{true}, stack.States)
	for before := []bool(nil); !slices.Equal(alive, before); {
		before = alive
		for t := range cells {
			next := make([]bool, stack.States)
			for _, e := range stack.Edges {
				matches := alive[e.From]
				for k, track := range stack.Tracks {
					matches = matches && track.Alphabet[stack.Columns[e.Label][k]] == rows[k][((t-track.Delay)%cells+cells)%cells]
				}
				next[e.To] = next[e.To] || matches
			}
			alive = next
			if err := sofic.CheckTime(ctx); err != nil {
				return false, err
			}
		}
	}
	return slices.Contains(alive, true), nil
}
