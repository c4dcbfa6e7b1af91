package main

import (
	"context"
	"fmt"
	"io"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/autoencoder"
)

func init() {
	modelKinds[autoencoder.Kind] = func(f *models.File) (storedModel, error) {
		m, err := autoencoder.DecodeModel(f)
		return mirrorModel{m}, err
	}
	modelKinds[autoencoder.HierarchyKind] = func(f *models.File) (storedModel, error) {
		h, err := autoencoder.DecodeHierarchy(f)
		return hierarchyModel{h}, err
	}
}

// mirrorModel is an autoencoder from autoencode.
type mirrorModel struct{ *autoencoder.Model }

func (m mirrorModel) inspect(c *console) error {
	r := struct {
		networkReport
		CodeLayer int `json:"code_layer"`
	}{describeNetwork(autoencoder.Kind, m.Schema, m.Network), m.CodeLayer}
	return c.print(r, func(w io.Writer) {
		r.table(w)
		fmt.Fprintf(w, "\nThe code is the output of layer %d.\n", r.CodeLayer)
	})
}

// hierarchyModel is a tree from hierarchy, whose classes are the paths of its leaves.
type hierarchyModel struct{ *autoencoder.Hierarchy }

func (m hierarchyModel) schema() *datasets.Schema {
	schema := *m.Split.Schema
	schema.Classes = m.classes()
	return &schema
}

func (m hierarchyModel) classes() (names []string) {
	for _, path := range m.Groups(autoencoder.MaxDepth) {
		names = append(names, path.String())
	}
	return names
}

func (m hierarchyModel) predict(ctx context.Context, backend graph.Backend, d *datasets.Dataset) ([]int32, error) {
	paths, err := m.Assign(ctx, backend, d)
	if err != nil {
		return nil, err
	}
	return m.Locate(paths, autoencoder.MaxDepth), nil
}

// inspect describes the root's network, and lists the groups.
func (m hierarchyModel) inspect(c *console) error {
	r := struct {
		networkReport
		Groups []groupReport `json:"groups"`
	}{describeNetwork(autoencoder.HierarchyKind, m.schema(), m.Split.Network), describeGroups(m.Hierarchy)}
	return c.print(r, func(w io.Writer) {
		r.table(w)
		writeGroups(w, r.Groups)
	})
}
