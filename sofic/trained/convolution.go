package trained

import (
	"fmt"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/orient/orient/graph"
	"github.com/orient/orient/sofic/cellular"
)

// convolutions is the cone of cells beneath one output cell.
type convolutions struct {
	offsets [][]int // by layer
	widths  []int   // of the input, then of each layer; the last is 1
	left    int     // where the input's window starts, from the output cell
}

func newConvolutions(layers []cellular.Layer) convolutions {
	c := convolutions{offsets: make([][]int, len(layers)), widths: make([]int, len(layers)+1)}
	c.widths[len(layers)] = 1
	for k := len(layers) - 1; k >= 0; k-- {
		offsets := layers[k].Offsets
		c.offsets[k], c.widths[k], c.left = offsets, c.widths[k+1]+offsets[len(offsets)-1]-offsets[0], c.left+offsets[0]
	}
	return c
}

// model gives the state of every cell of the cone, before hard tanh, with the output cell last.
func (c convolutions) model() *graph.Model {
	m := &graph.Model{Inputs: c.widths[0], Loss: hinge}
	for k, offsets := range c.offsets {
		m.Outputs += c.widths[k+1]
		m.Params = append(m.Params, graph.Param{Name: fmt.Sprint("weights", k), Rows: 1, Cols: len(offsets)}, graph.Param{Name: fmt.Sprint("z", k), Rows: 1, Cols: 1})
	}
	m.Forward = func(x *gorgonia.Node, params []*gorgonia.Node) (all *gorgonia.Node, err error) {
		var b builder
		start := 0
		for k, offsets := range c.offsets {
			in, out := c.widths[k], c.widths[k+1]
			ones := func(name string, rows, cols int, at func(i, j int) bool) *gorgonia.Node {
				return indicator(x, fmt.Sprint(name, k), rows, cols, at)
			}
			// A convolution is a dense layer whose matrix repeats the weights along its diagonals.
			diagonals := ones("diagonals", out*in, len(offsets), func(i, l int) bool { return i%in == i/in+offsets[l]-offsets[0] })
			matrix := b.one(func(flat *gorgonia.Node) (*gorgonia.Node, error) {
				return gorgonia.Reshape(flat, tensor.Shape{out, in})
			}, b.two(graph.Product, params[2*k], diagonals))
			bias := b.two(graph.Product, params[2*k+1], ones("cells", out, 1, func(int, int) bool { return true }))
			states := b.two(graph.AddBias, b.two(graph.Product, x, matrix), bias)
			placed := b.two(graph.Product, states, ones("places", m.Outputs, out, func(i, j int) bool { return i == start+j }))
			if k > 0 {
				placed = b.two(gorgonia.Add, all, placed)
			}
			if all, start = placed, start+out; k < len(c.offsets)-1 {
				x = b.one(func(states *gorgonia.Node) (*gorgonia.Node, error) { return graph.Activate(states, graph.HardTanh, 1) }, states)
			}
			if b.err != nil {
				return nil, b.err
			}
		}
		return all, nil
	}
	return m
}

// indicator adds a fixed matrix of zeros and ones to the graph of x.
func indicator(x *gorgonia.Node, name string, rows, cols int, at func(i, j int) bool) *gorgonia.Node {
	data := make([]float32, rows*cols)
	for i := range data {
		if at(i/cols, i%cols) {
			data[i] = 1
		}
	}
	values := tensor.New(tensor.WithShape(rows, cols), tensor.WithBacking(data))
	return gorgonia.NewMatrix(x.Graph(), tensor.Float32, gorgonia.WithShape(rows, cols), gorgonia.WithName(name), gorgonia.WithValue(values))
}

// The loss aims every state at this size, which is a saturation margin of 1. A
// cell with no target pays this share of the loss, for being unsaturated either way.
const (
	aim     = float32(2)
	penalty = float32(0.1)
)

// hinge is the mean of max(0, aim - t x) for a target t of +-1, and of penalty max(0, aim - |x|) for a target of 0.
func hinge(x, t *gorgonia.Node) (*gorgonia.Node, error) {
	var b builder
	number := func(v float32) *gorgonia.Node { return gorgonia.NewConstant(v) }
	free := b.two(gorgonia.Sub, number(1), b.one(gorgonia.Abs, t))
	size := b.two(gorgonia.Add, b.two(gorgonia.HadamardProd, t, x), b.two(gorgonia.HadamardProd, free, b.one(gorgonia.Abs, x)))
	share := b.two(gorgonia.Sub, number(1), b.two(gorgonia.HadamardProd, number(1-penalty), free))
	loss := b.two(gorgonia.HadamardProd, share, b.one(gorgonia.Rectify, b.two(gorgonia.Sub, number(aim), size)))
	if b.err != nil {
		return nil, b.err
	}
	return gorgonia.Mean(loss)
}

// builder applies gorgonia's ops until one fails.
type builder struct{ err error }

func (b *builder) one(op func(*gorgonia.Node) (*gorgonia.Node, error), x *gorgonia.Node) (y *gorgonia.Node) {
	if b.err == nil {
		y, b.err = op(x)
	}
	return y
}

func (b *builder) two(op func(x, y *gorgonia.Node) (*gorgonia.Node, error), x, y *gorgonia.Node) (z *gorgonia.Node) {
	if b.err == nil {
		z, b.err = op(x, y)
	}
	return z
}
