package cuda

import (
	"math/bits"

	"github.com/orient/orient/cuda/internal/kernels"
	"github.com/orient/orient/graph"
)

// place is where a Param lies among the weights and moments, and where the
// copies of its gradient lie in theirs. Each copy is a part of the sum, and the
// update adds them in order. All are counted in floats.
type place struct {
	graph.Param
	offset, pitch, size      int
	gradient, stride, copies int
}

// layout is a place for each Param, and the size of the weights with their padding.
type layout struct {
	places    []place
	size      int
	gradients int // the size of all the copies
}

// newLayout gives each Param the pitch that pitch returns for its columns, and a multiple of align floats.
func newLayout(params []graph.Param, pitch func(cols int) int, align int) (l layout) {
	for _, p := range params {
		size := roundUp(p.Rows*pitch(p.Cols), align)
		l.places = append(l.places, place{Param: p, offset: l.size, pitch: pitch(p.Cols), size: size})
		l.size += size
	}
	return l
}

// offsetOf returns where a Param starts, or graph.None for none.
func (l *layout) offsetOf(param int) int {
	if param == graph.None {
		return graph.None
	}
	return l.places[param].offset
}

// segments tells the update kernel to add at most limit copies of each gradient, and returns its blocks.
func (l *layout) segments(gradients pointer, limit int) (table []kernels.Segment, blocks int) {
	for _, p := range l.places {
		copies := min(p.copies, limit)
		s := kernels.Segment{
			FirstBlock: int64(blocks), Offset: int64(p.offset), Size: int64(p.size),
			Gradient: uint64(gradients.At(p.gradient)), Stride: int64(p.stride), Copies: int64(copies),
			Slices: int64(min(1<<bits.Len(uint(copies/8)), 16)), // about four copies each
		}
		table, blocks = append(table, s), blocks+int(s.Blocks())
	}
	return table, blocks
}

func atWeights(p place) int  { return p.offset }
func atGradient(p place) int { return p.gradient }

// store copies numbers that are laid out as a Model's weights to the card.
func (e *engine) store(base pointer, at func(place) int, flat []float32) {
	for _, p := range e.layout.places {
		matrix := flat[:p.Size()]
		if p.pitch != p.Cols {
			matrix = make([]float32, p.Rows*p.pitch)
			for row := range p.Rows {
				copy(matrix[row*p.pitch:], flat[row*p.Cols:][:p.Cols])
			}
		}
		upload(&e.queue, base.At(at(p)), matrix)
		flat = flat[p.Size():]
	}
}

// fetch is the reverse of store.
func (e *engine) fetch(flat []float32, base pointer, at func(place) int) {
	for _, p := range e.layout.places {
		if p.pitch == p.Cols {
			download(&e.queue, flat[:p.Size()], base.At(at(p)))
		} else {
			matrix := make([]float32, p.Rows*p.pitch)
			download(&e.queue, matrix, base.At(at(p)))
			for row := range p.Rows {
				copy(flat[row*p.Cols:][:p.Cols], matrix[row*p.pitch:])
			}
		}
		flat = flat[p.Size():]
	}
}
