package verify

import (
	"slices"
)

// quotient joins vertices that can match each other's arcs for ever. Vertex 0 stays vertex 0.
func (c *checker) quotient(g graph) graph {
	out, class, count := g.leaving(), make([]int, g.n), -1
	for c.within(g.n) {
		var signatures names
		next := make([]int, g.n)
		for v, arcs := range out {
			var moves [][]int
			for _, a := range arcs {
				moves = append(moves, []int{a.label[0], a.label[1], a.label[2], class[a.to]})
			}
			slices.SortFunc(moves, slices.Compare)
			next[v] = signatures.of(append(slices.Concat(slices.CompactFunc(moves, slices.Equal)...), class[v])...)
		}
		if class = next; len(signatures.lists) == count {
			seen, h := map[arc]bool{}, graph{n: count}
			for _, a := range g.arcs {
				if a = (arc{class[a.from], class[a.to], a.label}); !seen[a] {
					seen[a], h.arcs = true, append(h.arcs, a)
				}
			}
			return h
		}
		count = len(signatures.lists)
	}
	return graph{}
}

func (c *checker) reduced(g graph) graph { return c.quotient(c.quotient(g.essential().flip()).flip()) }

// slide relabels g by a rule that sees the labels of the last width arcs of a path, and may give several labels or none.
// Of all but the last it sees only the first track.
func (c *checker) slide(g graph, width int, rule func(window []int, last label) []label) graph {
	out, paths := g.leaving(), &names{} // a vertex, then the symbols that led to it
	for v := range g.n {
		paths.of(v)
	}
	var h graph
	for length := 1; length <= width; length++ {
		longer := &names{}
		if length == width {
			longer = paths
		}
		for from, path := range paths.lists {
			for _, a := range out[path[0]] {
				window := append(slices.Clone(path[1:]), a.label[0])
				if length < width {
					longer.of(append([]int{a.to}, window...)...)
					continue
				}
				to := paths.of(append([]int{a.to}, window[1:]...)...)
				for _, l := range rule(window, a.label) {
					h.arcs = append(h.arcs, arc{from, to, l})
				}
			}
			if !c.withinWindows(max(longer.load(), len(h.arcs)/2)) {
				return graph{}
			}
		}
		paths = longer
	}
	h.n = len(paths.lists)
	return h
}

// determines reports whether bi-infinite paths that agree on one track agree on another.
func (c *checker) determines(g graph, known, unknown int) bool {
	byLabel := map[int][]arc{}
	for _, a := range g.arcs {
		byLabel[a.label[known]] = append(byLabel[a.label[known]], a)
	}
	var product graph
	number := map[[2]int]int{}
	vertex := func(u, v int) int {
		if _, ok := number[[2]int{u, v}]; !ok {
			number[[2]int{u, v}] = len(number)
		}
		return number[[2]int{u, v}]
	}
	for _, a := range g.arcs {
		for _, b := range byLabel[a.label[known]] {
			product.arcs = append(product.arcs, arc{vertex(a.from, b.from), vertex(a.to, b.to), label{a.label[unknown], b.label[unknown]}})
		}
		if !c.within(len(product.arcs) / 5) {
			return false
		}
	}
	product.n = len(number)
	return !slices.ContainsFunc(product.essential().arcs, func(a arc) bool { return a.label[0] != a.label[1] })
}
