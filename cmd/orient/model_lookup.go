package main

import (
	"context"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/orientation"
)

func init() {
	modelKinds[orientation.Kind] = func(f *models.File) (storedModel, error) {
		model, err := orientation.Decode(f)
		return lookupModel{model}, err
	}
}

// lookupModel is a classifier from construct. It runs on the CPU whatever the backend.
type lookupModel struct{ *orientation.Model }

func (m lookupModel) schema() *datasets.Schema { return m.Schema }
func (m lookupModel) classes() []string        { return m.Schema.Classes }

// on returns the model, keeping to the backend's limit on threads.
func (m lookupModel) on(backend graph.Backend) *orientation.Model {
	if b, ok := backend.(cpu.Backend); ok {
		m.Threads = b.Threads
	}
	return m.Model
}

func (m lookupModel) predict(ctx context.Context, backend graph.Backend, d *datasets.Dataset) ([]int32, error) {
	return m.on(backend).Predict(ctx, d)
}

func (m lookupModel) explain(ctx context.Context, backend graph.Backend, d *datasets.Dataset) ([]orientation.Explanation, error) {
	return m.on(backend).Explain(ctx, d)
}

func (m lookupModel) inspect(c *console) error {
	r := classifierReport{
		networkReport: describeLayers(orientation.Kind, m.Schema, m.Architecture(), m.Layers()),
		Clusters:      m.Clusters(), Margin: new(m.Margin()), Planes: describePlanes(m.Schema, m.Planes()),
	}
	return c.print(r, r.table)
}

func unowned(matches []orientation.Match) (n int) {
	for _, match := range matches {
		if !match.Owned {
			n++
		}
	}
	return n
}
