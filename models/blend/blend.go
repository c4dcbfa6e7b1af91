// Package blend trains the default classifier of a table.
//
// Clean and noisy tables want opposite amounts of regularisation. So several networks are trained from one start, each
// with its own, and their logits are added with weights that are fitted to rows they did not see. That one convex
// fit chooses among them and calibrates the probabilities. The sum is written as one plain network.
package blend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/probability"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/train"
)

// folds is how many parts the rows are dealt into.
const folds = 5

// Plan says which networks are blended, and on how many rows their weights are fitted.
type Plan struct {
	Members []Member `json:"members"`
	Folds   int      `json:"folds"` // how many of the five are held out in turn
}

// Member is how one network's training differs from that of the start's own options.
type Member struct {
	Decay float32 `json:"decay"` // multiplies the weight decay
	Noise float32 `json:"noise"`
}

// Suits reports whether d has enough rows, in all and in its usual class, for held-out ones to say anything.
func Suits(d *datasets.Dataset) bool {
	const fewestRows, fewestInAClass = 30, 3
	return d.X.Rows >= max(fewestRows, fewestInAClass*len(d.Classes))
}

// For returns the plan for so many rows. Its second network is regularised in proportion to the
// sampling error, 1 / sqrt(rows). Folds are held out until they hold 2,000 rows, so a large table has only one.
func For(rows int) Plan {
	const enoughHeld = 2000
	r := float32(math.Sqrt(500 / float64(max(rows, 100))))
	return Plan{
		Members: []Member{{Decay: 1}, {Decay: r, Noise: 0.4 * r}},
		Folds:   min(folds, (folds*enoughHeld+rows-1)/rows),
	}
}

// Describe says in words what the plan made, given the [Result.Shares].
func (p Plan) Describe(shares []float64) string {
	var terms []string
	for i, m := range p.Members {
		terms = append(terms, fmt.Sprintf("%.3f x (decay times %.3g, noise %.3g)", shares[i], m.Decay, m.Noise))
	}
	return fmt.Sprintf("%s, fitted to %d of %d folds", strings.Join(terms, " + "), p.Folds, folds)
}

// Start makes a classifier from the training rows of a fold, on at most so many threads.
// It also returns the [train.Settings.LayerRates] that suit it.
type Start func(ctx context.Context, d *datasets.Dataset, threads int) (*models.Classifier, []float32, error)

// Result is what a blend came to.
type Result struct {
	// Result is that of the first member on all the rows, but with the Weights, Loss and Accuracy of the blend.
	train.Result
	Shares []float64 // the weight of each member's logits

	// Labels and Probabilities are those of the held-out rows, each from networks that were not trained on it.
	Labels        []int32
	Probabilities datasets.Matrix
}

// Train replaces the network of c, which is a start made from all of d, by the blend. The options' functions hear
// of the first member on all the rows, and one checkpoint holds every run. Threads never change the result.
//
// If ctx is cancelled, c gets that member's weights so far, and the context's error comes with a Result.
func (p Plan) Train(
	ctx context.Context, c *models.Classifier, d *datasets.Dataset, start Start, o train.Options,
) (*Result, error) {
	if len(p.Members) == 0 || p.Folds < 1 || p.Folds > folds || o.Patience > 0 {
		return nil, errors.New("a blend needs members and from 1 to 5 folds, and takes no patience")
	}
	classWeights, err := o.ClassWeights.ByClass(d.Classes, d.Labels)
	if err != nil {
		return nil, err
	}
	parts, err := p.divide(c, d, start, o)
	if err != nil {
		return nil, err
	}
	whole := parts[0]
	err = p.trainAll(ctx, parts, o)
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		if whole.networks[0] != nil {
			c.Network = whole.networks[0]
		}
		return &Result{Result: *cmp.Or(whole.runs[0], &train.Result{Rows: d.X.Rows, Device: "cpu"})}, err
	}
	if err != nil {
		return nil, err
	}

	held := heldOut{logits: make([]datasets.Matrix, len(p.Members)), classWeights: classWeights}
	for _, fold := range parts[1:] {
		held.add(fold.held.Labels, fold.logits)
	}
	r := &Result{Result: *whole.runs[0], Shares: held.fit(ctx), Labels: held.labels}
	r.Probabilities = held.sum(r.Shares)
	for row := range r.Probabilities.Rows {
		probability.Softmax(r.Probabilities.Row(row), r.Probabilities.Row(row))
	}
	c.Network, err = sum(whole.networks, r.Shares)
	if err != nil {
		return nil, err
	}
	return r, r.score(ctx, c, d, o)
}

// score measures the blend on its training rows, by a run of no steps.
func (r *Result) score(ctx context.Context, c *models.Classifier, d *datasets.Dataset, o train.Options) error {
	scored, err := train.Classifier(ctx, c, d, nil, train.Options{
		Settings: train.Settings{Rate: 1, Batch: o.Batch, ClassWeights: o.ClassWeights, Sparse: train.SparseOff},
		Backend:  o.Backend,
	})
	if err == nil {
		r.Weights, r.Loss, r.Accuracy = scored.Weights, scored.Loss, scored.Accuracy
	}
	return err
}

// sum returns one network whose outputs are those of several, each times its share, added up. The networks have one
// architecture, with a linear last layer. Their first layers are stacked, the middle ones lie along a diagonal, and
// the last stand side by side. A network with no share is left out.
func sum(networks []*models.Network, shares []float64) (*models.Network, error) {
	a := networks[0].Architecture()
	last, kept := len(a)-2, len(slices.DeleteFunc(slices.Clone(shares), func(s float64) bool { return s == 0 }))
	for i := range last {
		a[i+1] *= kept
	}
	merged, err := models.NewNetwork(a, networks[0].Layers[0].Activation, 1)
	if err != nil {
		return nil, err
	}
	place := 0
	for member, n := range networks {
		if shares[member] == 0 {
			continue
		}
		for i, l := range n.Layers {
			to, firstUnit, firstInput, factor := &merged.Layers[i], place*l.Weight.Rows, place*l.Weight.Cols, float32(1)
			to.Activation, to.Gain = l.Activation, l.Gain
			if i == 0 {
				firstInput = 0
			}
			if i == last {
				firstUnit, factor = 0, float32(shares[member])
			}
			for unit, bias := range l.Bias {
				to.Bias[firstUnit+unit] += factor * bias
				for input, w := range l.Weight.Row(unit) {
					to.Weight.Row(firstUnit + unit)[firstInput+input] += factor * w
				}
			}
		}
		place++
	}
	return merged, nil
}
