package main

import (
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models/train"
)

// settingsFlags override the settings that suit a network's start.
type settingsFlags struct {
	train.Settings
	set *pflag.FlagSet
}

func (f *settingsFlags) register(cmd *cobra.Command) {
	f.set = cmd.Flags()
	f.set.TextVar(&f.Method, "optimizer", graph.Adam, "adam or sgd")
	f.set.Float32Var(&f.Rate, "lr", 0, "learning rate of every layer, before cosine decay (default by layer)")
	f.set.Float32Var(&f.Momentum, "momentum", 0.9, "SGD's momentum, or Adam's beta1")
	f.set.Float32Var(&f.Decay, "weight-decay", 0, "decoupled weight decay (default by start)")
	f.set.IntVar(&f.Batch, "batch", 0, "rows in a step (default by start)")
	f.set.IntVar(&f.Epochs, "epochs", 0, "passes over the rows; 0 is allowed (default by start and rows)")
	f.set.IntVar(&f.Patience, "patience", 0, "stop after this many epochs with no better validation score")
	f.set.Uint64Var(&f.Seed, "seed", 1, "seed of the weights, the split and the order of the rows")
}

// registerLoss is for commands that train classifiers.
func (f *settingsFlags) registerLoss(cmd *cobra.Command) {
	cmd.Flags().TextVar(&f.Loss, "loss", graph.CrossEntropy, "cross-entropy, or mse on tanh outputs")
}

// apply replaces the settings that the user gave.
func (f *settingsFlags) apply(s *train.Settings) {
	if s.Seed = f.Seed; f.Method == graph.SGD {
		s.UseSGD()
	}
	for name, override := range map[string]func(){
		"loss":         func() { s.Loss = f.Loss },
		"lr":           func() { s.Rate, s.LayerRates = f.Rate, nil },
		"momentum":     func() { s.Momentum = f.Momentum },
		"weight-decay": func() { s.Decay = f.Decay },
		"batch":        func() { s.Batch = f.Batch },
		"epochs":       func() { s.Epochs, s.MinSteps, s.Patience = f.Epochs, 0, f.Patience },
		"patience":     func() { s.Patience = f.Patience },
	} {
		if f.set.Changed(name) {
			override()
		}
	}
}

// trainingFlags are those of every command that trains one network and keeps it.
type trainingFlags struct {
	settings   settingsFlags
	device     deviceFlags
	ranks      rankFlags
	validation float64
	from       string
	perturb    float64

	out, report, metrics, checkpoint string
	checkpointEvery                  time.Duration
	resume                           bool
}

func (f *trainingFlags) register(cmd *cobra.Command) {
	f.settings.register(cmd)
	f.device.register(cmd)
	f.registerRanks(cmd)
	flags := cmd.Flags()
	flags.Float64Var(&f.validation, "validation", 0, "`FRACTION` of the rows held out to choose the best epoch")
	flags.StringVar(&f.from, "from", "", "start from the weights of a saved `MODEL`")
	flags.Float64Var(&f.perturb, "perturb", 0, "disturb the starting weights so that each unit's input moves by about `SIZE`")
	flags.StringVar(&f.out, "out", "", "save the model to `FILE`")
	flags.StringVar(&f.report, "report", "", "write a page of plots to `FILE.html`")
	flags.StringVar(&f.metrics, "metrics", "", "write a line of JSON for each epoch to `FILE`")
	flags.StringVar(&f.checkpoint, "checkpoint", "", "keep the state of the run in `FILE`")
	flags.DurationVar(&f.checkpointEvery, "checkpoint-every", 30*time.Second, "time between checkpoints")
	flags.BoolVar(&f.resume, "resume", false, "continue from the checkpoint, if there is one")
}

// check finds what would stop the run or lose its result, before any work is done.
func (f *trainingFlags) check() error {
	if f.resume && f.checkpoint == "" {
		return usagef("--resume needs the checkpoint's file; give it with --checkpoint")
	}
	return checkWritable(f.out, f.report, f.metrics, f.checkpoint)
}

// train calls run with the preset as the flags change it, and shows and records its progress.
func (f *trainingFlags) train(c *console, backend graph.Backend, o train.Options, run func(train.Options) error) error {
	f.settings.apply(&o.Settings)
	o.Backend, o.Ranks, f.ranks.inStep = backend, f.ranks.group, true
	o.Checkpoint, o.CheckpointEvery, o.Resume = f.checkpoint, f.checkpointEvery, f.resume
	watcher := &watcher{console: c, metricsPath: f.metrics}
	watcher.attach(&o)
	err := run(o)
	watcher.close(err == nil)
	return err
}

// holdout splits off the validation rows.
func (f *trainingFlags) holdout(c *console, d *datasets.Dataset) (kept, validation *datasets.Dataset, err error) {
	if f.settings.Patience > 0 && f.validation == 0 && !f.settings.set.Changed("validation") {
		f.validation = 0.1 // patience is judged on validation rows
	}
	kept, validation, err = train.Holdout(d, f.validation, f.settings.Seed)
	if err == nil && validation == nil && f.validation > 0 {
		c.notef("%s has too few rows in each class to hold out %g of them, so all are trained on", d.Source, f.validation)
	}
	return kept, validation, err
}

// keep saves the model to --out if the run has a result, which an interrupted one does.
func (f *trainingFlags) keep(c *console, save func(path string) error, run *train.Result, stopped error) error {
	if run == nil || f.out == "" {
		return nil
	}
	if stopped != nil && f.checkpoint != "" && sameFile(f.out, f.from) {
		return nil // resuming needs the weights that the run started from
	}
	err := save(f.out)
	if err == nil && stopped != nil {
		c.notef("saved the weights so far to %s", f.out)
	}
	return err
}
