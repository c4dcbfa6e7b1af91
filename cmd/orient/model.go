package main

import (
	"context"
	"fmt"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
)

// storedModel is a model file of any kind, as the commands see it.
type storedModel interface {
	inspect(c *console) error
}

// storedClassifier is a storedModel that gives each row a class.
type storedClassifier interface {
	storedModel
	schema() *datasets.Schema
	// classes names what predict returns.
	classes() []string
	predict(ctx context.Context, backend graph.Backend, d *datasets.Dataset) ([]int32, error)
}

// modelKinds holds a decoder for each kind of model file; its file adds it in init.
var modelKinds = map[string]func(*models.File) (storedModel, error){}

func loadModel(path string) (storedModel, string, error) {
	f, err := models.ReadFile(path)
	if err != nil {
		return nil, "", err
	}
	decode := modelKinds[f.Kind]
	if decode == nil {
		return nil, "", fmt.Errorf("%s is of kind %q, which is not a model that this orient can use; give a file written by --out", path, f.Kind)
	}
	model, err := decode(f)
	return model, f.Kind, err
}

func loadClassifier(path string) (storedClassifier, error) {
	model, kind, err := loadModel(path)
	if err != nil {
		return nil, err
	}
	classifier, ok := model.(storedClassifier)
	if !ok {
		return nil, fmt.Errorf("%s holds a model of kind %q, which predicts no classes; give one from train or construct", path, kind)
	}
	return classifier, nil
}
