package datasets

import "slices"

// store collects rows in blocks, so that growing leaves no garbage and the peak is at most twice the result.
type store[T any] struct {
	width, first int // the cells of a row, and the rows of the first block
	blocks       [][]T
}

// add returns room for one more row.
func (s *store[T]) add() []T {
	n := len(s.blocks)
	if n == 0 || len(s.blocks[n-1])+s.width > cap(s.blocks[n-1]) {
		cells := 1 << min(8+n, 16) // a small table takes little room
		s.blocks, s.first = append(s.blocks, make([]T, 0, s.width*max(s.first, 1+cells/s.width))), 0
		n++
	}
	used := len(s.blocks[n-1])
	s.blocks[n-1] = s.blocks[n-1][:used+s.width]
	return s.blocks[n-1][used:]
}

func (s *store[T]) join() []T {
	if len(s.blocks) == 1 && cap(s.blocks[0]) < 2*len(s.blocks[0]) {
		return slices.Clip(s.blocks[0])
	}
	return slices.Concat(s.blocks...)
}
