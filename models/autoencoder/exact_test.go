package autoencoder

import (
	"testing"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/internal/linear"
)

func TestExactReturnsEachClustersCentre(t *testing.T) {
	for _, c := range []struct {
		spec, label, architecture string
		exact                     Exact
		invertible                bool
	}{
		{"cubes:dim=4,levels=1", "", "4-4-16-4", Exact{}, true},
		{"cubes:dim=4,levels=1", "none", "4-6-20-4", Exact{Architecture: models.Architecture{4, 6, 20, 4}}, true},
		{"cubes:dim=4,levels=2,samples=4,radius=0.4,rotate=3", "", "4-12-256-4", Exact{}, true},
		{"cubes:dim=2,levels=3,samples=10,radius=0.4", "", "2-14-64-2", Exact{Activation: graph.HardTanh}, true},
		// Rows of neighbouring balls are 0.6 apart and 0.7 from their centres.
		{"cubes:dim=2,levels=2", "", "2-6-16-2", Exact{}, false},
	} {
		p := must(datasets.Open(t.Context(), c.spec, datasets.Options{Label: c.label}))
		m := must(c.exact.Model(t.Context(), p))
		if got := m.Network.Architecture().String(); got != c.architecture || m.CodeLayer != 1 {
			t.Errorf("%s: got %s with the code at layer %d", c.spec, got, m.CodeLayer)
		}
		rows := must(m.Decode(t.Context(), backend, must(m.Encode(t.Context(), backend, p.Test))))
		for row, cluster := range p.Test.Clusters {
			if centre := p.Geometry.Centres.Row(int(cluster)); distance(rows.Row(row), centre) > 1e-3 {
				t.Fatalf("%s: got %v, want %v", c.spec, rows.Row(row), centre)
			}
		}
		if got := must(m.Certify(t.Context(), p.Train, 0)); got.Invertible != c.invertible {
			t.Errorf("%s: got %+v with %+v", c.spec, got, got.Worst)
		}
	}
}

func TestExactOnFoundPlanesReturnsTheMeanOfEachCode(t *testing.T) {
	balls := open("sparse:clusters=12,dim=6,samples=8,radius=0.1")
	for _, p := range []*datasets.Problem{balls, {Train: iris()}, {Train: table(balls.Train.X, nil)}} {
		m := must(Exact{}.Model(t.Context(), p))
		codes, sharing := must(m.Encode(t.Context(), backend, p.Train)), map[string][]int32{}
		for row := range codes.Rows {
			sharing[quadrant(codes.Row(row))] = append(sharing[quadrant(codes.Row(row))], int32(row))
		}
		mirrored := must(m.Decode(t.Context(), backend, codes))
		for _, rows := range sharing {
			want := means(linear.Gather(p.Train.X, rows))
			for _, row := range rows {
				if got := widen(mirrored.Row(int(row))); len(sharing) < 3 || between(got, want) > 1e-3 {
					t.Fatalf("%s, with %d codes: got %v, want %v", p.Train.Source, len(sharing), got, want)
				}
			}
		}
		if p == balls && !must(m.Certify(t.Context(), p.Train, 0)).Invertible {
			t.Error("balls far apart are not certified")
		}
	}
}
