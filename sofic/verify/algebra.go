package verify

import (
	"maps"
	"math"
	"math/big"
	"slices"
)

// poly holds coefficients from the constant term up.
type poly []*big.Int

func (p poly) mul(q poly) poly {
	r := make(poly, len(p)+len(q)-1)
	for k := range r {
		r[k] = new(big.Int)
		for i := max(0, k-len(q)+1); i <= min(k, len(p)-1); i++ {
			r[k].Add(r[k], new(big.Int).Mul(p[i], q[k-i]))
		}
	}
	return r
}

// dividedBy reports whether the monic q divides p.
func (p poly) dividedBy(q poly) bool {
	rest := p.mul(poly{big.NewInt(1)})
	for ; len(rest) >= len(q); rest = rest[:len(rest)-1] {
		top, tail := new(big.Int).Set(rest[len(rest)-1]), rest[len(rest)-len(q):]
		for i, c := range q {
			tail[i].Sub(tail[i], new(big.Int).Mul(top, c))
		}
	}
	return !slices.ContainsFunc(rest, func(c *big.Int) bool { return c.Sign() != 0 })
}

func (p poly) signAt(x *big.Rat) int {
	value, scale := new(big.Int), big.NewInt(1)
	for _, c := range slices.Backward(p) {
		value.Add(value.Mul(value, x.Num()), new(big.Int).Mul(c, scale))
		scale.Mul(scale, x.Denom())
	}
	return value.Sign()
}

// powerSums returns s_1 to s_n, where p = exp(-sum of s_k x^k / k).
func (c *checker) powerSums(p poly, n int) []*big.Int {
	var sums []*big.Int
	for k := 1; k <= n; k++ {
		s := new(big.Int)
		if k < len(p) {
			s.Mul(p[k], big.NewInt(int64(-k)))
		}
		for i := 1; i < min(k, len(p)) && c.within(k); i++ {
			s.Sub(s, new(big.Int).Mul(p[i], sums[k-i-1]))
		}
		sums = append(sums, s)
	}
	return sums
}

// matrix is sparse: row, then column, to a non-zero entry.
type matrix []map[int]int

// matrices returns the adjacency matrix of each strongly connected component
// that has a cycle. An arc whose second track is 1 counts as -1.
func (g graph) matrices() []matrix {
	g = g.cyclic()
	class, count := g.classes()
	all, row := make([]matrix, count), make([]int, g.n)
	for v, k := range class {
		row[v], all[k-1] = len(all[k-1]), append(all[k-1], map[int]int{})
	}
	for _, a := range g.arcs {
		all[class[a.from]-1][row[a.from]][row[a.to]] += 1 - 2*a.label[1]
	}
	return all
}

// condensed has m's non-zero eigenvalues. If m = DE, where E holds m's distinct rows, it goes to ED, transposed.
func (c *checker) condensed(m matrix) matrix {
	for unchanged := 0; unchanged < 2 && c.within(len(m)); unchanged++ {
		var rows names
		class := make([]int, len(m))
		for i, row := range m {
			var entries []int
			for _, j := range slices.Sorted(maps.Keys(row)) {
				if row[j] != 0 {
					entries = append(entries, j, row[j])
				}
			}
			class[i] = rows.of(entries...)
		}
		next := make(matrix, len(rows.lists))
		for i := range next {
			next[i] = map[int]int{}
		}
		for i, entries := range rows.lists {
			for entry := range slices.Chunk(entries, 2) {
				next[class[entry[0]]][i] += entry[1]
			}
		}
		if len(next) < len(m) {
			unchanged = -1
		}
		m = next
	}
	return m
}

// determinant returns det(I - xM) by the recurrence of Faddeev and LeVerrier.
func (c *checker) determinant(m matrix) poly {
	m = c.condensed(m)
	n, p := len(m), poly{big.NewInt(1)}
	if !c.within(n * n / 2) {
		return p
	}
	b, next := make([]big.Int, n*n), make([]big.Int, n*n)
	var term big.Int
	for k := 1; k <= n && c.within(0); k++ {
		for i := range n {
			b[i*n+i].Add(&b[i*n+i], p[k-1])
		}
		trace := new(big.Int)
		for i, row := range m {
			target := next[i*n : (i+1)*n]
			for j := range target {
				target[j].SetInt64(0)
			}
			for l, value := range row {
				factor := big.NewInt(int64(value))
				for j := range target {
					target[j].Add(&target[j], term.Mul(factor, &b[l*n+j]))
				}
			}
			trace.Add(trace, &target[i])
		}
		p, b, next = append(p, trace.Quo(trace, big.NewInt(int64(-k)))), next, b
	}
	for p[len(p)-1].Sign() == 0 {
		p = p[:len(p)-1]
	}
	return p
}

// radius returns exact bounds on the spectral radius of an irreducible
// non-negative matrix: the extremes of (Mv)_i / v_i for a positive v.
func (c *checker) radius(m matrix) (low, high *big.Rat) {
	m = c.condensed(m)
	v := slices.Repeat([]float64{1}, len(m))
	for c.within(0) {
		w, least, most := slices.Clone(v), math.Inf(1), 0.0
		for i, row := range m {
			for j, value := range row {
				w[i] += float64(value) * v[j]
			}
			least, most = min(least, w[i]/v[i]), max(most, w[i]/v[i])
		}
		if most <= least*(1+2e-13) {
			break
		}
		top := slices.Max(w)
		for i := range v {
			v[i] = max(w[i]/top, 1e-300)
		}
	}
	for i, row := range m {
		ratio := new(big.Rat)
		for j, value := range row {
			ratio.Add(ratio, new(big.Rat).Mul(big.NewRat(int64(value), 1), new(big.Rat).SetFloat64(v[j])))
		}
		ratio.Quo(ratio, new(big.Rat).SetFloat64(v[i]))
		if low == nil || ratio.Cmp(low) < 0 {
			low = ratio
		}
		if high == nil || ratio.Cmp(high) > 0 {
			high = ratio
		}
	}
	return low, high
}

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

func (p poly) equal(q poly) bool {
	return slices.EqualFunc(p, q, func(a, b *big.Int) bool { return a.Cmp(b) == 0 })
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
