package sofic

import (
	"context"
	"errors"
	"fmt"
	"math/big"
)

// Compare decides whether layers i and j of a system are conjugate. It is
// cheaper than [Analyze] when only the verdict is wanted.
func Compare(ctx context.Context, system System, i, j int, options Options) (Pair, error) {
	ctx, cancel := options.Budget.Start(ctx)
	defer cancel()
	c := comparison{system: system, options: options.filled()}
	var err error
	if c.x, err = newProfile(ctx, system, i, c.options); err != nil {
		return Pair{}, err
	}
	if c.y, err = newProfile(ctx, system, j, c.options); err != nil {
		return Pair{}, err
	}
	return c.decide(ctx)
}

// comparison is the work on one pair of layers.
type comparison struct {
	system  System
	options Options
	x, y    *profile
	natural *bool
}

// decide tries each argument in turn, the cheapest first. An argument that
// passes the budget proves nothing, and the next is tried.
func (c *comparison) decide(ctx context.Context) (Pair, error) {
	pair := Pair{I: c.x.Layer.Layer, J: c.y.Layer.Layer, Verdict: Unknown}
	var stopped error
	for _, argument := range []struct {
		proves Verdict
		try    func(context.Context) (*Certificate, error)
	}{
		{NotConjugate, c.byFigures},
		{Conjugate, c.bySolutionSpace},
		{Conjugate, c.byEquality},
		{NotConjugate, c.byZeta},
		{NotConjugate, func(ctx context.Context) (*Certificate, error) { return byConnections(ctx, c.x.shift, c.y.shift) }},
		{Conjugate, c.bySearch},
	} {
		certificate, err := argument.try(ctx)
		switch {
		case errors.Is(err, ErrBudget):
			if stopped == nil {
				stopped = err
			}
		case err != nil:
			return Pair{}, err
		case certificate != nil:
			pair.Verdict, pair.Certificate, pair.Natural = argument.proves, certificate, c.natural
			if pair.Verdict == NotConjugate {
				pair.Natural = new(false)
			}
			pair.Reason = pair.Explain()
			return pair, nil
		}
	}
	pair.Natural = c.natural
	pair.Reason = fmt.Sprintf("the invariants agree, and no block code of width %d or less is a conjugacy; raise --max-code-width", c.options.CodeWidth)
	if stopped != nil {
		pair.Reason = "no invariant was found to differ and no conjugacy was found; " + stopped.Error()
	}
	return pair, nil
}

// byFigures compares the invariants that every layer has.
func (c *comparison) byFigures(context.Context) (*Certificate, error) {
	if certificate := byCounts(c.x.Periodic, c.y.Periodic); certificate != nil {
		return certificate, nil
	}
	for _, order := range [][2]*profile{{c.x, c.y}, {c.y, c.x}} {
		a, b := order[0], order[1]
		certificate := &Certificate{Layer: a.Layer.Layer, Between: between(b.growth.High, a.growth.Low)}
		switch {
		case certificate.Between != "":
			certificate.Kind = ByEntropy
		case !a.StrictlySofic && b.StrictlySofic:
			certificate.Kind = ByFiniteType
		case a.Irreducible && !b.Irreducible:
			certificate.Kind = ByIrreducibility
		case a.Mixing && !b.Mixing:
			certificate.Kind = ByMixing
		default:
			continue
		}
		return certificate, nil
	}
	return nil, nil
}

func byCounts(x, y []*big.Int) *Certificate {
	for n := range x {
		if x[n].Cmp(y[n]) != 0 {
			return &Certificate{Kind: ByPeriodicPoints, Length: n + 1, Counts: []*big.Int{x[n], y[n]}}
		}
	}
	return nil
}

// between returns a short decimal in the middle half of the gap from low up to
// high, or "" if there is no gap that a checker could easily confirm.
func between(low, high *big.Rat) string {
	gap := new(big.Rat).Sub(high, low)
	if gap.Cmp(big.NewRat(1, 1e9)) < 0 {
		return ""
	}
	digits := 0
	for unit := big.NewRat(2, 1); unit.Cmp(gap) > 0; digits++ {
		unit.Quo(unit, big.NewRat(10, 1))
	}
	middle := new(big.Rat).Add(low, high)
	return middle.Quo(middle, big.NewRat(2, 1)).FloatString(digits)
}

func (c *comparison) bySolutionSpace(ctx context.Context) (*Certificate, error) {
	if c.x.shift.Empty() {
		c.natural = new(false)
		return nil, nil
	}
	stack, err := c.system.Project(ctx, c.options.Budget, c.x.Layer.Layer, c.y.Layer.Layer)
	if err != nil {
		return nil, err
	}
	certificate, err := stack.conjugacy(ctx, c.x.shift, c.y.shift)
	if err != nil {
		return nil, err
	}
	c.natural = new(certificate != nil)
	if certificate != nil && certificate.Code == nil && certificate.Inverse == nil {
		certificate.Kind = ByFibreProduct
	}
	return certificate, nil
}

func (c *comparison) byEquality(context.Context) (*Certificate, error) {
	if !c.x.shift.Equal(c.y.shift) {
		return nil, nil
	}
	return &Certificate{Kind: ByEquality}, nil
}

// byZeta finds the first period, however long, at which the counts differ.
func (c *comparison) byZeta(ctx context.Context) (*Certificate, error) {
	x, err := c.x.zeta(ctx)
	if err != nil {
		return nil, err
	}
	y, err := c.y.zeta(ctx)
	if err != nil || x.String() == y.String() {
		return nil, err
	}
	// Different rational functions part by the degree of their cross products.
	n := max(len(x.Numerator)+len(y.Denominator), len(y.Numerator)+len(x.Denominator))
	return byCounts(x.Periodic(n), y.Periodic(n)), nil
}

// bySearch tries ever wider codes in both directions, each until it passes the budget.
func (c *comparison) bySearch(ctx context.Context) (*Certificate, error) {
	var stopped [2]error
	for width := 1; width <= c.options.CodeWidth && (stopped[0] == nil || stopped[1] == nil); width++ {
		for way, ends := range [][2]*Shift{{c.x.shift, c.y.shift}, {c.y.shift, c.x.shift}} {
			if stopped[way] != nil {
				continue
			}
			stack, err := findCode(ctx, ends[0], ends[1], width)
			if stopped[way] = err; stack == nil {
				continue
			}
			certificate, err := stack.conjugacy(ctx, ends[0], ends[1])
			if stopped[way] = err; err != nil || certificate.Code == nil && certificate.Inverse == nil {
				continue
			}
			if way == 1 {
				certificate.Code, certificate.Inverse = certificate.Inverse, certificate.Code
			}
			return certificate, nil
		}
	}
	if err := CheckTime(ctx); err != nil {
		return nil, err
	}
	if stopped[0] != nil {
		return nil, stopped[0]
	}
	return nil, stopped[1]
}
