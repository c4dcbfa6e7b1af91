package bounds

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// exactly runs piecewise-linear layers in rational numbers.
func exactly(layers []Layer, point []float64) (x []*big.Rat) {
	rational := func(v float64) *big.Rat { return new(big.Rat).SetFloat64(v) }
	for _, v := range point {
		x = append(x, rational(v))
	}
	for _, l := range layers {
		var y []*big.Rat
		for i, bias := range l.Bias {
			z := rational(float64(bias))
			for j, v := range x {
				z.Add(z, new(big.Rat).Mul(rational(float64(l.Weight[i*len(x)+j])), v))
			}
			z.Mul(z, rational(float64(l.Gain)))
			switch {
			case l.Activation == "relu" && z.Sign() < 0:
				z = rational(0)
			case l.Activation == "hardtanh" && new(big.Rat).Abs(z).Cmp(rational(1)) > 0:
				z = rational(float64(z.Sign()))
			}
			y = append(y, z)
		}
		x = y
	}
	return x
}

// With a radius of 0 nothing but outward rounding can keep the exact value inside.
func TestZonotopesHoldTheExactValues(t *testing.T) {
	random, tighter := rand.New(rand.NewPCG(3, 4)), 0
	above := func(x *big.Rat, bound float64) bool { return x.Cmp(new(big.Rat).SetFloat64(bound)) >= 0 }
	for trial := range 60 {
		layers := randomLayers(random, []string{"relu", "hardtanh"}[trial%2], 2, 4, 4, 2)
		depth := trial % 3
		branch := randomLayers(random, "linear", layers[depth].inputs(), 1)[0]
		zonotopes, err := NewZonotopes(layers, depth, branch)
		if err != nil {
			t.Fatal(err)
		}
		radius := []float64{0, 0x1p-6, 0.25, 1, 4}[trial%5]
		box := Box{[]float64{float64(float32(random.NormFloat64())), 0.375}, []float64{radius, radius}}
		scores, branched := zonotopes.Enclose(box)
		lead := scores[0].Minus(scores[1])
		least, most := lead.Range()
		level := (least + 3*most) / 4
		floor, _ := branched[0].Where(lead, level).Range()
		plain, _ := branched[0].Range()
		if floor > plain+1e-6 {
			tighter++
		}
		if radius == 0 && most-least > 1e-10 {
			t.Errorf("a point has the bounds %g and %g", least, most)
		}
		for i := range 25 { // a grid, with the corners
			x := []float64{box.Centre[0] + radius*float64(i/5-2)/2, box.Centre[1] + radius*float64(i%5-2)/2}
			y := exactly(layers, x)
			difference := new(big.Rat).Sub(y[0], y[1])
			other := exactly(append(slices.Clip(layers[:depth]), branch), x)[0]
			if !above(difference, least) || above(difference, math.Nextafter(most, math.Inf(1))) {
				t.Fatalf("trial %d: %s is outside [%g, %g]", trial, difference.FloatString(20), least, most)
			}
			if !above(other, plain) || above(difference, level) && !above(other, floor) {
				t.Fatalf("trial %d: %s is below %g or %g", trial, other.FloatString(20), plain, floor)
			}
		}
	}
	if tighter == 0 {
		t.Error("the shared symbols never improved a bound")
	}
}
