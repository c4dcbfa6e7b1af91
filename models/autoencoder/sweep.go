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
			if err := s.try(ctx, backend, p, &trials[i]); err != nil {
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

func (s Sweep) plan() (trials Trials, _ error) {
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
				return nil, err
			}
		}
	}
	gains, rates, seeds := slices.Compact(slices.Sorted(slices.Values(s.Gains))), slices.Compact(slices.Sorted(slices.Values(s.Rates))), cmp.Or(s.Seeds, 3)
	if most := maxTrials / len(gains) / len(rates); seeds < 1 || seeds > most {
		return nil, fmt.Errorf("a sweep of these gains and rates takes from 1 to %d seeds (`seeds`), not %d",
			most, seeds)
	}
	if _, err := s.Effort.budget(); err != nil {
		return nil, err
	}
	for _, gain := range gains {
		for _, rate := range rates {
			for i := range uint64(seeds) {
				trials = append(trials, Trial{Gain: gain, Rate: rate, Seed: s.Random.Seed + i})
			}
		}
	}
	return trials, nil
}

func (s Sweep) try(ctx context.Context, backend graph.Backend, p *datasets.Problem, t *Trial) error {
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
