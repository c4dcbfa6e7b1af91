package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/orientation"
	"github.com/orient/orient/models/train"
)

// startFlags choose the classifier that training starts from.
type startFlags struct {
	init         string
	architecture architectureFlag
	activation   activationFlag
	beta         float32
}

func (f *startFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.activation.Activation = graph.Tanh
	flags.StringVar(&f.init, "init", "", "starting weights: exact or random (default random with --arch, else exact if the planes are known)")
	flags.Var(&f.architecture, "arch", "every width from input to output, such as 4-12-256-8")
	flags.Var(&f.activation, "activation", "of the hidden layers: tanh or hardtanh")
	flags.Float32Var(&f.beta, "beta", 0, "gain of the hidden layers, or of an exact network's planes (default 1, or from the margin)")
}

// method returns the --init that applies to a problem.
func (f *startFlags) method(p *datasets.Problem) string {
	switch {
	case f.init != "":
		return f.init
	case f.architecture.Architecture == nil && p.Geometry != nil && p.Geometry.Normals.Rows > 0:
		return "exact"
	}
	return "random"
}

// defaultValidation is the fraction of a problem's rows held out when --validation is not given.
func (f *startFlags) defaultValidation(*datasets.Problem) float64 { return 0 }

// build returns the starting classifier for a problem's training rows, and the options that suit it.
func (f *startFlags) build(_ context.Context, _ *console, p *datasets.Problem, seed uint64) (*models.Classifier, train.Options, error) {
	architecture := f.architecture.Architecture
	switch f.method(p) {
	case "random":
		model, err := models.Random{Architecture: architecture, Activation: f.activation.Activation, Gain: f.beta, Seed: seed}.Classifier(p.Train)
		if err != nil {
			return nil, train.Options{}, err
		}
		return model, train.FromRandom(model.Network), nil
	case "exact":
		model, err := orientation.Exact{Activation: f.activation.Activation, Gain: f.beta}.Classifier(p)
		if err == nil && architecture != nil {
			model.Network, err = model.Network.Widen(architecture, seed)
		}
		if err != nil {
			return nil, train.Options{}, err
		}
		return model, train.FromWeights(model.Network), nil
	}
	return nil, train.Options{}, usagef("--init %q is not exact or random", f.init)
}
