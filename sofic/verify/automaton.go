package verify

import (
	"maps"
	"math/big"
	"slices"
)

// dfa is the minimal automaton of a shift's words: state, then symbol, to state. It starts at 0.
type dfa []map[int]int

// automaton determinises the first track of g.
func (c *checker) automaton(g graph) dfa {
	g = c.reduced(g.track(0))
	var sets names
	all, out := make([]int, g.n), g.leaving()
	for v := range all {
		all[v] = v
	}
	sets.of(all...)
	var h graph
	for ; h.n < len(sets.lists) && c.within(max(sets.load(), len(h.arcs)/5)); h.n++ {
		targets := map[int][]int{}
		for _, v := range sets.lists[h.n] {
			for _, a := range out[v] {
				targets[a.label[0]] = append(targets[a.label[0]], a.to)
			}
		}
		for _, symbol := range slices.Sorted(maps.Keys(targets)) {
			slices.Sort(targets[symbol])
			h.arcs = append(h.arcs, arc{h.n, sets.of(slices.Compact(targets[symbol])...), label{symbol}})
		}
	}
	h = c.quotient(h)
	d := make(dfa, max(h.n, 1))
	for state := range d {
		d[state] = map[int]int{}
	}
	for _, a := range h.arcs {
		d[a.from][a.label[0]] = a.to
	}
	return d
}

func (d dfa) graph() graph {
	g := graph{n: len(d)}
	for from, row := range d {
		for _, symbol := range slices.Sorted(maps.Keys(row)) {
			g.arcs = append(g.arcs, arc{from, row[symbol], label{symbol}})
		}
	}
	return g
}

func (d dfa) empty() bool { return len(d[0]) == 0 }

// equal needs no search, since states are numbered by the first word that reaches them.
func (d dfa) equal(e dfa) bool { return slices.EqualFunc(d, e, maps.Equal) }

func (d dfa) read(state int, word []int) (end int, ok bool) {
	for _, symbol := range word {
		if state, ok = d[state][symbol]; !ok {
			return 0, false
		}
	}
	return state, true
}

func (d dfa) has(word []int) bool {
	_, ok := d.read(0, word)
	return ok
}

// repeat reads a word for ever from a state, and returns a state that recurs.
func (d dfa) repeat(state int, word []int) (end int, ok bool) {
	for range d {
		if end, ok = d.read(state, word); !ok || end == state {
			break
		}
		state = end
	}
	return end, ok
}

// eachWord visits the words of n symbols.
func (c *checker) eachWord(d dfa, n int, visit func(word []int)) {
	word := make([]int, n)
	var extend func(state, i int)
	extend = func(state, i int) {
		if i == n {
			visit(word)
		} else if c.within(0) {
			for symbol, next := range d[state] {
				word[i] = symbol
				extend(next, i+1)
			}
		}
	}
	extend(0, 0)
}

// paths counts paths by the vertex where they end.
type paths map[int]*big.Int

func (p paths) add(v int, count *big.Int) {
	if p[v] == nil {
		p[v] = new(big.Int)
	}
	p[v].Add(p[v], count)
}

func (p paths) longer(out [][]arc) paths {
	next := paths{}
	for v, count := range p {
		for _, a := range out[v] {
			next.add(a.to, count)
		}
	}
	return next
}

// total counts each path weight(end) times.
func (p paths) total(weight func(v int) int) *big.Int {
	sum := new(big.Int)
	for v, count := range p {
		sum.Add(sum, new(big.Int).Mul(count, big.NewInt(int64(weight(v)))))
	}
	return sum
}

// connecting counts the orbits that are not periodic, begin by repeating u and
// end by repeating v; nil is infinitely many. It counts those that repeat v from
// L cells after they leave u, which stops growing by L = len(d) or never does.
func (c *checker) connecting(d dfa, u, v []int) *big.Int {
	p, out := paths{}, d.graph().leaving()
	for i := range u {
		rotation := slices.Concat(u[i:], u[:i])
		state, _ := d.repeat(0, rotation)
		for symbol, next := range d[state] {
			if symbol != rotation[0] {
				p.add(next, big.NewInt(1))
			}
		}
	}
	tails := func(state int) (count int) {
		for i := range v {
			if _, ok := d.repeat(state, slices.Concat(v[i:], v[:i])); ok {
				count++
			}
		}
		return count
	}
	var early *big.Int
	for length := 0; length < 3*len(d) && c.within(0); length++ {
		if p = p.longer(out); length == len(d)-1 {
			early = p.total(tails)
		}
	}
	if early == nil || early.Cmp(p.total(tails)) != 0 {
		return nil
	}
	return early
}

// orbits lists the periodic orbits of least period n.
func (c *checker) orbits(d dfa, n int) (orbits [][]int) {
	c.eachWord(d, n, func(word []int) {
		for i := 1; i < n; i++ {
			if slices.Compare(slices.Concat(word[i:], word[:i]), word) <= 0 {
				return
			}
		}
		if _, ok := d.repeat(0, word); ok && c.within(len(orbits)) {
			orbits = append(orbits, slices.Clone(word))
		}
	})
	return orbits
}
