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
	data  dataFlags
	start startFlags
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
	if err := f.check(); err != nil {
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
	if err = errors.Join(err, f.keep(c, t.model.Save, run, err)); err != nil {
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
	} else if t.model, err = loadDense(f.from); err == nil {
		p, err = f.data.openLike(ctx, c, t.model.Schema, source)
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

// loadDense reads a classifier, or the dense network of a constructed model.
func loadDense(path string) (*models.Classifier, error) {
	model, kind, err := loadModel(path)
	if err != nil {
		return nil, err
	}
	switch m := model.(type) {
	case denseModel:
		return m.Classifier, nil
	case lookupModel:
		return m.Dense()
	}
	return nil, fmt.Errorf("%s holds a model of kind %q; give --from one from train or construct", path, kind)
}

func (t training) testAccuracy(ctx context.Context, backend graph.Backend) (*float64, error) {
	if t.test == nil {
		return nil, nil
	}
	accuracy, err := t.model.Accuracy(ctx, backend, t.test)
	return &accuracy, err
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
