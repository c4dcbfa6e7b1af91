package verify

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/orient/orient/sofic"
)

// finiteType follows the words av that allow fewer continuations than v does.
// They die out just when there are finitely many minimal forbidden words.
func (c *checker) finiteType(l *layer) error {
	d, g, pairs := l.dfa, graph{}, &names{}
	pairs.of(0, -1) // the empty word
	for ; g.n < len(pairs.lists) && c.within(max(len(pairs.lists), len(g.arcs)/5)); g.n++ {
		long, short := pairs.lists[g.n][0], pairs.lists[g.n][1]
		for symbol, next := range d[long] {
			other := 0
			if short >= 0 {
				other = d[short][symbol]
			}
			if next != other {
				g.arcs = append(g.arcs, arc{from: g.n, to: pairs.of(next, other)})
			}
		}
	}
	if c.stopped != nil {
		return c.stopped
	}
	strict, out := g.cyclic().n > 0, g.leaving()
	endings := func(v int) int { // of minimal forbidden words
		if v == 0 {
			return len(l.alphabet) - len(d[0])
		}
		return len(d[pairs.lists[v][1]]) - len(d[pairs.lists[v][0]])
	}
	listed := sofic.Forbidden{}
	if l.claim.Forbidden != nil {
		listed = *l.claim.Forbidden
	}
	// Go through the lengths, comparing how many minimal forbidden words there are with how many are listed.
	memory, unlisted, rest := -1, false, listed.Words
	for p := (paths{0: big.NewInt(1)}); len(p) > 0 && (!strict || !unlisted) && c.within(0); p = p.longer(out) {
		memory++
		n := 0
		for n < len(rest) && len(rest[n]) == memory+1 && !unlisted {
			n++
		}
		rest, unlisted = rest[n:], unlisted || p.total(endings).Cmp(big.NewInt(int64(n))) != 0
	}
	var m *int
	if !strict {
		m = &memory
	}
	if err := cmp.Or(agree("strictly_sofic", l.claim.StrictlySofic, strict), agree("memory", l.claim.Memory, m)); err != nil {
		return err
	}
	if l.claim.Forbidden == nil {
		return l.omitted("forbidden")
	}
	seen := map[string]bool{}
	for _, names := range listed.Words {
		w := c.word(names)
		if len(w) == 0 || seen[key(w)] || d.has(w) || !d.has(w[1:]) || !d.has(w[:len(w)-1]) || !slices.Contains(l.alphabet, names[0]) {
			return fmt.Errorf(`"forbidden" lists %.200q twice, or it is not a minimal forbidden word`, names)
		}
		seen[key(w)] = true
	}
	if len(rest) > 0 {
		return errors.New(`"forbidden" skips a shorter word, or is not in order of length`)
	}
	return agree("complete", listed.Complete, !unlisted)
}
