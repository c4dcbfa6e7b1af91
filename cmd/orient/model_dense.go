package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/orientation"
)

func init() {
	modelKinds[models.ClassifierKind] = func(f *models.File) (storedModel, error) {
		classifier, err := models.DecodeClassifier(f)
		return denseModel{classifier}, err
	}
}

// denseModel is a classifier from train.
type denseModel struct{ *models.Classifier }

func (m denseModel) schema() *datasets.Schema { return m.Schema }
func (m denseModel) classes() []string        { return m.Schema.Classes }

func (m denseModel) predict(ctx context.Context, backend graph.Backend, d *datasets.Dataset) ([]int32, error) {
	return m.Predict(ctx, backend, d)
}

func (m denseModel) explain(ctx context.Context, backend graph.Backend, d *datasets.Dataset) ([]orientation.Explanation, error) {
	return orientation.ExplainDense(ctx, backend, m.Classifier, d)
}

func (m denseModel) inspect(c *console) error {
	first := m.Network.Layers[0]
	r := classifierReport{
		networkReport: describeNetwork(models.ClassifierKind, m.Schema, m.Network),
		Planes:        describePlanes(m.Schema, orientation.Planes{Normals: first.Weight, Offsets: first.Bias}),
	}
	return c.print(r, r.table)
}

// networkReport is what inspect says of any dense network.
type networkReport struct {
	Kind         string        `json:"kind"`
	Architecture string        `json:"architecture"`
	Weights      int           `json:"weights"`
	Inputs       []string      `json:"inputs"`
	Classes      []string      `json:"classes"`
	Layers       []layerReport `json:"layers"`
}

type layerReport struct {
	Units int `json:"units"`
	models.Layer
}

func describeNetwork(kind string, schema *datasets.Schema, n *models.Network) networkReport {
	return describeLayers(kind, schema, n.Architecture(), n.Layers)
}

func describeLayers(kind string, schema *datasets.Schema, a models.Architecture, layers []models.Layer) networkReport {
	r := networkReport{Kind: kind, Architecture: a.String(), Weights: a.Weights(), Inputs: schema.Inputs(), Classes: append([]string{}, schema.Classes...)}
	for i, l := range layers {
		r.Layers = append(r.Layers, layerReport{a[i+1], l})
	}
	return r
}

func (r networkReport) table(w io.Writer) {
	fmt.Fprintf(w, "kind\t%s\narchitecture\t%s\nweights\t%d\ninputs\t%s\n", r.Kind, r.Architecture, r.Weights, nameList(r.Inputs))
	if len(r.Classes) > 0 {
		fmt.Fprintf(w, "classes\t%s\n", nameList(r.Classes))
	}
	fmt.Fprintln(w, "\nlayer\tunits\tactivation\tgain")
	for i, l := range r.Layers {
		fmt.Fprintf(w, "%d\t%d\t%v\t%g\n", i+1, l.Units, l.Activation, l.Gain)
	}
}

func nameList(names []string) string {
	const shown = 12
	text := printableName(strings.Join(names[:min(shown, len(names))], ", "))
	if len(names) > shown {
		text += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return text
}
