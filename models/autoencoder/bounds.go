package autoencoder

import (
	"context"
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
)

const (
	// roundoff is the relative error of a float32 operation. The excess over
	// 2^-24 covers that of the float64 operations that compute the bounds.
	roundoff = 0x1.01p-24
	// tanhError is allowed to a backend's tanh: ten times that of the CPU's.
	tanhError = 0x1p-18
	// flushed is the most that is lost when a denormal number is taken for zero.
	flushed = 0x1p-126
)

// errorBounds returns for each row of x a bound on its distance from the
// network's output, which holds in exact arithmetic and for every way of
// evaluating the network in float32. It is infinite where float32 could overflow.
func errorBounds(ctx context.Context, n *models.Network, x datasets.Matrix) ([]float64, error) {
	bounds, layers := make([]float64, x.Rows), newIntervalLayers(n)
	var group errgroup.Group
	threads := runtime.GOMAXPROCS(0)
	for thread := range threads {
		group.Go(func() error {
			values := newIntervals(n.Architecture())
			for row := thread; row < x.Rows && ctx.Err() == nil; row += threads {
				bounds[row] = errorBound(layers, values, x.Row(row))
			}
			return ctx.Err()
		})
	}
	return bounds, group.Wait()
}

func errorBound(layers []intervalLayer, values []interval, x []float32) float64 {
	if !enclose(layers, values, x) {
		return math.Inf(1)
	}
	sum, out := 0.0, values[len(layers)]
	for j, v := range x {
		e := math.Abs(out.centre[j]-float64(v)) + out.radius[j]
		sum += e * e
	}
	return math.Sqrt(sum)
}

// interval holds, for each unit, every value within radius of centre.
type interval struct{ centre, radius []float64 }

func newIntervals(a models.Architecture) (values []interval) {
	for _, width := range a {
		values = append(values, interval{make([]float64, width), make([]float64, width)})
	}
	return values
}

// enclose takes a row through the layers, and reports whether no sum can overflow.
// Only the last interval keeps its radius.
func enclose(layers []intervalLayer, values []interval, x []float32) bool {
	for j, v := range x {
		values[0].centre[j], values[0].radius[j] = float64(v), 0
	}
	for i, l := range layers {
		if !l.apply(values[i+1], values[i]) {
			return false
		}
	}
	return true
}

type intervalLayer struct {
	models.Layer
	weight, size []float64 // W and |W|
	// gamma bounds the error of gain * (W x + b), summed in any order, as a
	// fraction of gain * (|W| |x| + |b|): k u / (1 - k u) for k roundings of u each.
	gamma float64
}

func newIntervalLayers(n *models.Network) (layers []intervalLayer) {
	for _, l := range n.Layers {
		ku := float64(l.Weight.Cols+3) * roundoff
		bounded := intervalLayer{Layer: l, weight: widen(l.Weight.Data), gamma: ku / max(1-ku, 0)}
		for _, w := range bounded.weight {
			bounded.size = append(bounded.size, math.Abs(w))
		}
		layers = append(layers, bounded)
	}
	return layers
}

// apply writes the layer's outputs for any input in the interval, whose radius it overwrites.
func (l *intervalLayer) apply(out, in interval) bool {
	width, gain, underflow := len(in.centre), float64(l.Gain), 0.0
	for j, c := range in.centre {
		largest := math.Abs(c) + in.radius[j]
		in.radius[j] += l.gamma*largest + flushed
		underflow += flushed * (largest + 4) // of the weight, the product, the sum and the bias
	}
	for i, bias := range l.Bias {
		z := floats.Dot(l.weight[i*width:][:width], in.centre) + float64(bias)
		radius := floats.Dot(l.size[i*width:][:width], in.radius) + l.gamma*math.Abs(float64(bias)) + underflow
		// No partial sum is above radius / gamma. A gain too small to be held could be taken for zero.
		if !(max(gain, 1)*radius/l.gamma < math.MaxFloat32/2) || gain < flushed {
			return false
		}
		low, high := l.Activation.At(gain*(z-radius)), l.Activation.At(gain*(z+radius))
		out.centre[i], out.radius[i] = (low+high)/2, (high-low)/2+flushed
		switch l.Activation {
		case graph.Tanh:
			out.radius[i] += tanhError
		case graph.HardTanh:
			out.radius[i] += 0x1p-50 // for the float64 rounding of the centre
		}
	}
	return true
}
