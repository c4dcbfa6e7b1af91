package kernels

import "testing"

func TestPickedRowsHaveTheirTwins(t *testing.T) {
	for _, stride := range []int{16, 32, 144} {
		for _, picks := range [][]int32{nil, {8}, {3, 0, 8, 3, 5}} {
			twins(t, "dots and combine", func(k *Set, a *arena) {
				m := Matrix{a.normal(9*stride, 1), stride}
				k.Prefetch(m, picks)
				k.Dots(a.normal(len(picks), 1), m, picks, a.normal(stride, 1))
				k.Combine(a.normal(stride, 1), m, picks, a.normal(len(picks), 1))
			})
		}
	}
}
