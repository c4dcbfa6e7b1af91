package sofic

import (
	"cmp"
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
	if err := c.byInvariants(ctx); err != nil {
		return Pair{}, err
	}
	return c.conclude(ctx)
}

// comparison is the work on one pair of layers.
type comparison struct {
	system  System
	options Options
	x, y    *profile

	verdict     Verdict
	certificate *Certificate
	natural     *bool
	stopped     error // the first argument to pass the budget
}

// try makes an argument, unless one has succeeded. One that passes the budget proves nothing.
func (c *comparison) try(ctx context.Context, proves Verdict, argument func(context.Context) (*Certificate, error)) error {
	if c.certificate != nil || c.x.Unknown || c.y.Unknown {
		return nil
	}
	certificate, err := argument(ctx)
	if errors.Is(err, ErrBudget) {
		c.stopped, err = cmp.Or(c.stopped, err), nil
	}
	c.verdict, c.certificate = proves, certificate
	return err
}

// byInvariants makes every argument that needs no search, the cheapest first.
func (c *comparison) byInvariants(ctx context.Context) error {
	return cmp.Or(
		c.try(ctx, NotConjugate, c.byFigures),
		c.try(ctx, Conjugate, c.bySolutionSpace),
		c.try(ctx, Conjugate, c.byEquality),
		c.try(ctx, NotConjugate, c.byZeta),
		c.try(ctx, NotConjugate, c.byConnections),
		c.try(ctx, NotConjugate, c.byBowenFranks))
}

// conclude searches for a code if it must, and gives the verdict.
func (c *comparison) conclude(ctx context.Context) (Pair, error) {
	if err := c.try(ctx, Conjugate, c.bySearch); err != nil {
		return Pair{}, err
	}
	pair := Pair{I: c.x.Layer.Layer, J: c.y.Layer.Layer, Verdict: Unknown, Natural: c.natural, Certificate: c.certificate}
	switch {
	case c.certificate != nil:
		if pair.Verdict = c.verdict; c.verdict == NotConjugate {
			pair.Natural = new(false)
		}
		pair.Reason = pair.Explain()
	case c.x.Unknown || c.y.Unknown:
		pair.Reason = "not compared; " + cmp.Or(c.x.stopped, c.y.stopped).Error()
	case c.stopped != nil:
		pair.Reason = "no invariant was found to differ and no conjugacy was found; " + c.stopped.Error()
	default:
		pair.Reason = fmt.Sprintf("the invariants agree, and no block code of width %d or less is a conjugacy; "+
			"raise `max-code-width`", c.options.CodeWidth)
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
