package verify

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/orient/orient/sofic"
)

func (c *checker) pair(p sofic.Pair, s *source, x, y *layer) error {
	if err := cmp.Or(agree("i", p.I, x.number), agree("j", p.J, y.number)); err != nil {
		return err
	}
	if (x.claim.Unknown || y.claim.Unknown) && (p.Certificate != nil || p.Natural != nil) {
		return errors.New("nothing can be claimed of a layer that is unknown")
	}
	verdict := sofic.Unknown
	if p.Certificate != nil {
		var err error
		if verdict, err = c.certificate(p, x, y); err != nil {
			return fmt.Errorf("the certificate does not hold: %w", err)
		}
		if err := agree("reason", p.Reason, p.Explain()); err != nil {
			return err
		}
	}
	if err := agree("verdict", p.Verdict, verdict); err != nil || p.Natural == nil {
		return err
	}
	// Layers that are not conjugate cannot determine each other.
	natural := verdict != sofic.NotConjugate && !x.dfa.empty()
	if natural {
		joint := s.joint(x.number-1, y.number-1)
		natural = c.determines(joint, 0, 1) && c.determines(joint, 1, 0)
	}
	if natural && verdict == sofic.Unknown {
		return agree("verdict", p.Verdict, sofic.Conjugate)
	}
	return agree("natural", p.Natural, natural)
}

// certificate returns the verdict that a pair's certificate proves.
func (c *checker) certificate(p sofic.Pair, x, y *layer) (sofic.Verdict, error) {
	claim := p.Certificate
	truth, verdict := sofic.Certificate{Kind: claim.Kind}, sofic.NotConjugate
	var err error
	only := func(property string, has func(*layer) bool) {
		if truth.Layer = x.number; has(y) {
			truth.Layer = y.number
		}
		if has(x) == has(y) {
			err = fmt.Errorf("the layers do not differ in %s", property)
		}
	}
	switch claim.Kind {
	case sofic.ByEquality:
		if verdict = sofic.Conjugate; !x.dfa.equal(y.dfa) {
			err = errors.New("the shifts are not equal")
		}
	case sofic.ByFibreProduct: // pair checks the claim that this repeats
		verdict, err = sofic.Conjugate, agree("natural", p.Natural, true)
	case sofic.ByBlockCode:
		truth.Code, truth.Inverse = claim.Code, claim.Inverse
		verdict, err = sofic.Conjugate, c.conjugacy(claim.Code, claim.Inverse, x.dfa, y.dfa)
	case sofic.ByPeriodicPoints:
		truth.Length = claim.Length
		truth.Counts, err = differing(x, y, func(l *layer) (*big.Int, error) { return c.fixedBy(l, claim.Length) })
	case sofic.ByConnections:
		truth.Connection = claim.Connection
		truth.Counts, err = differing(x, y, func(l *layer) (*big.Int, error) { return c.joined(l.dfa, claim.Connection) })
	case sofic.ByBowenFranks:
		truth.Length, truth.Prime = claim.Length, claim.Prime
		truth.Counts, err = differing(x, y, func(l *layer) (*big.Int, error) { return c.nullity(l.cover, claim.Length, claim.Prime) })
		if (x.claim.StrictlySofic || y.claim.StrictlySofic) && (!x.claim.Irreducible || !y.claim.Irreducible) {
			err = errors.New("the graphs are invariants only if both shifts are of finite type or both are irreducible")
		}
	case sofic.ByEntropy:
		bound, numberErr := rational(claim.Between)
		if numberErr != nil {
			return "", numberErr
		}
		only("entropy", func(l *layer) bool { return l.low.Cmp(bound) > 0 })
		if truth.Between = claim.Between; x.high.Cmp(bound) >= 0 && y.high.Cmp(bound) >= 0 {
			err = fmt.Errorf("neither entropy is below log %s", claim.Between)
		}
	case sofic.ByFiniteType:
		only("being of finite type", func(l *layer) bool { return !l.claim.StrictlySofic })
	case sofic.ByIrreducibility:
		only("being irreducible", func(l *layer) bool { return l.claim.Irreducible })
	case sofic.ByMixing:
		only("being mixing", func(l *layer) bool { return l.claim.Mixing })
	default:
		err = fmt.Errorf("there is no kind %.40q", claim.Kind)
	}
	return verdict, cmp.Or(err, agree("certificate", claim, truth))
}

func differing(x, y *layer, count func(*layer) (*big.Int, error)) ([]*big.Int, error) {
	a, errA := count(x)
	b, errB := count(y)
	if err := cmp.Or(errA, errB); err != nil {
		return nil, err
	}
	if a.Cmp(b) == 0 {
		return nil, fmt.Errorf("both layers count %v", a)
	}
	return []*big.Int{a, b}, nil
}

// fixedBy counts the points fixed by n shifts, from figures already checked.
func (c *checker) fixedBy(l *layer, n int) (*big.Int, error) {
	switch {
	case n >= 1 && n <= len(l.claim.Periodic):
		return l.claim.Periodic[n-1], nil
	case n >= 1 && n <= 1<<14 && l.claim.Zeta != nil:
		return c.counts(l.claim.Zeta, n)[n-1], nil
	}
	return nil, fmt.Errorf("layer %d has no count of points of period %d", l.number, n)
}

// joined counts the ordered pairs of periodic orbits that a connection describes.
func (c *checker) joined(d dfa, kind *sofic.Connection) (*big.Int, error) {
	if kind == nil || min(kind.From, kind.To) < 1 || max(kind.From, kind.To) > 64 {
		return nil, errors.New(`"connection" needs periods from 1 to 64`)
	}
	count, ends := int64(0), c.orbits(d, kind.To)
	for _, u := range c.orbits(d, kind.From) {
		for _, v := range ends {
			if slices.Equal(u, v) != kind.Same || !c.within(0) {
				continue
			}
			if n := c.connecting(d, u, v); n == nil && kind.Orbits == "infinitely many" || n != nil && kind.Orbits == n.String() {
				count++
			}
		}
	}
	return big.NewInt(count), nil
}
