package compare

import (
	"context"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/orientation"
	"github.com/orient/orient/models/train"
)

// Start returns a classifier for a problem's training rows, and the options to train it by.
type Start func(ctx context.Context, p *datasets.Problem, seed uint64) (*models.Classifier, train.Options, error)

// Trained is a network trained from a start, with a fraction of the rows held out to choose its best epoch.
func Trained(name string, validation float64, start Start) Entry {
	return Entry{name, func(ctx context.Context, p *datasets.Problem, seed uint64) (Fitted, error) {
		rows, held, err := train.Holdout(p.Train, validation, seed)
		if err != nil {
			return Fitted{}, err
		}
		model, o, err := start(ctx, &datasets.Problem{Train: rows, Geometry: p.Geometry, Cubes: p.Cubes}, seed)
		if err != nil {
			return Fitted{}, err
		}
		if o.Seed = seed; o.Backend == nil {
			o.Backend = cpu.Backend{}
		}
		_, err = train.Classifier(ctx, model, rows, held, o)
		a := model.Network.Architecture()
		return Fitted{a, a.Weights(), a.Operations(), rows.X.Rows, func(ctx context.Context, d *datasets.Dataset) (float64, error) {
			return model.Accuracy(ctx, o.Backend, d)
		}}, err
	}}
}

// Random is a network of the given widths, trained from random weights with the default options.
func Random(a models.Architecture) Entry {
	return Trained(a.String(), 0, func(_ context.Context, p *datasets.Problem, seed uint64) (*models.Classifier, train.Options, error) {
		model, err := models.Random{Architecture: a, Seed: seed}.Classifier(p.Train)
		if err != nil {
			return nil, train.Options{}, err
		}
		return model, train.FromRandom(model.Network), nil
	})
}

// Constructed is the exact construction. Its weights are those of the dense
// network, and its operations those of the look-up on an owned code.
func Constructed(e orientation.Exact) Entry {
	return Entry{"construct", func(ctx context.Context, p *datasets.Problem, seed uint64) (Fitted, error) {
		seeded := e
		seeded.Seed = seed
		c, err := seeded.Construct(ctx, p)
		if err != nil {
			return Fitted{}, err
		}
		a := c.Architecture()
		return Fitted{a, a.Weights(), c.Operations(), p.Train.X.Rows, c.Accuracy}, nil
	}}
}
