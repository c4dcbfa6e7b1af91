package verify

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/orient/orient/sofic"
)

// layer is a rebuilt shift with the claims made of it, which are facts once checker.layer has passed them.
type layer struct {
	number    int
	alphabet  []string
	claim     sofic.Layer
	dfa       dfa
	cover     graph    // the Fischer cover, or else the essential part of dfa
	core      graph    // right-resolving, with all the periodic points
	low, high *big.Rat // bounds on exp(entropy)
}

func (c *checker) layer(l *layer) error {
	if err := agree("layer", l.claim.Layer, l.number); err != nil {
		return err
	}
	if l.claim.Unknown { // it may have no figure, since none would be checked
		return agree("unknown", l.claim, sofic.Layer{Layer: l.number, Unknown: true, Omitted: l.claim.Omitted})
	}
	for _, check := range []func(*layer) error{c.cover, c.words, c.finiteType, c.entropy, c.periodic} {
		if c.stopped != nil {
			return c.stopped
		}
		if err := check(l); err != nil {
			return err
		}
	}
	return nil
}

// cover checks the layer's graph, and whether the shift is irreducible or mixing.
func (c *checker) cover(l *layer) error {
	claim, cover := l.claim, l.dfa.graph().essential()
	drawn, leaves := graph{n: claim.Graph.States}, map[[2]int]bool{}
	for _, e := range claim.Graph.Edges {
		if min(e.From, e.To, e.Label) < 0 || max(e.From, e.To) >= drawn.n || e.Label >= len(claim.Graph.Alphabet) || leaves[[2]int{e.From, e.Label}] {
			return fmt.Errorf(`"graph" has an edge %+v that is out of range or repeats a label`, e)
		}
		leaves[[2]int{e.From, e.Label}] = true
		drawn.arcs = append(drawn.arcs, arc{e.From, e.To, label{c.symbol(claim.Graph.Alphabet[e.Label])}})
	}
	class, count := cover.classes()
	sink := cover.only(func(a arc) bool { return class[a.from] == count })
	irreducible := !l.dfa.empty() && c.automaton(sink).equal(l.dfa)
	var states *int
	if l.core = c.quotient(cover.cyclic()); irreducible {
		cover, l.core, states = sink, sink, &sink.n
	}
	if l.cover = cover; drawn.n != cover.n || len(drawn.arcs) != len(cover.arcs) || drawn.essential().n != cover.n || !c.automaton(drawn).equal(l.dfa) {
		return errors.New(`"graph" does not present the shift that the network gives`)
	}
	return cmp.Or(
		agree("alphabet", slices.Sorted(slices.Values(claim.Graph.Alphabet)), slices.Sorted(slices.Values(l.alphabet))),
		agree("irreducible", claim.Irreducible, irreducible),
		agree("fischer_states", claim.FischerStates, states),
		agree("mixing", claim.Mixing, irreducible && aperiodic(sink)))
}

// aperiodic reports whether the cycle lengths of a strongly connected graph have no common factor.
func aperiodic(g graph) bool {
	out, depth, common := g.leaving(), map[int]int{}, new(big.Int)
	var visit func(v, d int)
	visit = func(v, d int) {
		if first, seen := depth[v]; seen {
			common.GCD(nil, nil, common, big.NewInt(int64(d-first)))
			return
		}
		depth[v] = d
		for _, a := range out[v] {
			visit(a.to, d+1)
		}
	}
	visit(0, 0)
	return common.Int64() == 1
}

func (c *checker) words(l *layer) error {
	if len(l.claim.Words) == 0 || len(l.claim.Words) != len(l.claim.Periodic) {
		return errors.New(`"words" and "periodic" must both run from length 1 to the same length`)
	}
	var counts []*big.Int
	p, out := paths{0: big.NewInt(1)}, l.dfa.graph().leaving()
	for len(counts) < len(l.claim.Words) && c.within(len(counts)) {
		p = p.longer(out)
		counts = append(counts, p.total(func(int) int { return 1 }))
	}
	return agree("words", l.claim.Words, counts)
}

// omitted allows a figure to be missing from a layer that says it omits some.
func (l *layer) omitted(field string) error {
	if len(l.claim.Omitted) == 0 {
		return fmt.Errorf("%q is missing", field)
	}
	return nil
}

func (c *checker) entropy(l *layer) error {
	l.low, l.high = new(big.Rat), new(big.Rat)
	if l.dfa.empty() {
		return cmp.Or(agree("entropy", l.claim.Entropy, nil), agree("entropy_polynomial", l.claim.Polynomial, nil))
	}
	matrices := l.core.matrices()
	highs := make([]float64, len(matrices))
	for i, m := range matrices {
		low, high := c.radius(m)
		highs[i], _ = high.Float64()
		l.low, l.high = slices.MaxFunc([]*big.Rat{l.low, low}, (*big.Rat).Cmp), slices.MaxFunc([]*big.Rat{l.high, high}, (*big.Rat).Cmp)
	}
	growth, _ := l.low.Float64()
	if l.claim.Entropy == nil || math.Abs(*l.claim.Entropy-math.Log(growth)) > 2e-12 {
		return agree("entropy", l.claim.Entropy, math.Log(growth))
	}
	if l.claim.Polynomial == nil {
		return l.omitted("entropy_polynomial")
	}
	characteristic, p := poly{big.NewInt(1)}, poly(*l.claim.Polynomial)
	for i, m := range matrices {
		if highs[i] > growth*(1-1e-9) {
			characteristic = characteristic.mul(c.determinant(m))
		}
	}
	slices.Reverse(characteristic)
	if len(p) < 2 || len(p) > len(characteristic) || p[len(p)-1].Cmp(big.NewInt(1)) != 0 ||
		!characteristic.dividedBy(p) || p.signAt(l.low) > 0 || p.signAt(l.high) < 0 {
		return errors.New(`the largest root of "entropy_polynomial" is not the exponential of the entropy`)
	}
	return nil
}

// periodic checks the counts against the zeta function or, without one, by trying every word.
func (c *checker) periodic(l *layer) error {
	z := l.claim.Zeta
	if z == nil {
		counts := make([]int, len(l.claim.Periodic))
		for i := range counts {
			c.eachWord(l.dfa, i+1, func(word []int) {
				if _, ok := l.dfa.repeat(0, word); ok {
					counts[i]++
				}
			})
		}
		return cmp.Or(l.omitted("zeta"), agree("periodic", l.claim.Periodic, counts), agree("period", l.claim.Period, nil))
	}
	if len(z.Numerator) == 0 || len(z.Denominator) == 0 || z.Denominator[0].Cmp(big.NewInt(1)) != 0 ||
		!c.isZeta(l.core, poly(z.Numerator), poly(z.Denominator)) {
		return errors.New(`"zeta" is not the zeta function of the shift`)
	}
	var period *big.Int // the degrees bound how soon a count must show each period
	for i, count := range c.counts(z, len(z.Numerator)+len(z.Denominator)) {
		if count.Sign() != 0 {
			period = new(big.Int).GCD(nil, nil, cmp.Or(period, new(big.Int)), big.NewInt(int64(i+1)))
		}
	}
	return cmp.Or(agree("periodic", l.claim.Periodic, c.counts(z, len(l.claim.Periodic))), agree("period", l.claim.Period, period))
}

func (c *checker) counts(z *sofic.Zeta, n int) []*big.Int {
	counts := c.powerSums(poly(z.Denominator), n)
	for i, s := range c.powerSums(poly(z.Numerator), n) {
		counts[i].Sub(counts[i], s)
	}
	return counts
}
