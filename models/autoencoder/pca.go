package autoencoder

import (
	"context"
	"fmt"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
)

// PCA returns the linear autoencoder whose code is the first principal
// components of d: as many as width, or as d has inputs if that is fewer. No
// linear one of that width has a lower MSE on the rows of d.
func PCA(ctx context.Context, d *datasets.Dataset, width int) (*Model, error) {
	if width < 1 {
		return nil, fmt.Errorf("PCA needs at least 1 component, not %d", width)
	}
	schema, err := datasets.Fit(d, datasets.Common)
	if err != nil {
		return nil, err
	}
	x, err := schema.Encode(d)
	if err != nil {
		return nil, err
	}
	width = min(width, x.Cols)
	network, err := models.NewNetwork(models.Architecture{x.Cols, width, x.Cols}, graph.Linear, 1)
	if err != nil {
		return nil, err
	}
	axes, err := centred(x).Axes(ctx, width)
	if err != nil {
		return nil, err
	}
	for k := range width {
		for j := range x.Cols {
			w := float32(axes.At(j, k))
			network.Layers[0].Weight.Row(k)[j], network.Layers[1].Weight.Row(j)[k] = w, w
		}
	}
	return &Model{Schema: schema, Network: network, CodeLayer: 1}, nil
}
