package autoencoder

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/models/internal/linear"
)

// KMeans puts each row of d in one of at most k groups, by k-means on the scaled
// rows themselves. It is what a Hierarchy with k leaves is compared with.
func KMeans(ctx context.Context, d *datasets.Dataset, k int, standardise bool, seed uint64) ([]int32, error) {
	if k < 1 {
		return nil, fmt.Errorf("k-means needs at least 1 group, not %d", k)
	}
	schema, err := fit(d, standardise)
	if err != nil {
		return nil, err
	}
	x, err := schema.Encode(d)
	if err != nil {
		return nil, err
	}
	centres, err := kMeans(ctx, x, k, seed)
	groups := make([]int32, x.Rows)
	for row := 0; row < x.Rows && err == nil; row++ {
		groups[row], _ = nearestCentre(centres, x.Row(row))
		err = ctx.Err()
	}
	return groups, err
}

// Purity is the fraction of rows that have the commonest label of their group.
func Purity(groups, labels []int32) float64 {
	counts, commonest, pure := map[[2]int32]int{}, map[int32]int{}, 0
	for row, g := range groups {
		key := [2]int32{g, labels[row]}
		if counts[key]++; counts[key] > commonest[g] {
			commonest[g]++
			pure++
		}
	}
	return float64(pure) / float64(max(len(groups), 1))
}

// kMeans returns the best centres of ten runs, fewer if they are long, on a
// sample if the rows are many. There are under k only if the distinct rows are.
func kMeans(ctx context.Context, x datasets.Matrix, k int, seed uint64) (best datasets.Matrix, _ error) {
	const runs, rounds, budget = 10, 100, 1 << 33
	random := rand.New(rand.NewPCG(seed, 0x6b6d))
	k = min(k, x.Rows)
	if most := max(20_000, 50*k); x.Rows > most {
		rows := linear.Range(x.Rows)
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		x = linear.Gather(x, rows[:most])
	}
	least, work := math.Inf(1), 0.0
	for run := 0; run < runs && work < budget; run++ {
		centres, scatter := spread(ctx, x, k, random), math.Inf(1)
		for round := 0; round < rounds && ctx.Err() == nil; round++ {
			before := scatter
			work += float64(len(x.Data)) * float64(k)
			if scatter = recentre(centres, x); scatter >= before*(1-1e-6) {
				break
			}
		}
		if scatter < least {
			best, least = centres, scatter
		}
	}
	return best, ctx.Err()
}

// spread is greedy k-means++: each centre is the best of a few rows drawn by their squared distance from the others.
func spread(ctx context.Context, x datasets.Matrix, k int, random *rand.Rand) datasets.Matrix {
	nearer := func(dst, squares []float64, centre int) float64 {
		for row := range dst {
			dst[row] = min(squares[row], linear.SquaredDistance(x.Row(row), x.Row(centre)))
		}
		return floats.Sum(dst)
	}
	squares, trial := slices.Repeat([]float64{math.Inf(1)}, x.Rows), make([]float64, x.Rows)
	cumulative, chosen := make([]float64, x.Rows), []int32{random.Int32N(int32(x.Rows))}
	for len(chosen) < k && nearer(squares, squares, int(chosen[len(chosen)-1])) > 0 && ctx.Err() == nil {
		floats.CumSum(cumulative, squares)
		best, least := 0, math.Inf(1)
		for range 2 + int(math.Log(float64(k))) {
			at := random.Float64() * cumulative[x.Rows-1]
			row := sort.Search(x.Rows-1, func(i int) bool { return cumulative[i] > at })
			if sum := nearer(trial, squares, row); sum < least {
				best, least = row, sum
			}
		}
		chosen = append(chosen, int32(best))
	}
	return linear.Gather(x, chosen)
}

// recentre moves each centre to the mean of its rows, and returns the sum of their squared distances before.
func recentre(centres, x datasets.Matrix) (scatter float64) {
	sums, counts := make([]float64, len(centres.Data)), make([]float64, centres.Rows)
	for row := range x.Rows {
		c, square := nearestCentre(centres, x.Row(row))
		scatter += square
		counts[c]++
		for j, v := range x.Row(row) {
			sums[int(c)*x.Cols+j] += float64(v)
		}
	}
	for i, sum := range sums {
		if count := counts[i/x.Cols]; count > 0 {
			centres.Data[i] = float32(sum / count)
		}
	}
	return scatter
}

func nearestCentre(centres datasets.Matrix, x []float32) (nearest int32, square float64) {
	square = math.Inf(1)
	for c := range centres.Rows {
		if s := linear.SquaredDistance(x, centres.Row(c)); s < square {
			nearest, square = int32(c), s
		}
	}
	return nearest, square
}
