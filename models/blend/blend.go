// Package blend trains the default classifier of a table.
//
// Clean and noisy tables want opposite amounts of regularisation, and some want sharp thresholds on single columns.
// So a network is made for each, and their logits are added with weights that are fitted to rows they did not see.
// That one convex fit chooses among them and calibrates the probabilities. The sum is written as one plain network.
package blend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph/cpu"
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
	// Trees, unless 0, makes it so many boosted trees instead, each with at most so many Leaves.
	Trees  int `json:"trees,omitempty"`
	Leaves int `json:"leaves,omitempty"`
}

// Suits reports whether d has enough rows, in all and in its usual class, for held-out ones to say anything.
func Suits(d *datasets.Dataset) bool {
	const fewestRows, fewestInAClass = 30, 3
	return d.X.Rows >= max(fewestRows, fewestInAClass*len(d.Classes))
}

// For returns the plan for the rows of d. Its second network is regularised in proportion to the
// sampling error, 1 / sqrt(rows). Folds are held out until they hold 2,000 rows, so a large table has only one.
func For(d *datasets.Dataset) Plan {
	const enoughHeld = 2000
	const mostClassesOfTrees = 32 // a few hundred boxes cannot tell many more apart
	rows := d.X.Rows
	r := float32(math.Sqrt(500 / float64(max(rows, 100))))
	p := Plan{
		Members: []Member{{Decay: 1}, {Decay: r, Noise: 0.4 * r}},
		Folds:   min(folds, (folds*enoughHeld+rows-1)/rows),
	}
	if len(d.Classes) <= mostClassesOfTrees {
		p.Members = append(p.Members, Member{Trees: 40, Leaves: 16})
	}
	return p
}

// Describe says in words what the plan made, given the [Result.Shares].
func (p Plan) Describe(shares []float64) string {
	var terms []string
	for i, m := range p.Members {
		what := fmt.Sprintf("decay times %.3g, noise %.3g", m.Decay, m.Noise)
		if m.Trees > 0 {
			what = fmt.Sprintf("%d trees of %d leaves", m.Trees, m.Leaves)
		}
		terms = append(terms, fmt.Sprintf("%.3f x (%s)", shares[i], what))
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
	if len(p.Members) == 0 || p.Members[0].Trees > 0 || p.Folds < 1 || p.Folds > folds || o.Patience > 0 {
		return nil, errors.New("a blend needs a first member to train and from 1 to 5 folds, and takes no patience")
	}
	if o.Backend == nil {
		o.Backend = cpu.Backend{}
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
	err = p.trainAll(ctx, parts, classWeights, o)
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
	r := &Result{Result: *whole.runs[0], Shares: p.shares(ctx, held), Labels: held.labels}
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

// shares fits the members' shares. Trees make the network several times larger,
// so a last member of trees is left out unless it takes a hundredth off the loss.
func (p Plan) shares(ctx context.Context, held heldOut) []float64 {
	shares, loss := held.fit(ctx)
	last := len(p.Members) - 1
	if p.Members[last].Trees == 0 {
		return shares
	}
	held.logits = held.logits[:last]
	others, lossOfOthers := held.fit(ctx)
	if loss > 0.99*lossOfOthers {
		return append(others, 0)
	}
	return shares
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
