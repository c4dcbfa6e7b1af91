package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/train"
)

func init() { commands = append(commands, trainCommand) }

type trainFlags struct {
	trainingFlags
	data    dataFlags
	start   startFlags
	from    string
	perturb float64
}

func trainCommand(c *console) *cobra.Command {
	var f trainFlags
	cmd := &cobra.Command{
		Use:   "train DATA",
		Short: "Train a classifier, from constructed, random or saved weights",
		Example: `  orient train cubes:dim=4,levels=2 --init exact --epochs 0
  orient train cubes:dim=4,levels=2 --arch 4-12-256-8 --out cubes.safetensors
  orient train examples/iris.csv --validation 0.2 --report iris.html`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd.Context(), c, args[0]) },
	}
	f.register(cmd)
	f.settings.registerLoss(cmd)
	f.data.register(cmd)
	f.data.registerTest(cmd)
	f.start.register(cmd)
	cmd.Flags().StringVar(&f.from, "from", "", "start from the weights of a saved `MODEL`")
	cmd.Flags().Float64Var(&f.perturb, "perturb", 0, "disturb the starting weights so that each unit's input moves by about `SIZE`")
	for _, name := range []string{"init", "arch", "activation", "beta"} {
		cmd.MarkFlagsMutuallyExclusive("from", name)
	}
	return cmd
}

// training is a classifier with the rows and options that it is trained by.
type training struct {
	model                  *models.Classifier
	options                train.Options
	rows, validation, test *datasets.Dataset
}

type trainResult struct {
	Architecture        string   `json:"architecture"`
	Weights             int      `json:"weights"`
	Device              string   `json:"device"`
	Rows                int      `json:"rows"`
	Epochs              int      `json:"epochs"`
	BestEpoch           int      `json:"best_epoch"`
	Loss                float64  `json:"loss"`
	InitialTestAccuracy *float64 `json:"initial_test_accuracy"`
	TrainAccuracy       float64  `json:"train_accuracy"`
	ValidationAccuracy  *float64 `json:"validation_accuracy"`
	TestAccuracy        *float64 `json:"test_accuracy"`
	KCR                 float64  `json:"kcr"`
	PEW                 *float64 `json:"pew"`
}

func (f *trainFlags) run(ctx context.Context, c *console, source string) error {
	if err := f.checkOutputs(); err != nil {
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
	initial, err := t.testAccuracy(ctx, backend)
	if err != nil {
		return err
	}
	var run *train.Result
	err = f.train(c, backend, t.options, func(o train.Options) (err error) {
		run, err = train.Classifier(ctx, t.model, t.rows, t.validation, o)
		return err
	})
	if err = errors.Join(err, f.save(c, t.model, run, err)); err != nil {
		return err
	}
	a := t.model.Network.Architecture()
	r := trainResult{
		Architecture: a.String(), Weights: a.Weights(), Device: run.Device, Rows: run.Rows, Epochs: run.Epochs, BestEpoch: run.Best,
		Loss: run.Loss, InitialTestAccuracy: initial, TrainAccuracy: run.Accuracy, TestAccuracy: initial, KCR: a.KCR(run.Rows),
	}
	if t.validation != nil {
		r.ValidationAccuracy = run.History[run.Best].ValidationAccuracy
	}
	// Tanh outputs can round to a tie that linear ones do not, so only an untouched network keeps its score.
	if run.Best > 0 || f.settings.set.Changed("loss") {
		if r.TestAccuracy, err = t.testAccuracy(ctx, backend); err != nil {
			return err
		}
	}
	if r.TestAccuracy != nil {
		r.PEW = new(a.PEW(run.Rows, *r.TestAccuracy))
	}
	if f.report != "" {
		if err := t.writeReport(ctx, backend, f.report, r, run); err != nil {
			return err
		}
	}
	return c.print(r, r.table)
}

// prepare reads the data, holds out validation rows, and makes the starting classifier from the rest.
func (f *trainFlags) prepare(ctx context.Context, c *console, source string) (t training, err error) {
	var p *datasets.Problem
	if f.from == "" {
		p, err = f.data.open(ctx, c, source)
	} else if t.model, err = models.LoadClassifier(f.from); err == nil {
		p, err = f.openLike(ctx, c, t.model.Schema, source)
	}
	if err != nil {
		return t, err
	}
	if f.from == "" && !f.settings.set.Changed("validation") {
		f.validation = f.start.defaultValidation(p)
	}
	if t.rows, t.validation, err = f.holdout(c, p.Train); err != nil {
		return t, err
	}
	if p.Train, t.test = t.rows, p.Test; f.from == "" {
		t.model, t.options, err = f.start.build(ctx, c, p, f.settings.Seed)
	} else if t.options = train.FromWeights(t.model.Network); t.model.Network.Layers[len(t.model.Network.Layers)-1].Activation == graph.Tanh {
		t.options.Loss = graph.SquaredError
	}
	if err == nil && f.perturb != 0 {
		err = t.model.Network.Perturb(f.perturb, f.settings.Seed)
	}
	return t, err
}

// openLike reads training and test files the way a saved model's were read.
func (f *trainFlags) openLike(ctx context.Context, c *console, schema *datasets.Schema, source string) (p *datasets.Problem, err error) {
	if datasets.IsSpec(source) {
		return f.data.open(ctx, c, source)
	}
	open := func(source string) (*datasets.Dataset, error) {
		d, err := f.data.openFor(ctx, c, schema, source)
		if err != nil {
			return nil, err
		}
		return d.Labelled(), nil
	}
	p = &datasets.Problem{}
	if p.Train, err = open(source); err == nil && f.data.Test != "" {
		p.Test, err = open(f.data.Test)
	}
	return p, err
}

func (t training) testAccuracy(ctx context.Context, backend graph.Backend) (*float64, error) {
	if t.test == nil {
		return nil, nil
	}
	accuracy, err := t.model.Accuracy(ctx, backend, t.test)
	return &accuracy, err
}

// save writes the model of a finished or interrupted run.
func (f *trainFlags) save(c *console, model *models.Classifier, run *train.Result, stopped error) error {
	if stopped != nil && sameFile(f.out, f.from) && f.checkpoint != "" {
		run = nil // resuming needs the weights that the run started from
	}
	return f.keep(c, model.Save, run, stopped)
}

func (r trainResult) table(w io.Writer) {
	fmt.Fprintf(w, "architecture\t%s\nweights\t%d\ndevice\t%s\nrows\t%d\nepochs\t%d\n", r.Architecture, r.Weights, r.Device, r.Rows, r.Epochs)
	if r.BestEpoch != r.Epochs {
		fmt.Fprintf(w, "best epoch\t%d\n", r.BestEpoch)
	}
	accuracy := func(name string, fraction *float64) {
		if fraction != nil {
			fmt.Fprintf(w, "%s accuracy\t%s\n", name, percent(*fraction))
		}
	}
	accuracy("initial test", r.InitialTestAccuracy)
	accuracy("train", &r.TrainAccuracy)
	accuracy("validation", r.ValidationAccuracy)
	accuracy("test", r.TestAccuracy)
	fmt.Fprintf(w, "KCR\t%.2f\n", r.KCR)
	if r.PEW != nil {
		fmt.Fprintf(w, "PEW\t%.2f\n", *r.PEW)
	}
}
