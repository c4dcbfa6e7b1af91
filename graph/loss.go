package graph

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gorgonia.org/gorgonia"
)

// Loss measures how far a row of outputs y is from its targets t.
type Loss uint8

const (
	// CrossEntropy is log sum_j exp(y_j) - t . y, which for targets that
	// sum to 1 is -t . log softmax(y).
	CrossEntropy Loss = iota
	// SquaredError is the mean over j of (y_j - t_j)^2.
	SquaredError
)

var lossNames = []string{"cross-entropy", "mse"}

// Mean adds to the graph the scalar mean of the loss over the rows.
func (l Loss) Mean(output, target *gorgonia.Node) (*gorgonia.Node, error) {
	return gorgonia.ApplyOp(op{kind: opLoss, loss: l}, output, target)
}

// row returns one row's loss and writes its gradient with respect to y.
func (l Loss) row(gradient, y, t []float64) (loss float64) {
	if l == SquaredError {
		k := float64(len(y))
		for j := range y {
			d := y[j] - t[j]
			loss += d * d / k
			gradient[j] = 2 * d / k
		}
		return loss
	}
	top, sum := slices.Max(y), 0.0
	for j := range y {
		sum += math.Exp(y[j] - top)
	}
	for j := range y {
		gradient[j] = math.Exp(y[j]-top)/sum - t[j]
	}
	return top - floats.Dot(t, y) + math.Log(sum)
}

func (l Loss) String() string { return name(lossNames, l) }

// MarshalText returns the loss's name.
func (l Loss) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads "cross-entropy" or "mse".
func (l *Loss) UnmarshalText(text []byte) error { return parse("loss", lossNames, text, l) }
