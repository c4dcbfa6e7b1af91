package orientation

import (
	"fmt"
	"math"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/internal/memory"
	"github.com/orient/orient/models/internal/linear"
)

func listed(p *datasets.Problem) bool { return p.Geometry.Centres.Rows > 0 }

// centres returns those of a problem's clusters. Of nested cubes too many to list it returns one innermost cube,
// which has a cluster in each region of the four-layer network.
func centres(p *datasets.Problem) (l linear.Labelled) {
	if listed(p) {
		return linear.Labelled{X: p.Geometry.Centres, Labels: p.Geometry.Class}
	}
	l.X, l.Labels = p.Cubes.Innermost()
	return l
}

// alternatingSums returns the second planes of the nested cubes. Along an axis
// a row is above the first j planes and below the rest, so the alternating sum
// of its sides is +1 for odd j and -1 for even: that axis's v_0.
func alternatingSums(axes, planes int) Planes {
	sums, each := Planes{datasets.NewMatrix(axes, planes), make([]float32, axes)}, planes/axes
	for j := range planes {
		sums.Normals.Row(j / each)[j] = float32(1 - 2*(j%each%2))
	}
	return sums
}

// threeLayers describes the three-layer network of nested cubes, and the way round it. Its sizes may overflow an int.
func threeLayers(p *datasets.Problem) (weights float64, name, remedy string) {
	n, q, k := p.Cubes.Dim, p.Geometry.Normals.Rows, 1<<(p.Cubes.Dim-1)
	m := math.Exp2(float64(n * p.Cubes.Levels))
	weights = float64(q*(n+1)+k) + m*float64(q+1+k)
	name = fmt.Sprintf("a %d-%d-%.0f-%d network, of %.3g weights,", n, q, m, k, weights)
	return weights, name, fmt.Sprintf("`layers` 4 needs only %d-%d-%d-%d-%d", n, q, n, 2*k, k)
}

// tooWide refuses three layers for nested cubes whose clusters are not listed.
func tooWide(p *datasets.Problem) error {
	weights, name, remedy := threeLayers(p)
	return fmt.Errorf("%s takes %s, and has too many clusters to list; %s", name, memory.Format(4*weights), remedy)
}

// CheckTrainable refuses, before anything is constructed, a three-layer network of nested cubes that is too
// large to train. Any other construction is checked as it is built.
func (e Exact) CheckTrainable(p *datasets.Problem) error {
	if p.Cubes == nil || e.Layers == 4 || e.Planes != nil || e.Method != Auto {
		return nil
	}
	// The network, its flat start and result, the engine's weights and moments, and a checkpoint of those.
	const copies = 12
	weights, name, remedy := threeLayers(p)
	return memory.Check(4*copies*weights, "training "+name, remedy)
}
