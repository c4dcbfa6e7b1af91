package cellular

import (
	"context"
	"errors"

	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/sofic"
)

// Simulation is the outcome of [Network.Simulate].
type Simulation struct {
	Runs       int      `json:"runs"`
	Settled    int      `json:"settled"`    // the runs that came to rest on a mosaic
	Admissible int      `json:"admissible"` // those of them whose mosaic is in the solution space
	Mosaic     []string `json:"mosaic"`     // the last to settle, from layer 1
}

// Err reports a mosaic that is not in the solution space, which should never happen.
func (s *Simulation) Err() error {
	if s.Admissible == s.Settled {
		return nil
	}
	return errors.New("a mosaic is not in the solution space, which is a fault in this program; " +
		"please report the network")
}

// Simulate calls [Network.Settle] from several random states, and tests each mosaic with [Network.Admits].
func (n *Network) Simulate(ctx context.Context, cells, runs int, seed uint64, budget sofic.Budget) (
	*Simulation, error,
) {
	ctx, cancel := budget.Start(ctx)
	defer cancel()
	phase := progress.Begin(ctx, "simulating", int64(runs))
	defer phase.End()
	s := &Simulation{Runs: runs}
	for run := range runs {
		rows, err := n.Settle(ctx, cells, seed<<20+uint64(run), budget)
		if err != nil {
			return nil, err
		}
		phase.Add(1)
		if rows == nil {
			continue
		}
		admitted, err := n.Admits(ctx, rows, budget)
		if err != nil {
			return nil, err
		}
		s.Settled++
		if admitted {
			s.Admissible++
		}
		s.Mosaic = nil
		for _, row := range rows {
			s.Mosaic = append(s.Mosaic, row.String())
		}
	}
	return s, nil
}
