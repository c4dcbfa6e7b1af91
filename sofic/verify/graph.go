package verify

import (
	"slices"
	"strconv"
)

// label holds up to three tracks. A graph of one shift uses the first, and leaves the others 0.
type label [3]int

type arc struct {
	from, to int
	label    label
}

type graph struct {
	n    int
	arcs []arc
}

// names numbers vertices that are described by lists of integers.
type names struct {
	number map[string]int
	lists  [][]int
	size   int
}

func (t *names) of(list ...int) int {
	k := key(list)
	if _, ok := t.number[k]; !ok {
		if t.number == nil {
			t.number = map[string]int{}
		}
		t.number[k], t.lists = len(t.lists), append(t.lists, slices.Clone(list))
		t.size += len(list)
	}
	return t.number[k]
}

func (t *names) load() int { return max(len(t.lists), t.size/64) }

func key(list []int) string {
	var text []byte
	for _, v := range list {
		text = append(strconv.AppendInt(text, int64(v), 36), ' ')
	}
	return string(text)
}

func (g graph) leaving() [][]arc {
	out := make([][]arc, g.n)
	for _, a := range g.arcs {
		out[a.from] = append(out[a.from], a)
	}
	return out
}

func (g graph) change(f func(arc) arc) graph {
	h := graph{g.n, make([]arc, len(g.arcs))}
	for i, a := range g.arcs {
		h.arcs[i] = f(a)
	}
	return h
}

func (g graph) flip() graph { return g.change(func(a arc) arc { return arc{a.to, a.from, a.label} }) }

func (g graph) track(t int) graph {
	return g.change(func(a arc) arc { return arc{a.from, a.to, label{a.label[t]}} })
}

// only keeps some arcs, and the vertices that they touch.
func (g graph) only(keep func(arc) bool) graph {
	var h graph
	number := make([]int, g.n) // from 1
	for _, a := range g.arcs {
		if keep(a) {
			for _, v := range []int{a.from, a.to} {
				if number[v] == 0 {
					h.n++
					number[v] = h.n
				}
			}
			h.arcs = append(h.arcs, arc{number[a.from] - 1, number[a.to] - 1, a.label})
		}
	}
	return h
}

// spread marks everything reachable from v that is still marked 0.
func spread(out [][]arc, marks []int, v, mark int, finished *[]int) {
	if marks[v] != 0 {
		return
	}
	marks[v] = mark
	for _, a := range out[v] {
		spread(out, marks, a.to, mark, finished)
	}
	if finished != nil {
		*finished = append(*finished, v)
	}
}

// classes numbers the strongly connected components from 1, by Kosaraju's method. The last is a sink.
func (g graph) classes() (class []int, count int) {
	var finished []int
	seen, out, in := make([]int, g.n), g.leaving(), g.flip().leaving()
	for v := range g.n {
		spread(out, seen, v, 1, &finished)
	}
	class = make([]int, g.n)
	for _, v := range slices.Backward(finished) {
		if class[v] == 0 {
			count++
			spread(in, class, v, count, nil)
		}
	}
	return class, count
}

// cyclic keeps the arcs that lie on cycles.
func (g graph) cyclic() graph {
	class, _ := g.classes()
	return g.only(func(a arc) bool { return class[a.from] == class[a.to] })
}

// essential keeps the arcs that come from a cycle and lead to one.
func (g graph) essential() graph {
	class, _ := g.classes()
	past, future, out, in := make([]int, g.n), make([]int, g.n), g.leaving(), g.flip().leaving()
	for _, a := range g.arcs {
		if class[a.from] == class[a.to] {
			spread(out, past, a.from, 1, nil)
			spread(in, future, a.from, 1, nil)
		}
	}
	return g.only(func(a arc) bool { return past[a.from] == 1 && future[a.to] == 1 })
}
