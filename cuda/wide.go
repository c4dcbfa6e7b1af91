package cuda

import (
	"math/bits"

	"github.com/orient/orient/cuda/internal/driver"
	"github.com/orient/orient/cuda/internal/kernels"
	"github.com/orient/orient/graph"
)

// wide is the regime for any network: each value is a matrix in the card's
// memory, and a batch goes through the plan `chunk` rows at a time.
type wide struct {
	*engine
	chunk     int
	values    []pointer
	sums      []wideSum
	scratch   pointer // the slices of a product, on their way to being added
	blas      *driver.BLAS
	workspace pointer
}

const (
	workspaceBytes = 32 << 20 // what NVIDIA recommends for Hopper
	forwardWords   = 1 << 25  // of values that are worth holding merely to score or predict faster
)

func newWide(e *engine) regime {
	w := &wide{engine: e, values: make([]pointer, len(e.plan.Widths))}
	e.layout = newLayout(e.plan.Params, func(cols int) int { return cols }, 64) // cuBLAS is fastest at 256 bytes
	w.chunk = max(e.job.Batch, min(forwardWords/w.rowWords(), 8192), 256)
	// Going by the card's size and not by what is free, a seed repeats whatever else is running.
	for 4*int64(w.chunk)*int64(w.rowWords()) > e.card.Memory/4 && w.shrink() {
	}
	for _, p := range e.plan.Params {
		if w.blas == nil && !e.options.NoCuBLAS && suitsBLAS(w.chunk, p.Rows, p.Cols) {
			// Without cuBLAS our own kernels serve.
			if w.blas, _ = driver.NewBLAS(e.card.version, e.stream, e.options.TF32); w.blas == nil {
				break
			}
			e.hold(w.blas.Close)
		}
	}
	return w
}

// needed returns the widths of the values that the job uses, and 0 for the rest.
func (w *wide) needed() []int {
	if w.job.Batch > 0 {
		return w.plan.Widths
	}
	widths := make([]int, len(w.plan.Widths))
	copy(widths, w.plan.Widths[:graph.Target+1])
	for _, s := range w.plan.Steps[:w.plan.Forward] {
		widths[s.Out] = w.plan.Widths[s.Out]
	}
	return widths
}

func (w *wide) rowWords() (words int) {
	for _, width := range w.needed() {
		words += width
	}
	return words
}

// shrink goes to the next lower power of two, which suits the products' shapes.
func (w *wide) shrink() bool {
	if w.chunk == 1 {
		return false
	}
	w.chunk = 1 << (bits.Len(uint(w.chunk-1)) - 1)
	return true
}

func (w *wide) reserve() (b budget) {
	for i, width := range w.needed() {
		b.add(&w.values[i], w.chunk*width)
	}
	scratch := 0
	for _, s := range w.plan.Steps {
		if s.Weight != graph.None {
			scratch = max(scratch, w.scratchWords(w.chunk, w.plan.Widths[s.Out], w.plan.Widths[s.In]))
		}
	}
	b.add(&w.scratch, scratch)
	if w.blas != nil {
		b.add(&w.workspace, workspaceBytes/4)
	}
	if w.job.Batch > 0 {
		w.planSums()
	}
	return b
}

func (w *wide) start() {
	if w.blas != nil {
		w.try(func() error { return w.blas.SetWorkspace(w.workspace, workspaceBytes) })
	}
}

func (w *wide) compareGrid(rows int) grid {
	return grid{blocks: min(ceilDiv(rows*kernels.Warp, kernels.Threads), 4*w.card.Processors)}
}

func (w *wide) warps() int { return w.compareGrid(w.chunk).blocks * kernels.Threads / kernels.Warp }

func (w *wide) differentiate(rows, total int) {
	for first := 0; first < rows; first += w.chunk {
		n := min(w.chunk, rows-first)
		w.gather(w.schedule, first, n)
		for _, s := range w.plan.Steps {
			if s.Kind != graph.Compare {
				w.apply(s, n)
			} else if s.Total {
				w.compare(s, n, total, w.running, 0, 0)
			} else {
				w.compare(s, n, total, 0, 0, 0)
			}
		}
		for _, s := range w.sums {
			w.sum(s, n, first > 0)
		}
	}
}

func (w *wide) score(rows int) {
	loss := w.plan.Steps[w.plan.Forward]
	loss.Out = graph.None
	for first := 0; first < rows; first += w.chunk {
		n := min(w.chunk, rows-first)
		w.gather(0, first, n)
		w.forward(n)
		w.compare(loss, n, 1, w.scores, w.labels, w.order.At(first))
	}
}

func (w *wide) predict(outputs, x []float32) {
	w.predictBy(w.chunk, outputs, x, w.values[graph.Input], w.values[w.plan.Output], w.forward)
}

func (w *wide) forward(rows int) {
	for _, s := range w.plan.Steps[:w.plan.Forward] {
		w.apply(s, rows)
	}
}

// value returns a value's matrix, or null for graph.None.
func (w *wide) value(v int) pointer {
	if v == graph.None {
		return 0
	}
	return w.values[v]
}

func (w *wide) gather(cursor pointer, first, rows int) {
	w.launch(kernels.Gather, w.cover(rows*(w.job.Model.Inputs+w.job.Model.Outputs)),
		append(w.feed(cursor, first, rows), w.values[graph.Input], w.values[graph.Target])...)
}

func (w *wide) compare(s graph.Step, rows, total int, tallies, labels, order pointer) {
	w.launch(kernels.Compare, w.compareGrid(rows), int(s.Loss), w.value(s.In), w.value(s.With), w.value(s.Out),
		rows, w.plan.Widths[s.In], 1/float32(total), tallies, labels, order)
}
