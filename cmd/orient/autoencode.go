package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models/autoencoder"
	"github.com/orient/orient/models/train"
)

func init() { commands = append(commands, autoencodeCommand) }

// mirrorFlags describe an autoencoder, for every command that makes one.
type mirrorFlags struct {
	architecture architectureFlag
	activation   activationFlag
	standardise  bool
}

func (f *mirrorFlags) register(cmd *cobra.Command) {
	f.activation.Activation = graph.Tanh
	cmd.Flags().Var(&f.architecture, "arch", "every width from input to output, such as 64-32-8-32-64 (default by the inputs)")
	cmd.Flags().Var(&f.activation, "activation", "of the hidden layers: tanh or hardtanh")
	cmd.Flags().BoolVar(&f.standardise, "standardise", false, "give each column its own scale, for columns in different units")
}

func (f *mirrorFlags) random(gain float32, seed uint64) autoencoder.Random {
	return autoencoder.Random{Architecture: f.architecture.Architecture, Activation: f.activation.Activation, Gain: gain, Standardise: f.standardise, Seed: seed}
}

func registerEffort(cmd *cobra.Command, effort *autoencoder.Effort) {
	cmd.Flags().Float64Var((*float64)(effort), "effort", 1, "`FACTOR` on the work allowed for searching pairs of rows")
}

type autoencodeFlags struct {
	trainingFlags
	data   dataFlags
	mirror mirrorFlags
	init   string
	beta   float32
	effort autoencoder.Effort
}

func autoencodeCommand(c *console) *cobra.Command {
	var f autoencodeFlags
	cmd := &cobra.Command{
		Use:   "autoencode DATA",
		Short: "Train a network to mirror its input, and test whether it keeps clusters apart",
		Example: `  orient autoencode examples/iris.csv --arch 4-16-2-16-4 --out mirror.safetensors
  orient autoencode cubes:dim=4,levels=1 --arch 4-16-3-16-4 --report mirror.html
  orient autoencode cubes:dim=4,levels=1 --init exact --epochs 0`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), c, args[0]) },
	}
	f.register(cmd)
	f.data.LabelsOptional = true
	f.data.register(cmd)
	f.data.registerTest(cmd)
	f.mirror.register(cmd)
	registerEffort(cmd, &f.effort)
	flags := cmd.Flags()
	flags.StringVar(&f.init, "init", "random", "starting weights: random, or exact for planes that encode and centres that decode")
	flags.Float32Var(&f.beta, "beta", 0, "gain of the hidden layers, or of an exact network's planes (default 0.5, or from the margin)")
	for _, name := range []string{"init", "arch", "activation", "beta", "standardise"} {
		cmd.MarkFlagsMutuallyExclusive("from", name)
	}
	return cmd
}

// mirroring is an autoencoder with the rows and options that it is trained by.
type mirroring struct {
	model      *autoencoder.Model
	options    train.Options
	problem    *datasets.Problem
	validation *datasets.Dataset
	given      *datasets.Dataset // the training and validation rows together
}

func (f *autoencodeFlags) run(ctx context.Context, c *console, source string) error {
	if err := errors.Join(f.checkStart(), f.check()); err != nil {
		return err
	}
	backend, err := f.device.backend(c)
	if err != nil {
		return err
	}
	t, err := f.prepare(ctx, c, source)
	if err != nil {
		return err
	}
	var run *train.Result
	err = f.train(c, backend, t.options, func(o train.Options) (err error) {
		run, err = t.model.Train(ctx, t.problem.Train, t.validation, o)
		return err
	})
	if err = errors.Join(err, f.keep(c, t.model.Save, run, err)); err != nil {
		return err
	}
	r, err := t.measure(ctx, backend, run, f.effort)
	if err != nil {
		return err
	}
	if f.init == "random" && run.Epochs > 0 && r.CodeWidth < t.model.Schema.Width() && r.PCATrainMSE < r.TrainMSE && !f.mirror.standardise {
		c.notef("PCA mirrors these rows better; if a few columns dwarf the rest, try --standardise, and otherwise more --epochs or --weight-decay 0")
	}
	if f.report != "" {
		if err := t.writeReport(ctx, backend, f.report, r, run); err != nil {
			return err
		}
	}
	return c.print(r, r.table)
}

func (f *autoencodeFlags) checkStart() error {
	switch {
	case f.init != "random" && f.init != "exact":
		return usagef("--init %q is not random or exact", f.init)
	case f.init == "exact" && f.mirror.standardise:
		return usagef("--init exact keeps the scaling of its planes; drop --standardise")
	}
	return nil
}

// prepare reads the data, holds out validation rows, and makes the starting autoencoder from the rest.
func (f *autoencodeFlags) prepare(ctx context.Context, c *console, source string) (t mirroring, err error) {
	if f.from == "" {
		t.problem, err = f.data.open(ctx, c, source)
	} else if t.model, err = autoencoder.Load(f.from); err == nil {
		t.problem, err = f.data.openLike(ctx, c, t.model.Schema, source)
	}
	if err != nil {
		return t, err
	}
	p, seed := t.problem, f.settings.Seed
	t.given = p.Train
	if p.Train, t.validation, err = f.holdout(c, p.Train); err != nil {
		return t, err
	}
	switch {
	case f.init == "exact":
		t.model, err = autoencoder.Exact{Activation: f.mirror.activation.Activation, Gain: f.beta, Architecture: f.mirror.architecture.Architecture, Seed: seed}.Model(ctx, p)
	case f.from == "":
		t.model, err = f.mirror.random(f.beta, seed).Model(p.Train)
	}
	if err != nil {
		return t, err
	}
	if t.options = t.model.Options(p.Train.X.Rows); f.from != "" || f.init == "exact" {
		t.options = t.model.FineTuning()
	}
	if f.perturb != 0 {
		err = t.model.Network.Perturb(f.perturb, seed)
	}
	return t, err
}
