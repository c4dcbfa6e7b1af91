package conformance

import (
	"fmt"

	G "gorgonia.org/gorgonia"

	"github.com/orient/orient/graph"
)

// net is the state of one forward pass of a Graph. It hands out Params as the layers ask for them.
type net struct {
	x      node
	given  []node        // nil in the first pass, which only finds out what Params there are
	params []graph.Param // those asked for so far
	// penalty, unless nil, is added to the loss.
	penalty node
}

func (n *net) param(rows, cols int) node {
	i := len(n.params)
	n.params = append(n.params, graph.Param{Name: fmt.Sprint("p", i), Rows: rows, Cols: cols})
	if n.given != nil {
		return n.given[i]
	}
	return G.NewMatrix(n.x.Graph(), n.x.Dtype(), G.WithShape(rows, cols), G.WithName(n.params[i].Name))
}

// dense is a linear layer as gorgonia's users write one.
func (n *net) dense(x node, out int) node {
	return n.byRow(G.BroadcastAdd, do(G.Mul(x, n.param(width(x), out))))
}

type broadcast = func(a, b node, left, right []byte) (node, error)

// byRow combines each row of x with a new Param of one row.
func (n *net) byRow(op broadcast, x node) node {
	return do(op(x, n.param(1, width(x)), nil, []byte{0}))
}

// byColumn combines each row of x with its own element of a vector.
func byColumn(op broadcast, x, vector node) node { return do(op(x, vector, nil, []byte{1})) }

// do panics on an error, since the graphs of this package are fixed and right.
func do(n node, err error) node { return G.Must(n, err) }

func width(x node) int             { return x.Shape()[1] }
func add(a, b node) node           { return do(G.Add(a, b)) }
func sub(a, b node) node           { return do(G.Sub(a, b)) }
func mul(a, b node) node           { return do(G.HadamardProd(a, b)) }
func scale(c float64, x node) node { return mul(graph.Constant(x, c), x) }
func shift(c float64, x node) node { return add(graph.Constant(x, c), x) }
func oneMinus(x node) node         { return sub(graph.Constant(x, 1), x) }
func square(x node) node           { return do(G.Square(x)) }
func sigmoid(x node) node          { return do(G.Sigmoid(x)) }
func tanh(x node) node             { return do(G.Tanh(x)) }
func mean(x node, along ...int) node {
	return do(G.Mean(x, along...))
}

// columns is x[:, from:to], as a matrix even if it has one row or column.
func columns(x node, from, to int) node {
	return do(G.Reshape(do(G.Slice(x, nil, G.S(from, to))), []int{x.Shape()[0], to - from}))
}
