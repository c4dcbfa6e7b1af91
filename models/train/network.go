package train

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
)

// Network trains a network in place, by o.Loss, on data whose last validation
// rows are held out. If ctx is cancelled the network has the weights so far.
func Network(ctx context.Context, n *models.Network, data graph.Data, validation int, o Options) (*Result, error) {
	if err := n.Validate(); err != nil {
		return nil, err
	}
	if o.LayerRates != nil && len(o.LayerRates) != len(n.Layers) {
		return nil, fmt.Errorf("%d rates for a network of %d layers", len(o.LayerRates), len(n.Layers))
	}
	task := Task{Name: fmt.Sprint(n.Architecture(), " ", o.Loss), Model: n.Model(o.Loss), Weights: n.Weights(), Data: data, Validation: validation}
	for i, l := range n.Layers {
		task.Name += fmt.Sprintf(" %v(%g)", l.Activation, l.Gain)
		task.Decays = append(task.Decays, 1, 0)
		if o.LayerRates != nil {
			task.Rates = append(task.Rates, o.LayerRates[i], o.LayerRates[i])
		}
	}
	result, err := Run(ctx, task, o)
	if result != nil {
		err = errors.Join(err, n.SetWeights(result.Weights))
	}
	return result, err
}

// Classifier trains a classifier in place on the rows of d; validation may be
// nil. Its last layer becomes linear under cross-entropy, and under squared
// error tanh, with targets of +-1.
func Classifier(ctx context.Context, c *models.Classifier, d, validation *datasets.Dataset, o Options) (*Result, error) {
	if err := c.Validate(); err != nil {
		return nil, err
	}
	data, err := labelled(c.Schema, d)
	if err != nil {
		return nil, err
	}
	var held graph.Data
	if validation != nil {
		if held, err = labelled(c.Schema, validation); err != nil {
			return nil, err
		}
		data = graph.Data{X: slices.Concat(data.X, held.X), Labels: slices.Concat(data.Labels, held.Labels)}
	}
	last := &c.Network.Layers[len(c.Network.Layers)-1]
	before := last.Activation
	if last.Activation = graph.Linear; o.Loss == graph.SquaredError {
		last.Activation, data.Off = graph.Tanh, -1
	}
	result, err := Network(ctx, c.Network, data, len(held.Labels), o)
	if result == nil {
		last.Activation = before
	}
	return result, err
}

func labelled(schema *datasets.Schema, d *datasets.Dataset) (graph.Data, error) {
	labels, err := schema.Labels(d)
	if err != nil {
		return graph.Data{}, err
	}
	if row := slices.Index(labels, -1); row >= 0 {
		return graph.Data{}, fmt.Errorf("%s, line %d: the model has no output for class %q; train a new one, or drop those rows",
			d.Source, d.Line(row), d.Classes[d.Labels[row]])
	}
	x, err := schema.Encode(d)
	return graph.Data{X: x.Data, Labels: labels}, err
}

// Holdout splits off a fraction of each class of d for validation. If that
// comes to no rows, validation is nil and kept is d.
func Holdout(d *datasets.Dataset, fraction float64, seed uint64) (kept, validation *datasets.Dataset, err error) {
	if !(fraction >= 0 && fraction < 1) {
		return nil, nil, fmt.Errorf("the validation fraction (--validation) must be at least 0 and below 1, not %g", fraction)
	}
	if fraction > 0 {
		if rows, held := d.Split(fraction, seed); len(held) > 0 {
			return d.Subset(rows), d.Subset(held), nil
		}
	}
	return d, nil, nil
}
