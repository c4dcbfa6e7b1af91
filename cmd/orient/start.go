package main

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/orientation"
	"github.com/orient/orient/models/train"
)

// startFlags choose the classifier that training starts from.
type startFlags struct {
	init, planes    string
	architecture    architectureFlag
	activation      activationFlag
	beta            float32
	layers, threads int
}

func (f *startFlags) register(cmd *cobra.Command) {
	cmd.Flags().Var(&f.architecture, "arch", "every width from input to output, such as 4-12-256-8")
	f.registerMethod(cmd)
}

// registerMethod registers all but --arch, and has them checked before the command runs.
func (f *startFlags) registerMethod(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.activation.Activation = graph.Tanh
	flags.StringVar(&f.init, "init", "", "starting weights: exact, soft or random (default random with --arch, else exact if the planes are known, else soft)")
	flags.IntVar(&f.layers, "layers", 0, "3 or 4, for an exact or soft start (default 3)")
	flags.StringVar(&f.planes, "planes", "", "take the planes of an exact start from a table in `FILE`")
	flags.Var(&f.activation, "activation", "of the hidden layers: tanh or hardtanh")
	flags.Float32Var(&f.beta, "beta", 0, "gain of the hidden layers, or of an exact network's planes (default 1, or from the margin)")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		f.threads, _ = flags.GetInt("threads")
		switch {
		case !slices.Contains([]string{"", "exact", "soft", "random"}, f.init):
			return usagef("--init %q is not exact, soft or random", f.init)
		case flags.Changed("from") && (flags.Changed("layers") || flags.Changed("planes")):
			return usagef("--from takes its layers and planes from the model; drop --layers and --planes")
		case f.planes != "" && f.init != "" && f.init != "exact":
			return usagef("--planes is for --init exact, not %s", f.init)
		}
		return nil
	}
}

// method returns the --init that applies to a problem.
func (f *startFlags) method(p *datasets.Problem) string {
	switch {
	case f.init != "":
		return f.init
	case f.planes != "":
		return "exact"
	case f.architecture.Architecture != nil:
		return "random"
	case p.Geometry != nil && p.Geometry.Normals.Rows > 0:
		return "exact"
	}
	return "soft"
}

// defaultValidation is the fraction of a problem's rows held out when --validation is not given.
func (f *startFlags) defaultValidation(p *datasets.Problem) float64 {
	if p.Geometry != nil || f.method(p) != "soft" {
		return 0
	}
	return orientation.SoftValidation(p.Train.X.Rows)
}

// build returns the starting classifier for a problem's training rows, and the options that suit it.
func (f *startFlags) build(ctx context.Context, c *console, p *datasets.Problem, seed uint64) (model *models.Classifier, o train.Options, err error) {
	a, activation := f.architecture.Architecture, f.activation.Activation
	if a != nil && f.layers != 0 && len(a) != f.layers+1 {
		return nil, o, usagef("--arch %v has %d layers and --layers asks for %d; drop one of them", a, len(a)-1, f.layers)
	}
	switch f.method(p) {
	case "random":
		if a == nil && f.layers != 0 {
			return nil, o, usagef("--layers is for an exact or soft start; give a random one its widths with --arch")
		}
		if model, err = (models.Random{Architecture: a, Activation: activation, Gain: f.beta, Seed: seed}).Classifier(p.Train); err == nil {
			o = train.FromRandom(model.Network)
		}
	case "soft":
		soft := orientation.Soft{Layers: f.layers, Architecture: a, Activation: activation, Gain: f.beta, Seed: seed, Threads: f.threads}
		if model, err = soft.Classifier(ctx, p.Train); err == nil {
			o = orientation.FromSoft(model.Network, p.Train.X.Rows)
		}
	default:
		if model, err = f.exact(ctx, c, p, seed); err == nil {
			o = train.FromWeights(model.Network)
		}
	}
	return model, o, err
}

func (f *startFlags) exact(ctx context.Context, c *console, p *datasets.Problem, seed uint64) (model *models.Classifier, err error) {
	a, e := f.architecture.Architecture, orientation.Exact{Layers: f.layers, Activation: f.activation.Activation, Gain: f.beta, Seed: seed, Threads: f.threads}
	if len(a) == 5 {
		e.Layers = 4
	}
	if f.planes != "" {
		if e.Planes, err = orientation.ReadPlanes(ctx, f.planes, p.Train); err != nil {
			return nil, err
		}
	}
	built, err := e.Construct(ctx, p)
	if err != nil {
		return nil, err
	}
	if noteConstruction(c, built, p.Train); built.Method != "problem" && built.Method != "given" {
		c.notef("the dense exact network names no class on unowned codes, and trains poorly; construct or --init soft does better on unseen rows")
	}
	if model, err = built.Dense(); err == nil && a != nil {
		model.Network, err = model.Network.Widen(a, seed)
	}
	return model, err
}
