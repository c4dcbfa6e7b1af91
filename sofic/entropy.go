package sofic

import (
	"context"
	"math"
	"math/big"
	"slices"
)

// Growth encloses the factor by which word counts grow, the exponential of the
// entropy, between exact bounds about 1e-13 apart. Both are 0 for an empty shift.
type Growth struct{ Low, High *big.Rat }

// Entropy is the topological entropy in natural logarithms, to 12 decimal
// places. It is minus infinity for an empty shift.
func (g Growth) Entropy() float64 {
	low, _ := g.Low.Float64()
	high, _ := g.High.Float64()
	return math.Round(math.Log((low+high)/2)*1e12) / 1e12
}

// Growth returns the shift's rate of growth.
func (x *Shift) Growth(ctx context.Context) (Growth, error) {
	growth, _, err := x.dominant(ctx)
	return growth, err
}

// GrowthPolynomial returns a monic polynomial whose largest real root is the
// exponential of the entropy. It has no repeated root and, unless the entropy is
// zero, no root of unity. Other needless factors are sought up to degree 20 at
// least, but it is not proved irreducible. An empty shift gives x.
func (x *Shift) GrowthPolynomial(ctx context.Context) (Polynomial, error) {
	growth, blocks, err := x.dominant(ctx)
	if err != nil {
		return nil, err
	}
	if growth.High.Cmp(big.NewRat(1, 1)) <= 0 {
		return Polynomial{new(big.Int).Neg(growth.High.Num()), big.NewInt(1)}, nil
	}
	p := one()
	for _, block := range blocks {
		factor, err := block.determinant(ctx, x.budget)
		if err != nil {
			return nil, err
		}
		p = p.times(factor)
		p, _ = p.divide(p.gcd(p.derivative()))
	}
	for n, last := 1, 6*len(p); n <= last; n++ { // 6 phi(n) > n for every n below 2e8
		if totient(n) < len(p) {
			cycle := append(append(one(), zeros(n-1)...), big.NewInt(-1))
			p, _ = p.divide(p.gcd(cycle))
		}
		if err := CheckTime(ctx); err != nil {
			return nil, err
		}
	}
	p = p.leastFactor(growth)
	slices.Reverse(p)
	return p, nil
}

func totient(n int) (count int) {
	for k := range n {
		if gcd(n, k) == 1 {
			count++
		}
	}
	return count
}

// dominant returns the growth and each component that may have it.
func (x *Shift) dominant(ctx context.Context) (Growth, []matrix, error) {
	core, err := x.core(ctx)
	if err != nil {
		return Growth{}, nil, err
	}
	best, blocks := Growth{new(big.Rat), new(big.Rat)}, core.blocks(once)
	highs := make([]*big.Rat, len(blocks))
	for i := range blocks {
		blocks[i] = blocks[i].amalgamated()
		growth, err := blocks[i].radius(ctx)
		if err != nil {
			return Growth{}, nil, err
		}
		highs[i] = growth.High
		best.Low = slices.MaxFunc([]*big.Rat{best.Low, growth.Low}, (*big.Rat).Cmp)
		best.High = slices.MaxFunc([]*big.Rat{best.High, growth.High}, (*big.Rat).Cmp)
	}
	var dominant []matrix
	for i, high := range highs {
		if high.Cmp(best.Low) >= 0 {
			dominant = append(dominant, blocks[i])
		}
	}
	return best, dominant, nil
}

// radius encloses the spectral radius of an irreducible non-negative matrix.
// For any positive v it lies between the least and greatest (Mv)_i / v_i, so
// floating point only chooses v, and the bounds are exact.
func (m matrix) radius(ctx context.Context) (Growth, error) {
	v, next := slices.Repeat([]float64{1}, len(m)), make([]float64, len(m))
	for {
		low, high, top := math.Inf(1), 0.0, 0.0
		for i, row := range m {
			sum := 0.0
			for _, e := range row {
				sum += float64(e.value) * v[e.column]
			}
			next[i] = sum + v[i] // M + I has no other eigenvalue of the same size
			low, high, top = min(low, sum/v[i]), max(high, sum/v[i]), max(top, next[i])
		}
		if high-low <= 1e-13*low {
			break
		}
		for i := range v {
			v[i] = max(next[i]/top, 1e-300)
		}
		if err := CheckTime(ctx); err != nil {
			return Growth{}, err
		}
	}
	ratios := make([]*big.Rat, len(m))
	for i, row := range m {
		sum, term := new(big.Rat), new(big.Rat)
		for _, e := range row {
			sum.Add(sum, term.Mul(term.SetFloat64(v[e.column]), big.NewRat(int64(e.value), 1)))
		}
		ratios[i] = sum.Quo(sum, term.SetFloat64(v[i]))
	}
	return Growth{slices.MinFunc(ratios, (*big.Rat).Cmp), slices.MaxFunc(ratios, (*big.Rat).Cmp)}, nil
}
