package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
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

func (m denseModel) inspect(c *console) error {
	r := describeNetwork(models.ClassifierKind, m.Schema, m.Network)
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
	a := n.Architecture()
	r := networkReport{Kind: kind, Architecture: a.String(), Weights: a.Weights(), Inputs: schema.Inputs(), Classes: append([]string{}, schema.Classes...)}
	for _, l := range n.Layers {
		r.Layers = append(r.Layers, layerReport{len(l.Bias), l})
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
