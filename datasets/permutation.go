package datasets

import "math/bits"

// permutation is a pseudo-random order of the numbers below n that takes no memory.
// A Feistel network permutes the numbers of 2 half bits, and is applied again until its result is below n.
type permutation struct {
	n    int64
	half int
	key  uint64
}

func newPermutation(n int64, key uint64) permutation {
	return permutation{n: n, half: (bits.Len64(uint64(n-1)) + 1) / 2, key: mix(key)}
}

func (p permutation) at(i int64) int64 {
	const rounds = 4
	mask := uint64(1)<<p.half - 1
	for {
		left, right := uint64(i)>>p.half, uint64(i)&mask
		for round := range uint64(rounds) {
			left, right = right, left^mix(p.key+round<<32+right)&mask
		}
		i = int64(left<<p.half | right)
		if i < p.n {
			return i
		}
	}
}
