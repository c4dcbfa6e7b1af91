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

// conjugacy checks that a code maps x one-to-one onto y, or an inverse y onto x.
func (c *checker) conjugacy(code, inverse *sofic.Code, x, y dfa) error {
	if code == nil {
		code, inverse, x, y = inverse, nil, y, x
	}
	if code == nil {
		return errors.New("it has no code")
	}
	forward, _, err := c.apply(code, x, y)
	if err != nil {
		return err
	}
	if !c.determines(forward, 0, 1) {
		return errors.New("the code sends two points to one")
	}
	if inverse == nil {
		return nil
	}
	_, table, err := c.apply(inverse, y, x)
	if err != nil {
		return fmt.Errorf("in the inverse, %w", err)
	}
	// Applying both gives a cell lag places before the last one read. Read it off alongside.
	lag := code.Offset + code.Width - 1 + inverse.Offset + inverse.Width - 1
	both := c.slide(forward, inverse.Width, func(window []int, last label) []label { return []label{{last[1], table[key(window)]}} })
	if lag < 0 {
		lag, both = -lag, both.change(func(a arc) arc { return arc{a.from, a.to, label{a.label[1], a.label[0]}} })
	}
	undone := lag >= 0 && lag < 1<<12
	if undone {
		c.slide(c.reduced(both), lag+1, func(window []int, last label) []label {
			undone = undone && window[0] == last[1]
			return nil
		})
	}
	if !undone {
		return errors.New("the inverse does not undo the code")
	}
	return nil
}

// apply checks that a code's table covers exactly the words of x and that its
// image is y. It returns a graph of the image over the last cell read.
func (c *checker) apply(code *sofic.Code, x, y dfa) (graph, map[string]int, error) {
	table := map[string]int{}
	for _, row := range code.Table {
		window := c.word(row.Window)
		if _, twice := table[key(window)]; twice || len(window) != code.Width || !x.has(window) {
			return graph{}, nil, fmt.Errorf("the row for %.200q is repeated, or is not a word of the code's width in its layer", row.Window)
		}
		table[key(window)] = c.symbol(row.Symbol)
	}
	if len(table) == 0 || code.Width < 1 {
		return graph{}, nil, errors.New("the table is empty")
	}
	total := true
	g := c.reduced(c.slide(x.graph().essential(), code.Width, func(window []int, last label) []label {
		symbol, ok := table[key(window)]
		total = total && ok
		return []label{{symbol, last[0]}}
	}))
	if !total {
		return graph{}, nil, errors.New("the table lacks a word of its layer")
	}
	if !c.automaton(g).equal(y) {
		return graph{}, nil, errors.New("the image is not the other layer")
	}
	return g, table, nil
}
