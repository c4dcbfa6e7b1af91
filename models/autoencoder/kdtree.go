package autoencoder

import (
	"cmp"
	"math"
	"slices"

	"github.com/orient/orient/datasets"
)

// kdTree finds the rows near a row, and counts its work so that a caller can
// stop. Unlike gonum's, its boxes know their cluster and their largest error,
// which is what lets a search pass over most of them.
type kdTree struct {
	x        datasets.Matrix
	clusters []int32
	errors   []float64 // may be nil
	root     *box
	work     int64 // coordinates compared
}

// box holds some rows, and is either a leaf or two smaller boxes.
type box struct {
	rows        []int32
	low, high   []float32
	cluster     int32 // of all the rows, or mixed
	maxError    float64
	left, right *box
}

const (
	mixed    = -1
	leafRows = 48
	// overhead is the cost of a distance beyond its coordinates, in coordinates.
	overhead = 8
)

func newKDTree(x datasets.Matrix, clusters []int32, errors []float64) *kdTree {
	t := &kdTree{x: x, clusters: clusters, errors: errors}
	t.root = t.enclose(indices(x.Rows))
	return t
}

func (t *kdTree) enclose(rows []int32) *box {
	first := t.x.Row(int(rows[0]))
	b := &box{rows: rows, low: slices.Clone(first), high: slices.Clone(first), cluster: t.clusters[rows[0]]}
	for _, row := range rows {
		for j, v := range t.x.Row(int(row)) {
			b.low[j], b.high[j] = min(b.low[j], v), max(b.high[j], v)
		}
		if t.clusters[row] != b.cluster {
			b.cluster = mixed
		}
		if t.errors != nil {
			b.maxError = max(b.maxError, t.errors[row])
		}
	}
	if len(rows) <= leafRows {
		return b
	}
	widest := 0
	for j := range b.low {
		if b.high[j]-b.low[j] > b.high[widest]-b.low[widest] {
			widest = j
		}
	}
	along := func(row int32) float32 { return t.x.Data[int(row)*t.x.Cols+widest] }
	slices.SortFunc(rows, func(i, j int32) int { return cmp.Compare(along(i), along(j)) })
	// The widest gap near the median tends to fall between clusters, and keeps the depth logarithmic.
	cut := len(rows) / 2
	for i := len(rows) / 4; i <= len(rows)*3/4; i++ {
		if along(rows[i])-along(rows[i-1]) > along(rows[cut])-along(rows[cut-1]) {
			cut = i
		}
	}
	b.left, b.right = t.enclose(rows[:cut]), t.enclose(rows[cut:])
	return b
}

// side says whether a search is among the rows of a row's own cluster or of the others.
type side bool

const own, foreign side = true, false

// search visits a side's rows with their distances from row, nearer boxes first.
// It enters only the boxes that wanted accepts, given a distance that none of their rows is under.
func (t *kdTree) search(row int32, among side, wanted func(b *box, least float64) bool, visit func(other int32, distance float64)) {
	x, cluster := t.x.Row(int(row)), t.clusters[row]
	cost, nearest := int64(len(x)+overhead), make([]float32, len(x))
	// A box's nearest point goes through the same arithmetic as a row, so even rounded it is no farther.
	least := func(b *box) float64 {
		if b.cluster != mixed && side(b.cluster == cluster) != among {
			return -1
		}
		t.work += 2 * cost
		low, high := b.low[:len(x)], b.high[:len(x)]
		for j, v := range x {
			nearest[j] = min(max(v, low[j]), high[j])
		}
		return math.Sqrt(squaredDistance(x, nearest))
	}
	var enter func(b *box, distance float64)
	enter = func(b *box, distance float64) {
		switch {
		case distance < 0 || !wanted(b, distance):
		case b.left == nil:
			t.work += int64(len(b.rows))
			for _, other := range b.rows {
				if other != row && side(t.clusters[other] == cluster) == among {
					t.work += cost
					visit(other, math.Sqrt(squaredDistance(x, t.x.Row(int(other)))))
				}
			}
		default:
			near, far, toNear, toFar := b.left, b.right, least(b.left), least(b.right)
			if toFar < toNear {
				near, far, toNear, toFar = far, near, toFar, toNear
			}
			enter(near, toNear)
			enter(far, toFar)
		}
	}
	enter(t.root, least(t.root))
}

// squaredDistance keeps four sums, which the processor adds at once.
func squaredDistance(x, y []float32) float64 {
	var s0, s1, s2, s3 float64
	square := func(a, b float32) float64 { d := float64(a) - float64(b); return d * d }
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		s0, s1, s2, s3 = s0+square(x[0], y[0]), s1+square(x[1], y[1]), s2+square(x[2], y[2]), s3+square(x[3], y[3])
	}
	for j, v := range x {
		s0 += square(v, y[j])
	}
	return s0 + s1 + s2 + s3
}

func indices(n int) []int32 {
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

// pick returns a copy of some rows of x.
func pick(x datasets.Matrix, rows []int32) datasets.Matrix {
	picked := datasets.NewMatrix(len(rows), x.Cols)
	for i, row := range rows {
		copy(picked.Row(i), x.Row(int(row)))
	}
	return picked
}
