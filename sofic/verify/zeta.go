package verify

import "slices"

// isZeta reports whether top/bottom is the zeta function of a right-resolving
// graph: the alternating product of the determinants of its exterior powers.
func (c *checker) isZeta(g graph, top, bottom poly) bool {
	byLabel, sets := map[int][]arc{}, &names{}
	for _, a := range g.arcs {
		byLabel[a.label[0]] = append(byLabel[a.label[0]], a)
	}
	for v := range g.n {
		sets.of(v)
	}
	var unmatched [2][]poly // factors of the denominator and of the numerator
	for side := 0; len(g.arcs) > 0 && c.within(0); side = 1 - side {
		for _, m := range g.matrices() {
			p := c.determinant(m)
			if i := slices.IndexFunc(unmatched[1-side], p.equal); i >= 0 {
				unmatched[1-side] = slices.Delete(unmatched[1-side], i, i+1)
			} else {
				unmatched[side] = append(unmatched[side], p)
			}
		}
		g, sets = c.exterior(g, sets, byLabel)
	}
	sides := []poly{top, bottom}
	for side, factors := range unmatched {
		for i := 0; i < len(factors) && c.within(0); i++ {
			sides[side] = sides[side].mul(factors[i])
		}
	}
	return sides[0].equal(sides[1])
}

// exterior puts one more, lesser vertex before each set on a cycle. An arc's second track is its parity.
func (c *checker) exterior(g graph, sets *names, byLabel map[int][]arc) (graph, *names) {
	class, _ := g.classes()
	h, larger := graph{}, &names{}
	for _, a := range g.arcs {
		if class[a.from] != class[a.to] {
			continue
		}
		from, to := sets.lists[a.from], sets.lists[a.to]
		for _, b := range byLabel[a.label[0]] {
			if b.from < from[0] && !slices.Contains(to, b.to) {
				image := append([]int{b.to}, to...)
				slices.Sort(image)
				parity := (a.label[1] + slices.Index(image, b.to)) % 2
				h.arcs = append(h.arcs, arc{larger.of(append([]int{b.from}, from...)...), larger.of(image...), label{a.label[0], parity}})
			}
		}
		if !c.within(max(larger.load(), len(h.arcs)/5)) {
			return graph{}, larger
		}
	}
	h.n = len(larger.lists)
	return h, larger
}
