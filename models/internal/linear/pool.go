// Package linear holds the linear algebra of the constructions: products on
// the vector kernels, ridge regression and max-margin planes.
package linear

import (
	"context"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/affine"
	"github.com/orient/orient/internal/kernels"
)

// Pool shares work among threads. Each piece of work has its own outputs, so
// their number never changes a result. Once Context is cancelled work is
// skipped, and whoever made the Pool must return the context's error.
type Pool struct {
	Context context.Context
	Threads int // 0 for all
}

// Stopped reports whether the work has been cancelled.
func (p Pool) Stopped() bool { return p.Context.Err() != nil }

// Blocks calls do for consecutive ranges of at most size that cover [0, n).
func (p Pool) Blocks(n, size int, do func(first, end int)) {
	var next atomic.Int64
	work := func() {
		for !p.Stopped() {
			first := int(next.Add(1)-1) * size
			if first >= n {
				return
			}
			do(first, min(first+size, n))
		}
	}
	threads := runtime.GOMAXPROCS(0)
	if p.Threads > 0 {
		threads = min(threads, p.Threads)
	}
	var group sync.WaitGroup
	for range min(threads, (n+size-1)/size) - 1 {
		group.Go(work)
	}
	work()
	group.Wait()
}

var fastest = kernels.Available()[0]

// Weights is a matrix laid out for the vector kernels.
type Weights struct {
	rows       int
	transposed []float32
}

// NewWeights returns a copy of w.
func NewWeights(w datasets.Matrix) Weights {
	return Weights{w.Rows, affine.Transpose(w.Data, w.Rows, w.Cols)}
}

// Products passes each row of x from first to end to use, with its dot product with every row of the weights.
func (w Weights) Products(x datasets.Matrix, first, end int, use func(row int, dots []float32)) {
	const tile = 16
	cols := kernels.Pad(w.rows)
	product := kernels.Product{C: kernels.Aligned(tile * cols), B: w.transposed, Depth: x.Cols, Cols: cols, ARow: x.Cols, ADepth: 1}
	for ; first < end; first += tile {
		product.A, product.Rows = x.Data[first*x.Cols:], min(tile, end-first)
		fastest.Multiply(&product)
		for i := range product.Rows {
			use(first+i, product.C[i*cols:][:w.rows])
		}
	}
}

// Products is [Weights.Products] for every row of x.
func (p Pool) Products(x, w datasets.Matrix, use func(row int, dots []float32)) {
	weights := NewWeights(w)
	p.Blocks(x.Rows, 512, func(first, end int) { weights.Products(x, first, end, use) })
}

// Dot returns a . b in float64, with the same bits on every processor.
func Dot(a, b []float32) float64 { return affine.Dot(a, b) }

// SquaredDistance returns |a - b|^2.
func SquaredDistance(a, b []float32) (sum float64) {
	b = b[:len(a)]
	for i, v := range a {
		d := float64(v) - float64(b[i])
		sum += d * d
	}
	return sum
}

// Mean returns the mean of some rows of x.
func Mean(x datasets.Matrix, rows []int32) []float32 {
	sum := make([]float64, x.Cols)
	for _, row := range rows {
		for j, v := range x.Row(int(row)) {
			sum[j] += float64(v)
		}
	}
	mean := make([]float32, x.Cols)
	for j, v := range sum {
		mean[j] = float32(v / float64(max(len(rows), 1)))
	}
	return mean
}

// Gather returns a copy of some rows of x.
func Gather(x datasets.Matrix, rows []int32) datasets.Matrix {
	picked := datasets.NewMatrix(len(rows), x.Cols)
	for i, row := range rows {
		copy(picked.Row(i), x.Row(int(row)))
	}
	return picked
}

// Range returns 0, 1, ..., n-1.
func Range(n int) []int32 {
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

// Sample returns rows itself if there are at most n, and otherwise n of them at random.
func Sample(rows []int32, n int, random *rand.Rand) []int32 {
	if len(rows) <= n {
		return rows
	}
	rows = slices.Clone(rows)
	for i := range n {
		j := i + random.IntN(len(rows)-i)
		rows[i], rows[j] = rows[j], rows[i]
	}
	return rows[:n]
}
