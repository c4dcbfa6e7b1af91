package autoencoder

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
)

func TestSurveyAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		d := drawRows(rt)
		r := Random{Architecture: models.Architecture{d.X.Cols, 9, 2, d.X.Cols}, Activation: graph.HardTanh, Gain: rapid.SampledFrom([]float32{0.5, 5}).Draw(rt, "gain")}
		m := must(r.Model(d))
		survey := must(m.Survey(t.Context(), backend, d, 0))
		for layer, got := range survey.Layers[:2] {
			y := must((&models.Network{Layers: m.Network.Layers[:layer+1]}).Apply(t.Context(), backend, must(m.Schema.Encode(d))))
			counts, gap := bruteCollisions(y, d)
			signs, saturated := map[[9]bool]bool{}, 0.0
			for row := range y.Rows {
				var pattern [9]bool
				for j, v := range y.Row(row) {
					if pattern[j] = v > 0; max(v, -v) > 0.9 {
						saturated++
					}
				}
				signs[pattern] = true
			}
			if got.Collisions != len(counts) || len(got.Colliding) != len(counts) || got.Gap != gap || got.Rows != y.Rows ||
				got.Quadrants != len(signs) || got.Saturation != saturated/float64(len(y.Data)) {
				rt.Fatalf("layer %d: got %+v, want %v, a gap of %g and %d quadrants", layer+1, got, counts, gap, len(signs))
			}
			for _, c := range got.Colliding {
				if c.Rows != counts[c.Clusters] {
					rt.Fatalf("layer %d: got %+v, want %v", layer+1, c, counts)
				}
			}
		}
	})
}

func bruteCollisions(y datasets.Matrix, d *datasets.Dataset) (counts map[[2]string]int, gap float64) {
	counts, gap = map[[2]string]int{}, math.Inf(1)
	rows := dense(y)
	for i, class := range d.Labels {
		nearest := map[int32]float64{}
		for j, label := range d.Labels {
			apart := between(rows.RawRowView(i), rows.RawRowView(j))
			if before, seen := nearest[label]; i != j && (!seen || apart < before) {
				nearest[label] = apart
			}
		}
		for other, apart := range nearest {
			if other == class {
				continue
			}
			if gap = min(gap, apart); apart <= nearest[class] {
				counts[[2]string{d.Classes[min(class, other)], d.Classes[max(class, other)]}]++
			}
		}
	}
	return counts, gap
}
