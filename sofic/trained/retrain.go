package trained

import (
	"cmp"
	"context"
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/train"
	"github.com/orient/orient/sofic"
)

// retrain returns hidden layers that are one fewer than the original's, with no more units. The top layer's units
// move to the layer below, and all are trained to give the domain its classes. They start from the original's
// weights, which keeps the two networks closer beyond the domain than a random start would.
func (s *search) retrain(ctx context.Context) ([]models.Layer, error) {
	depth, classes := len(s.original)-2, len(s.model.Schema.Classes)
	dropped := s.original[depth].Weight
	last := models.Layer{
		Weight: datasets.NewMatrix(classes, dropped.Cols), Bias: make([]float32, classes),
		Activation: graph.Linear, Gain: 1,
	}
	narrow := &models.Network{Layers: append(slices.Clone(s.original[:depth]), last)}
	widths := narrow.Architecture()
	widths[depth] += dropped.Rows
	n, err := narrow.Widen(widths, 1)
	if err != nil {
		return nil, err
	}
	data := graph.Data{X: s.points.matrix(widths[0]).Data}
	for _, class := range s.points.classes {
		data.Labels = append(data.Labels, int32(class))
	}
	o := train.FromRandom(n)
	o.Settings, o.Backend = train.Gently(n, o.Settings), cpu.Backend{}
	o.Loss, o.Steps, o.Sparse = graph.CrossEntropy, int64(o.MinSteps), train.SparseOff
	if _, err := train.Network(ctx, n, data, 0, o); err != nil {
		return nil, cmp.Or(sofic.CheckTime(ctx), err)
	}
	return n.Layers[:depth], nil
}
