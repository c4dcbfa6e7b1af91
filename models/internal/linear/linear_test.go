package linear

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/orient/orient/datasets"
)

func sample(rows, cols, classes int) Labelled {
	random, l := rand.New(rand.NewPCG(1, uint64(rows))), Labelled{X: datasets.NewMatrix(rows, cols)}
	for row := range rows {
		l.Labels = append(l.Labels, int32(row%classes))
		for j := range cols {
			l.X.Row(row)[j] = float32(random.NormFloat64()) + float32((row+j)%classes)
		}
	}
	return l
}

func TestProductsAreDots(t *testing.T) {
	x, w := sample(1031, 7, 2).X, sample(19, 7, 2).X
	seen := make([]int, x.Rows)
	Pool{Context: t.Context()}.Products(x, w, func(row int, dots []float32) {
		seen[row] += len(dots)
		for i, dot := range dots {
			if want := Dot(x.Row(row), w.Row(i)); !(math.Abs(float64(dot)-want) < 1e-5) {
				t.Errorf("row %d by %d: %g, want %g", row, i, dot, want)
			}
		}
	})
	for row, n := range seen {
		if n != w.Rows {
			t.Errorf("row %d got %d products", row, n)
		}
	}
}

func TestRidgeHasNoGradient(t *testing.T) {
	const penalty = 3
	l := sample(700, 133, 3)
	w, b, err := Pool{Context: t.Context()}.Ridge(l, 3, penalty)
	if err != nil {
		t.Fatal(err)
	}
	for class := range w.Rows {
		gradient := make([]float64, w.Cols+1)
		for j, v := range w.Row(class) {
			gradient[j] = penalty * float64(v)
		}
		for row, label := range l.Labels {
			residual := Dot(w.Row(class), l.X.Row(row)) + float64(b[class])
			if int(label) == class {
				residual--
			}
			for j, v := range append(l.X.Row(row), 1) {
				gradient[j] += residual * float64(v)
			}
		}
		for j, g := range gradient {
			if !(math.Abs(g) < 1e-3) {
				t.Errorf("class %d, weight %d: gradient %g", class, j, g)
			}
		}
	}
}

// Only the nearest two rows are inside the margin, so the plane is their bisector, with w = 2c / (1 + 2c).
func TestMaxMarginInClosedForm(t *testing.T) {
	x := datasets.Matrix{Rows: 5, Cols: 2, Data: []float32{6, 1, 9, 7, 30, -4, 4, 1, 1, 2}}
	w := MaxMargin(x, []int32{0, 1, 2}, []int32{3, 4}, 10)
	for j, want := range []float64{20.0 / 21, 0, -5 * 20.0 / 21} {
		if !(math.Abs(w[j]-want) < 0.01) {
			t.Errorf("plane %v; number %d should be %g", w, j, want)
		}
	}
}
