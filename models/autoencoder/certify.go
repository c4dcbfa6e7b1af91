package autoencoder

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/memory"
	"github.com/orient/orient/internal/setting"
	"github.com/orient/orient/models/internal/linear"
)

// Effort scales the work after which a search among pairs of rows gives up. The
// work is counted and not timed, so results repeat. Zero means 1: about two billion coordinates compared.
type Effort float64

func (e Effort) budget() (int64, error) {
	factor := min(cmp.Or(float64(e), 1), 1<<30) // even an infinite effort gives a budget that fits
	if err := setting.Check("effort", factor); err != nil {
		return 0, err
	}
	return int64(factor * (1 << 31)), nil
}

// Certificate says whether a network provably keeps clusters apart on some rows.
//
// Two rows that share their values at any layer share a reconstruction, so the
// sum of their errors is at least the distance between them. If it is less for
// every two rows of different clusters, no layer maps two clusters to one point.
type Certificate struct {
	// Invertible is true only if that was shown. False means not certified, which is not a disproof.
	Invertible bool `json:"invertible"`
	// Between is what the rows are grouped by: "clusters", "classes" or, with neither, "rows".
	Between string `json:"between"`
	Rows    int    `json:"rows"`
	// Worst is the pair whose errors are largest for their distance; nil if all the rows are the same.
	Worst *Pair `json:"worst_pair"`
	// Exhaustive is false if the Effort ran out, so that a worse pair may exist.
	Exhaustive bool `json:"exhaustive"`
}

// Pair is two rows of different clusters. Lengths are Euclidean and in the
// data's units, or in deviations if the columns were standardised.
type Pair struct {
	Rows     [2]int    `json:"-"` // indices into the dataset
	Lines    [2]int    `json:"lines"`
	Clusters [2]string `json:"clusters"`
	// Errors bound the distance from each row to its reconstruction, rounding
	// included. One that could overflow is the largest float64.
	Errors   [2]float64 `json:"errors"`
	Distance float64    `json:"distance"`
}

// Ratio is the sum of the errors over the distance. The certificate needs it below 1.
func (p *Pair) Ratio() float64 { return ratio(p.Errors[0]+p.Errors[1], p.Distance) }

func ratio(errors, distance float64) float64 {
	if distance == 0 {
		return math.Inf(1)
	}
	return errors / distance
}

// certain is the ratio below which float64 rounding of the lengths cannot hide one of 1.
const certain = 1 - 1e-6

// Certify tries to prove that no layer gives the same values to two rows of d
// from different clusters. A proof holds both in exact arithmetic and on every
// float32 backend, and says nothing of other rows. Beyond the Effort, the time is linear in the rows.
func (m *Model) Certify(ctx context.Context, d *datasets.Dataset, effort Effort) (*Certificate, error) {
	budget, err := effort.budget()
	if err != nil {
		return nil, err
	}
	x, err := m.someInputs(d)
	if err != nil {
		return nil, err
	}
	what := fmt.Sprintf("certifying %d rows of %d inputs", x.Rows, x.Cols) // in float32 as read and as scaled, and in float64
	if err := memory.Check(18*float64(len(x.Data)), what, "give fewer rows"); err != nil {
		return nil, err
	}
	bounds, err := errorBounds(ctx, m.Network, x)
	if err != nil {
		return nil, err
	}
	g := group(d, x)
	s := worstSearch{kdTree: newKDTree(x, linear.Range(x.Rows), g.of, bounds), ratio: -1}
	decided, err := s.run(ctx, budget)
	if err != nil {
		return nil, err
	}
	c := &Certificate{Invertible: decided && s.ratio < certain, Between: g.kind, Rows: x.Rows, Exhaustive: decided && s.floor == 0}
	if s.ratio >= 0 {
		c.Worst = &Pair{Distance: s.distance * m.unit()}
		for i, row := range [2]int32{slices.Min(s.pair[:]), slices.Max(s.pair[:])} {
			c.Worst.Rows[i], c.Worst.Lines[i], c.Worst.Clusters[i] = int(row), d.Line(int(row)), g.name(g.of[row])
			c.Worst.Errors[i] = min(bounds[row]*m.unit(), math.MaxFloat64)
		}
	}
	return c, nil
}

func (m *Model) someInputs(d *datasets.Dataset) (datasets.Matrix, error) {
	x, err := m.inputs(d)
	if err == nil && x.Rows == 0 {
		err = fmt.Errorf("%s has no rows", d.Source)
	}
	return x, err
}

// worstSearch looks for the pair of the largest ratio.
type worstSearch struct {
	*kdTree
	pair            [2]int32
	ratio, distance float64
	floor           float64 // pairs under this ratio are no longer sought
}

// run reports whether every pair was accounted for. After half the budget it
// seeks only pairs that break the certificate, which are far quicker to rule out.
func (s *worstSearch) run(ctx context.Context, budget int64) (bool, error) {
	// Each pair is found from its row of the larger error, and the largest errors go first.
	order := linear.Range(len(s.errors))
	slices.SortStableFunc(order, func(i, j int32) int { return cmp.Compare(s.errors[j], s.errors[i]) })
	for _, row := range order {
		if err := ctx.Err(); err != nil || s.work > budget {
			return false, err
		}
		if s.work > budget/2 {
			s.floor = certain
		}
		e := s.errors[row]
		s.search(row, foreign, func(b *box, least float64) bool {
			most := ratio(e+min(e, b.maxError), least)
			return most > s.ratio && most >= s.floor
		}, func(other int32, distance float64) {
			if r := ratio(e+s.errors[other], distance); r > s.ratio {
				s.pair, s.ratio, s.distance = [2]int32{row, other}, r, distance
			}
		})
	}
	return true, nil
}
