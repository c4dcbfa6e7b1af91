package verify

import (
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

func (p poly) equal(q poly) bool {
	return slices.EqualFunc(p, q, func(a, b *big.Int) bool { return a.Cmp(b) == 0 })
}
