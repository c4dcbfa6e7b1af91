package kernels

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestProgramKernelsAgreeWithTheirTwins(t *testing.T) {
	for _, lanes := range []int{16, 48, 64} {
		for f := range Floor + 1 {
			// The lines of dst, a and b: all long, with either operand broadcast, and folded.
			for _, lines := range [][3]int{{5, 5, 5}, {5, 1, 5}, {5, 5, 1}, {1, 1, 5}} {
				twins(t, fmt.Sprint("function ", f, lines), func(k *Set, a *arena) {
					dst, x, y := a.normal(lines[0]*lanes, 1), a.normal(lines[1]*lanes, 2), a.normal(lines[2]*lanes, 2)
					for i := 0; i < len(x) && (f == Log || f == Sqrt); i++ {
						x[i] *= x[i]
					}
					y[3] = x[3]
					k.Pointwise(f, dst, x, y, lanes)
				})
			}
		}
		twins(t, "spread", func(k *Set, a *arena) { k.Spread(a.normal(3*lanes, 1), a.normal(3, 1), lanes) })
	}
}

func TestDrawsAreTheSameBits(t *testing.T) {
	random, keys := rand.New(rand.NewPCG(1, 1)), make([]uint32, 48)
	for i := range keys {
		keys[i] = random.Uint32()
	}
	got, want := make([]float32, 9*len(keys)), make([]float32, 9*len(keys))
	plain.Draw(want, keys, math.MaxUint32-3)
	for _, k := range Available() {
		k.Draw(got, keys, math.MaxUint32-3)
		if !slices.Equal(got, want) {
			t.Errorf("%s draws other numbers", k.Name)
		}
	}
}

func TestFunctionsOverTheirWholeRange(t *testing.T) {
	infinity := float32(math.Inf(1))
	x := []float32{0, 1, -1, infinity, -infinity, float32(math.NaN()), math.MaxFloat32, 88.7, 88.8, -87, -200}
	for size := float32(1e-37); size < 1e38; size *= 1.07 {
		x = append(x, size, -size)
	}
	x = append(x, make([]float32, Pad(len(x))-len(x))...)
	y := make([]float32, len(x))
	for _, k := range Available() {
		for f, exact := range map[Function]func(float64) float64{
			Exp: math.Exp, Log: math.Log, Tanh: math.Tanh, Sqrt: math.Sqrt,
			Floor: math.Floor, Sin: math.Sin, Cos: math.Cos,
		} {
			k.Pointwise(f, y, x, x, Lanes)
			for i := range x {
				got, want := float64(y[i]), float64(float32(exact(float64(x[i]))))
				limit := max(1e-6*math.Abs(float64(y[i])), 1e-38)
				if (f == Sin || f == Cos) && math.Abs(float64(x[i])) > 1 {
					limit = 1e-6 + float64(indicator(math.Abs(float64(x[i])) > 1e5))*2
				}
				finite := !math.IsInf(got, 0) && math.Abs(got-want) <= limit
				if got != want && !finite && !(math.IsNaN(got) && math.IsNaN(want)) {
					t.Fatalf("%s: function %d of %g is %g, want %g", k.Name, f, x[i], got, want)
				}
			}
		}
	}
}

func TestMaxKeepsNaN(t *testing.T) {
	ones, nans := slices.Repeat([]float32{1}, Lanes), slices.Repeat([]float32{float32(math.NaN())}, Lanes)
	for _, k := range Available() {
		first, second := make([]float32, Lanes), make([]float32, Lanes)
		k.Pointwise(Max, first, ones, nans, Lanes)
		k.Pointwise(Max, second, nans, ones, Lanes)
		if !math.IsNaN(float64(first[0])) || !math.IsNaN(float64(second[0])) {
			t.Errorf("%s gives %g and %g", k.Name, first[0], second[0])
		}
	}
}
