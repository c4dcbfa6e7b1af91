package compare

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/internal/clusters"
	"github.com/orient/orient/models/internal/linear"
)

const (
	fitRows = 1 << 15 // about the most rows that are clustered, or that an RBF network is fitted to
	rbfs    = 2048    // the most centres in an RBF network
)

// NearestCentroid gives a row the class of the nearest cluster centre. The
// clusters are those of a generated problem, or else sqrt(rows) found by k-means
// within the classes. It uses at most so many threads, or all for 0.
func NearestCentroid(threads int) Entry {
	return baseline("nearest centroid", threads, func(_ linear.Pool, _ linear.Labelled, found []clusters.Cluster, k int) (Fitted, classify, error) {
		centres := clusters.Centres(found)
		f := Fitted{Architecture: models.Architecture{centres.Cols, centres.Rows, k}, Weights: len(centres.Data), Operations: len(centres.Data)}
		return f, func(pool linear.Pool, x datasets.Matrix) []int32 {
			classes := clusters.Nearest(pool, x, centres)
			for row, cluster := range classes {
				classes[row] = found[cluster].Class
			}
			return classes
		}, nil
	})
}

// RBF is a radial basis function network: a Gaussian on each centre of
// [NearestCentroid], or on the 2,048 largest, as wide as the typical distance
// between neighbouring centres, and a ridge regression on them.
func RBF(threads int) Entry {
	return baseline("RBF", threads, func(pool linear.Pool, rows linear.Labelled, found []clusters.Cluster, k int) (Fitted, classify, error) {
		centres := clusters.Centres(clusters.Largest(found, rbfs))
		g := gaussians{centres, spacing(centres)}
		weights, bias, err := pool.Ridge(linear.Labelled{X: g.at(pool, rows.X), Labels: rows.Labels}, k, 1e-3)
		a := models.Architecture{centres.Cols, centres.Rows, k}
		f := Fitted{Architecture: a, Weights: a.Operations() + k + 1, Operations: a.Operations()}
		return f, func(pool linear.Pool, x datasets.Matrix) []int32 {
			classes := make([]int32, x.Rows)
			for chunk := range slices.Chunk(linear.Range(x.Rows), 4096) {
				pool.Products(g.at(pool, linear.Gather(x, chunk)), weights, func(i int, scores []float32) {
					for class := range scores {
						scores[class] += bias[class]
					}
					classes[chunk[i]] = int32(graph.ArgMax(scores))
				})
			}
			return classes
		}, err
	})
}

type classify func(linear.Pool, datasets.Matrix) []int32

// baseline is a classifier on cluster centres, with standardised inputs.
func baseline(name string, threads int, fit func(linear.Pool, linear.Labelled, []clusters.Cluster, int) (Fitted, classify, error)) Entry {
	return Entry{name, func(ctx context.Context, p *datasets.Problem, seed uint64) (Fitted, error) {
		schema, err := datasets.Fit(p.Train, datasets.Standard)
		if err != nil {
			return Fitted{}, err
		}
		x, err := schema.Encode(p.Train)
		if err != nil {
			return Fitted{}, err
		}
		pool, random := linear.Pool{Context: ctx, Threads: threads}, rand.New(rand.NewPCG(seed, 0x626173))
		rows := linear.Labelled{X: x, Labels: p.Train.Labels}.Thin(fitRows, random)
		var found []clusters.Cluster
		if p.Train.Clusters == nil {
			found = clusters.ByClass(pool, rows, int(math.Sqrt(float64(rows.X.Rows))), random)
		} else {
			for _, members := range (linear.Labelled{X: x, Labels: p.Train.Clusters}).ByClass() {
				found = append(found, clusters.Cluster{Class: p.Train.Labels[members[0]], Rows: members, Centre: linear.Mean(x, members)})
			}
		}
		f, predict, err := fit(pool, rows, found, len(schema.Classes))
		f.Rows, f.Accuracy = x.Rows, func(ctx context.Context, d *datasets.Dataset) (float64, error) {
			labels, err := schema.Labels(d)
			if err != nil {
				return 0, err
			}
			x, err := schema.Encode(d)
			if err != nil {
				return 0, err
			}
			return models.Accuracy(labels, predict(linear.Pool{Context: ctx, Threads: threads}, x)), ctx.Err()
		}
		return f, err
	}}
}

// gaussians is exp(-|x - c|^2 / (2 variance)) for each centre c.
type gaussians struct {
	centres  datasets.Matrix
	variance float64
}

func (g gaussians) at(pool linear.Pool, x datasets.Matrix) datasets.Matrix {
	values := datasets.NewMatrix(x.Rows, g.centres.Rows)
	pool.Blocks(x.Rows, 256, func(first, end int) {
		for row := first; row < end; row++ {
			for i := range g.centres.Rows {
				// Far rows get 0, since denormal numbers would slow the products that follow.
				if power := linear.SquaredDistance(x.Row(row), g.centres.Row(i)) / (2 * g.variance); power < 30 {
					values.Row(row)[i] = float32(math.Exp(-power))
				}
			}
		}
	})
	return values
}

// spacing returns the mean squared distance from a centre to the next.
func spacing(centres datasets.Matrix) (mean float64) {
	for i := range centres.Rows {
		least := math.MaxFloat32
		for j := range centres.Rows {
			if j != i {
				least = min(least, linear.SquaredDistance(centres.Row(i), centres.Row(j)))
			}
		}
		mean += least / float64(centres.Rows)
	}
	return max(mean, 1e-6)
}
