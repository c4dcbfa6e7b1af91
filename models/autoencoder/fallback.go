package autoencoder

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/models/internal/linear"
)

// FallBackOnPCA takes a model that Random{Seed: seed} drew, and that its own Options then trained on the rows of d.
// If PCA is likely to mirror new rows as well or better, it gives the model linear units that compute PCA,
// in the same widths, and returns true.
//
// A network loses in two ways. Where a few columns dwarf the rest, PCA copies those exactly and tanh units
// cannot, which shows on the training rows. Where rows are few it overfits, which takes cross-validation to see.
func (m *Model) FallBackOnPCA(ctx context.Context, backend graph.Backend, d *datasets.Dataset, seed uint64) (bool, error) {
	pca, err := m.asPCA(ctx, d)
	if err != nil {
		return false, err
	}
	leads, err := m.leadsOver(ctx, backend, pca, d)
	if err != nil {
		return false, err
	}
	wins := stat.Mean(leads, nil) > 0
	// With this many numbers to fit for each weight, the training error is close to that of new rows.
	const cellsPerWeight = 10
	if wins && d.X.Rows*m.Schema.Width() < cellsPerWeight*m.Network.Architecture().Weights() {
		wins, err = Random{Seed: seed}.winsOnHeldOutRows(ctx, backend, d)
	}
	if err != nil || wins {
		return false, err
	}
	m.Network = pca.Network
	return true, nil
}

// asPCA returns PCA of the rows of d, with the model's preprocessing and widths.
func (m *Model) asPCA(ctx context.Context, d *datasets.Dataset) (*Model, error) {
	x, err := m.someInputs(d)
	if err != nil {
		return nil, err
	}
	return linearModel(ctx, m.Schema, x, m.Network.Architecture(), m.CodeLayer)
}

// leadsOver returns for each row of d how much less squared error the model has than another.
func (m *Model) leadsOver(ctx context.Context, backend graph.Backend, other *Model, d *datasets.Dataset) ([]float64, error) {
	ours, err := m.RowErrors(ctx, backend, d)
	if err != nil {
		return nil, err
	}
	theirs, err := other.RowErrors(ctx, backend, d)
	leads := make([]float64, len(theirs))
	for row, e := range theirs {
		leads[row] = (e.MSE - ours[row].MSE) * float64(e.Cells)
	}
	return leads, err
}

// winsOnHeldOutRows cross-validates a network against PCA. The simpler is kept
// unless the network's mean lead is more than its standard error.
func (r Random) winsOnHeldOutRows(ctx context.Context, backend graph.Backend, d *datasets.Dataset) (bool, error) {
	const folds, enoughRows = 5, 300
	if d.X.Rows < 2*folds {
		return false, nil
	}
	phase := progress.Begin(ctx, "comparing with PCA on held-out rows", int64(min(d.X.Rows, enoughRows)))
	defer phase.End()
	order := linear.Range(d.X.Rows)
	rand.New(rand.NewPCG(r.Seed, 0x706361)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	var leads []float64
	for fold := 0; fold < folds && len(leads) < enoughRows; fold++ {
		first, end := fold*len(order)/folds, (fold+1)*len(order)/folds
		kept, held := d.Subset(slices.Concat(order[:first], order[end:])), d.Subset(order[first:end])
		more, err := r.heldOutLeads(progress.Unwatched(ctx), backend, kept, held)
		if err != nil {
			return false, err
		}
		phase.Add(int64(min(len(more), enoughRows-len(leads))))
		leads = append(leads, more...)
	}
	mean, deviation := stat.MeanStdDev(leads, nil)
	println("DEBUG t", mean/deviation*math.Sqrt(float64(len(leads))))
	return mean > deviation/math.Sqrt(float64(len(leads))), nil
}

// heldOutLeads fits a network and PCA to the kept rows, and returns the network's leads on the held ones.
func (r Random) heldOutLeads(ctx context.Context, backend graph.Backend, kept, held *datasets.Dataset) ([]float64, error) {
	m, err := r.Model(kept)
	if err != nil {
		return nil, err
	}
	o := m.Options(kept.X.Rows)
	o.Backend, o.Seed = backend, r.Seed
	_, err = m.Train(ctx, kept, nil, o)
	if err != nil {
		return nil, err
	}
	pca, err := m.asPCA(ctx, kept)
	if err != nil {
		return nil, err
	}
	return m.leadsOver(ctx, backend, pca, held)
}
