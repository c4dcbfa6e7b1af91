package orient

import (
	"context"
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/internal/setting"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/orientation"
	"github.com/orient/orient/models/train"
)

// start is a classifier before training, with the options that suit it.
type start struct {
	model   *models.Classifier
	options train.Options
	random  bool // whether its weights are
}

// checkStart finds settings that no start could satisfy.
func (s Settings) checkStart() error {
	a := s.architecture()
	switch {
	case !slices.Contains([]string{"", "exact", "soft", "random"}, s.Init):
		return setting.Errorf("`init` %q is not exact, soft or random", s.Init)
	case s.From != "" && (s.Layers != 0 || s.Planes != ""):
		return setting.Errorf("`from` takes its layers and planes from the model; drop `layers` and `planes`")
	case s.Planes != "" && s.Init != "" && s.Init != "exact":
		return setting.Errorf("`planes` is for `init` exact, not %s", s.Init)
	case a != nil && s.Layers != 0 && len(a) != s.Layers+1:
		return setting.Errorf("`arch` %v has %d layers and `layers` asks for %d; drop one of them", a, len(a)-1, s.Layers)
	case s.From == "" && (s.Init == "exact" || s.Init == "soft" || s.Planes != "") && !s.activation().Saturates():
		return s.checkConstructible("an exact or soft start")
	case (s.Init == "random" || !s.activation().Saturates()) && a == nil && s.Layers != 0:
		return setting.Errorf("`layers` is for an exact or soft start; give a random one its widths with `arch`")
	}
	return s.exclude("from", "init", "arch", "activation", "beta")
}

// initFor returns the Init that applies to a problem.
func (s Settings) initFor(p *datasets.Problem) string {
	switch {
	case s.Init != "":
		return s.Init
	case s.Planes != "":
		return "exact"
	case s.Arch != "" || !s.activation().Saturates():
		return "random"
	case p.Geometry != nil && p.Geometry.Normals.Rows > 0:
		return "exact"
	}
	return "soft"
}

// defaultValidation is the fraction of a problem's rows that is held out when Validation is not given.
func (s Settings) defaultValidation(p *datasets.Problem) float64 {
	if s.From != "" || p.Geometry != nil || s.initFor(p) != "soft" {
		return 0
	}
	return orientation.SoftValidation(p.Train.X.Rows)
}

// newStart makes a start from a problem's training rows.
func (j *job) newStart(ctx context.Context, p *datasets.Problem) (start, error) {
	switch j.initFor(p) {
	case "random":
		return j.randomStart(p)
	case "soft":
		return j.softStart(ctx, p, j.recipe)
	}
	return j.exactStart(ctx, p, j.recipe)
}

func (s Settings) randomStart(p *datasets.Problem) (start, error) {
	random := models.Random{Architecture: s.architecture(), Activation: s.activation(), Gain: s.Beta, Seed: s.seed()}
	model, err := random.Classifier(p.Train)
	if err != nil {
		return start{}, err
	}
	return start{model: model, options: train.FromRandom(model.Network), random: true}, nil
}

func (s Settings) softStart(ctx context.Context, p *datasets.Problem, r recipe) (start, error) {
	soft := orientation.Soft{
		Layers: s.Layers, Architecture: s.architecture(), Activation: s.activation(), Gain: s.Beta,
		Seed: s.seed(), Threads: s.Threads, Format1: r.Format1,
	}
	model, err := soft.Classifier(ctx, p.Train)
	if err != nil {
		return start{}, err
	}
	return start{model: model, options: orientation.FromSoft(model.Network, p.Train.X.Rows)}, nil
}

func (s Settings) exactStart(ctx context.Context, p *datasets.Problem, r recipe) (start, error) {
	a := s.architecture()
	if len(a) == 5 {
		s.Layers = 4
	}
	exact, err := s.exactOnPlanes(ctx, p)
	if err == nil {
		err = exact.CheckTrainable(p)
	}
	if err != nil {
		return start{}, err
	}
	exact.Format1 = r.Format1
	built, err := exact.Construct(ctx, p)
	if err != nil {
		return start{}, err
	}
	warnOfConstruction(ctx, built, p.Train)
	// Clusters of several rows each, with gaps between them, leave few new rows on unowned codes.
	apart := built.Method == orientation.Gaps.String() && 4*built.Clusters() <= p.Train.X.Rows
	if built.Method != "problem" && built.Method != "given" && !apart {
		progress.Warnf(ctx, "the dense exact network names no class on unowned codes, and trains poorly; "+
			"construct or `init` soft does better on unseen rows")
	}
	model, err := built.Dense()
	if err == nil && a != nil {
		model.Network, err = model.Network.Widen(a, s.seed())
	}
	if err != nil {
		return start{}, err
	}
	return start{model: model, options: train.FromWeights(model.Network)}, nil
}

// savedStart goes on from a saved classifier, by the loss that its last layer was trained for.
func savedStart(model *models.Classifier) start {
	o, layers := train.FromWeights(model.Network), model.Network.Layers
	if layers[len(layers)-1].Activation == graph.Tanh {
		o.Loss = graph.SquaredError
	}
	return start{model: model, options: o}
}
