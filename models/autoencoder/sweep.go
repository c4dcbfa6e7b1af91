package autoencoder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/internal/setting"
	"github.com/orient/orient/models/train"
)

// Sweep is the gain experiment: an autoencoder is trained for every gain,
// learning rate and seed. A seed gives the same weights at every gain, and all
// layers get the same rate with no weight decay, so nothing makes up for the gain.
type Sweep struct {
	Gains []float32 // nil for 0.25, 0.5, 1, 2 and 5
	Rates []float32 // nil for 0.001, 0.005 and 0.02
	Seeds int       // counted from Random.Seed; 0 for 3
	// Random describes the network, apart from its gain.
	Random Random
	// Adjust, unless nil, changes the settings of every run, apart from its rate and seed.
	Adjust func(*train.Settings)
	Effort Effort // of each run's certificate and survey
	// Parallel is how many runs go at once; 0 means 1. It changes no result.
	Parallel int
	// OnTrial, unless nil, hears of each finished run, one at a time.
	OnTrial func(t Trial, done, total int)
}

// Trial is one run of a Sweep. One that diverged has no measures.
type Trial struct {
	Gain     float32  `json:"gain"`
	Rate     float32  `json:"rate"`
	Seed     uint64   `json:"seed"`
	Diverged bool     `json:"diverged"`
	TrainMSE float64  `json:"train_mse"`
	TestMSE  *float64 `json:"test_mse"`
	// Saturation is over all hidden units, and Collisions are those of the code.
	Saturation float64 `json:"saturation"`
	Collisions int     `json:"collisions"`
	Invertible bool    `json:"invertible"`
}

// Run returns the trials, by gain, then rate, then seed.
func (s Sweep) Run(ctx context.Context, backend graph.Backend, p *datasets.Problem) (Trials, error) {
	trials, err := s.plan()
	if err != nil {
		return nil, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(s.Parallel, 1))
	var reporting sync.Mutex
	done := 0
	for i := range trials {
		group.Go(func() error {
			if err := s.Try(ctx, backend, p, &trials[i]); err != nil {
				return err
			}
			reporting.Lock()
			defer reporting.Unlock()
			if done++; s.OnTrial != nil {
				s.OnTrial(trials[i], done, len(trials))
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return trials, nil
}

// Resolved returns the sweep with its defaults filled in and its gains and rates in order, or says what is wrong.
func (s Sweep) Resolved() (Sweep, error) {
	const maxTrials = 100_000
	if len(s.Gains) == 0 {
		s.Gains = []float32{0.25, 0.5, 1, 2, 5}
	}
	if len(s.Rates) == 0 {
		s.Rates = []float32{0.001, 0.005, 0.02}
	}
	for _, gain := range s.Gains {
		for _, rate := range s.Rates {
			if err := cmp.Or(setting.Outside("beta", gain), setting.Outside("lr", rate)); err != nil {
				return s, err
			}
		}
	}
	s.Gains = slices.Compact(slices.Sorted(slices.Values(s.Gains)))
	s.Rates = slices.Compact(slices.Sorted(slices.Values(s.Rates)))
	s.Seeds = cmp.Or(s.Seeds, 3)
	if most := maxTrials / len(s.Gains) / len(s.Rates); s.Seeds < 1 || s.Seeds > most {
		return s, fmt.Errorf("a sweep of these gains and rates takes from 1 to %d seeds (`seeds`), not %d",
			most, s.Seeds)
	}
	_, err := s.Effort.budget()
	return s, err
}

func (s Sweep) plan() (trials Trials, err error) {
	s, err = s.Resolved()
	if err != nil {
		return nil, err
	}
	for _, gain := range s.Gains {
		for _, rate := range s.Rates {
			for i := range uint64(s.Seeds) {
				trials = append(trials, Trial{Gain: gain, Rate: rate, Seed: s.Random.Seed + i})
			}
		}
	}
	return trials, nil
}

// Try fills in the measures of one trial, given its gain, rate and seed.
func (s Sweep) Try(ctx context.Context, backend graph.Backend, p *datasets.Problem, t *Trial) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.Random.Gain, s.Random.Seed = t.Gain, t.Seed
	m, err := s.Random.Model(p.Train)
	if err != nil {
		return err
	}
	o := m.Options(p.Train.X.Rows)
	if o.Backend, o.Decay = backend, 0; s.Adjust != nil {
		s.Adjust(&o.Settings)
	}
	o.Rate, o.LayerRates, o.Seed = t.Rate, nil, t.Seed
	if _, err := m.Train(ctx, p.Train, nil, o); errors.Is(err, train.ErrDiverged) {
		t.Diverged = true
		return nil
	} else if err != nil {
		return err
	}
	e, err := m.Examine(ctx, backend, p, s.Effort)
	if err != nil {
		return err
	}
	t.TrainMSE, t.TestMSE, t.Invertible = e.TrainMSE, e.TestMSE, e.Certificate.Invertible
	t.Collisions = e.Layers[m.CodeLayer-1].Collisions
	units := 0.0
	for _, l := range e.Layers[:len(e.Layers)-1] {
		t.Saturation, units = t.Saturation+l.Saturation*float64(l.Units), units+float64(l.Units)
	}
	t.Saturation /= units
	return nil
}
