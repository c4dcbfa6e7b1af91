package orient

import (
	"context"
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/setting"
	"github.com/orient/orient/models/autoencoder"
	"github.com/orient/orient/models/train"
)

// Autoencode trains a network to mirror its input, and tests whether it keeps clusters apart. It starts from random
// weights, unless Init is "exact" or From is given. If nothing is said of the network or its training,
// PCA takes its place where that mirrors new rows better. Cancelling ctx does what it does in [Train].
func Autoencode(ctx context.Context, data Data, s Settings) (*Autoencoding, error) {
	ctx, j, err := begin(ctx, s)
	if err != nil {
		return nil, err
	}
	if err := j.checkMirrorStart(); err != nil {
		return nil, err
	}
	m := &mirrorer{job: j}
	return onRanks(ctx, j, func(ctx context.Context) (*Autoencoding, error) { return m.train(ctx, data) })
}

func (s Settings) checkMirrorStart() error {
	switch {
	case s.Init != "" && s.Init != "random" && s.Init != "exact":
		return setting.Errorf("`init` %q is not random or exact", s.Init)
	case s.Init == "exact" && s.Standardise:
		return setting.Errorf("`init` exact keeps the scaling of its planes; drop `standardise`")
	case s.Init == "exact" && !s.activation().Saturates():
		return s.checkConstructible("`init` exact")
	}
	return s.exclude("from", "init", "arch", "activation", "beta", "standardise")
}

// leavesTheMirrorToUs reports whether nothing is given about an autoencoder's network or its training.
func (s Settings) leavesTheMirrorToUs() bool {
	choices := []string{
		"init", "from", "arch", "activation", "beta", "standardise", "perturb",
		"epochs", "steps", "batch", "optimizer", "lr", "momentum", "weight-decay", "patience",
		"dropout", "noise", "sparse",
	}
	return !slices.ContainsFunc(choices, func(name string) bool { return s.Get(name) != "" })
}

// randomMirror describes an autoencoder with random weights.
func (s Settings) randomMirror() autoencoder.Random {
	return autoencoder.Random{
		Architecture: s.architecture(), Activation: s.activation(), Gain: s.Beta,
		Standardise: s.Standardise, Seed: s.seed(),
	}
}

// mirrorer is a job that trains an autoencoder.
type mirrorer struct {
	*job
	model      *autoencoder.Model
	options    train.Options
	problem    *datasets.Problem // without the validation rows
	validation *datasets.Dataset
	given      *datasets.Dataset // the training and validation rows together
}

func (m *mirrorer) train(ctx context.Context, data Data) (*Autoencoding, error) {
	if err := m.prepareToFit(ctx, data); err != nil {
		return nil, err
	}
	if err := m.read(ctx, data); err != nil {
		return nil, err
	}
	if err := m.makeStart(ctx); err != nil {
		return nil, err
	}
	r := &Autoencoding{Model: &Model{Autoencoder: m.model}, Rank: m.rank(), Run: m.run}
	run, err := m.fit(ctx, r.Model, m.options, func(o train.Options) (*train.Result, error) {
		run, err := m.model.Train(ctx, m.problem.Train, m.validation, o)
		if err == nil && m.leavesTheMirrorToUs() && m.recipe.allowsPCA() {
			r.IsPCA, err = m.model.FallBackOnPCA(ctx, m.backend, m.problem.Train, m.seed())
		}
		if r.IsPCA {
			m.run.describe("replaced by", "PCA")
		}
		return run, err
	})
	if run == nil {
		return nil, err
	}
	if err == nil {
		err = m.measure(ctx, r, run)
	}
	if err == nil && m.Report != "" {
		err = m.writeReport(ctx, r)
	}
	r.Warnings = m.warnings.List()
	return r, err
}

// read reads any saved model and the data, and holds out validation rows.
func (m *mirrorer) read(ctx context.Context, data Data) (err error) {
	var like *datasets.Schema
	if m.From != "" {
		m.model, err = autoencoder.Load(m.From)
		if err != nil {
			return err
		}
		like = m.model.Schema
	}
	m.problem, err = data.problem(ctx, m.recipe.reading(m.readingUnlabelled()), like)
	if err != nil {
		return err
	}
	noteSamples(ctx, m.problem)
	if err := m.record(ctx, "autoencode", data, m.problem.Train); err != nil {
		return err
	}
	if m.From == "" {
		m.run.resolve("init", "random")
	}
	m.given = m.problem.Train
	m.problem.Train, m.validation, err = m.holdOut(ctx, m.given, 0)
	return err
}

// makeStart sets the model, unless one was read, and the options that suit it.
func (m *mirrorer) makeStart(ctx context.Context) (err error) {
	switch {
	case m.Init == "exact":
		exact := autoencoder.Exact{
			Activation: m.activation(), Gain: m.Beta, Architecture: m.architecture(), Seed: m.seed(),
			Format1: m.recipe.Format1,
		}
		m.model, err = exact.Model(ctx, m.problem)
	case m.From == "":
		m.model, err = m.randomMirror().Model(m.problem.Train)
	}
	if err != nil {
		return err
	}
	if m.Init == "exact" || m.From != "" {
		m.options = m.model.FineTuning()
	} else {
		m.options = m.model.Options(m.problem.Train.X.Rows)
	}
	if err := m.perturb(m.model.Network); err != nil {
		return err
	}
	return m.recipe.settle(&m.options, func() error {
		m.limitLength(&m.options.Settings, m.model.Network, m.problem)
		return nil
	})
}
