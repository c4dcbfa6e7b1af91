package sofic

import (
	"math"
	"math/big"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// mostRoots bounds the real roots and conjugate pairs whose subsets are tried as factors.
const mostRoots = 20

// leastFactor returns the factor of least degree that it can find of det(I - xA)
// that still holds A's spectral radius. Floating point only proposes factors, as
// the sets of eigenvalues whose sum is whole; each is accepted exactly.
func (p Polynomial) leastFactor(growth Growth) Polynomial {
	roots := p.eigenvalues()
	if len(roots) < 2 || len(roots) > mostRoots {
		return p
	}
	best, sum := p, 0.0
	for i := uint(1); i < 1<<len(roots); i++ { // in Gray code, so that each set differs from the last by one root
		set, flipped := i^i>>1, bits.TrailingZeros(i)
		part := real(roots[flipped])
		if imag(roots[flipped]) > 0 {
			part *= 2
		}
		if set>>flipped&1 == 0 {
			part = -part
		}
		if sum += part; math.Abs(sum-math.Round(sum)) > 1e-6 {
			continue
		}
		if factor := rounded(roots, set); len(factor) < len(best) {
			if rest, ok := p.divide(factor); ok && rest.lacks(growth) {
				best = factor
			}
		}
	}
	return best
}

// eigenvalues returns the reciprocals of p's roots, with one of each conjugate pair, or nil if there are too many.
func (p Polynomial) eigenvalues() []complex128 {
	n := len(p) - 1
	if n > 2*mostRoots {
		return nil
	}
	companion := mat.NewDense(n, n, nil)
	for i := range n {
		c, _ := p[i+1].Float64()
		if companion.Set(0, i, -c); i > 0 {
			companion.Set(i, i-1, 1)
		}
	}
	var eigen mat.Eigen
	if !eigen.Factorize(companion, mat.EigenNone) {
		return nil
	}
	return slices.DeleteFunc(eigen.Values(nil), func(r complex128) bool { return imag(r) < 0 })
}

// rounded is the product of 1 - rx over a set of roots and their conjugates, to the nearest integers.
func rounded(roots []complex128, set uint) Polynomial {
	product := []complex128{1}
	for i, root := range roots {
		if set>>i&1 == 0 {
			continue
		}
		for _, r := range slices.Compact([]complex128{root, cmplx.Conj(root)}) {
			product = append(product, 0)
			for k := len(product) - 1; k > 0; k-- {
				product[k] -= r * product[k-1]
			}
		}
	}
	p := make(Polynomial, len(product))
	for k, c := range product {
		p[k] = big.NewInt(int64(math.Round(real(c))))
	}
	return p.trimmed()
}

// lacks proves that no eigenvalue of det(I - xA) lies within the bounds: the
// characteristic polynomial is farther from zero than its slope could take it.
func (p Polynomial) lacks(growth Growth) bool {
	value, size, slope := new(big.Rat), new(big.Rat), new(big.Rat)
	for _, c := range p {
		term := new(big.Rat).SetInt(c)
		value.Add(value.Mul(value, growth.Low), term)
		slope.Add(slope.Mul(slope, growth.High), size)
		size.Add(size.Mul(size, growth.High), term.Abs(term))
	}
	return value.Abs(value).Cmp(slope.Mul(slope, new(big.Rat).Sub(growth.High, growth.Low))) > 0
}
