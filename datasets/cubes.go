package datasets

import (
	"context"
	"fmt"
	"math"
)

// Cubes is the nested-cube problem. Its centres are the sums of 2^l v_l over
// l < Levels, with each v_l in {-1,+1}^Dim, and the class is v_0 up to sign:
// 2^(Levels Dim) clusters in 2^(Dim-1) classes.
type Cubes struct {
	Dim, Levels   int
	Samples, Test int // rows per cluster
	Radius        float64
	Seed          uint64
	Rotate        uint64 // the seed of a random rotation of the whole problem; 0 for none
}

// NestedCubes returns the problem with its default rows, radius and seed.
func NestedCubes(dim, levels int) Cubes {
	c := Cubes{Dim: dim, Levels: levels, Samples: 100, Test: 50, Radius: 0.7, Seed: 1}
	if levels == 1 {
		c.Radius = 0.3
	}
	return c
}

// String returns the spec that [Open] takes.
func (c Cubes) String() string {
	spec := fmt.Sprintf("cubes:dim=%d,levels=%d,samples=%d,test=%d,radius=%g,seed=%d",
		c.Dim, c.Levels, c.Samples, c.Test, c.Radius, c.Seed)
	if c.Rotate != 0 {
		spec += fmt.Sprintf(",rotate=%d", c.Rotate)
	}
	return spec
}

// Generate draws the rows, cluster by cluster. The planes lie at the even
// integers, ordered by axis and then by ascending position, with unit normals.
func (c Cubes) Generate() (*Problem, error) { return c.generate(context.Background()) }

// maxLevels keeps every centre and plane a whole number in float32.
const maxLevels = 24

func (c Cubes) generate(ctx context.Context) (*Problem, error) {
	if c.Dim < 1 || c.Levels < 1 {
		return nil, fmt.Errorf("%s: dim and levels must be at least 1", c)
	}
	b := balls{c.String(), c.Samples, c.Test, c.Radius, c.Seed}
	n, r := float64(c.Dim), float64(c.Levels)
	if err := b.check(math.Exp2(n*r), math.Exp2(n-1), n, n*(math.Exp2(r)-1), "lower dim, levels, samples or test"); err != nil {
		return nil, err
	}
	if c.Levels > maxLevels {
		return nil, fmt.Errorf("%s: levels must be at most %d", c, maxLevels)
	}
	axes := c.axes()
	g := &Geometry{Radius: c.Radius, Margin: 1 - c.Radius}
	g.Normals, g.Offsets = c.planes(axes)
	g.Centres, g.Class = c.clusters(axes)
	p, err := b.problem(ctx, g, 1<<(c.Dim-1))
	if err == nil {
		p.Cubes = &c
	}
	return p, err
}

// axes returns the directions of the cubes' edges.
func (c Cubes) axes() [][]float64 {
	if c.Rotate != 0 {
		var r random
		r.start(c.Rotate, rotationStream, 0)
		return r.rotation(c.Dim)
	}
	axes := make([][]float64, c.Dim)
	for i := range axes {
		axes[i] = make([]float64, c.Dim)
		axes[i][i] = 1
	}
	return axes
}

func (c Cubes) planes(axes [][]float64) (normals Matrix, offsets []float32) {
	each := 1<<c.Levels - 1
	normals, offsets = NewMatrix(c.Dim*each, c.Dim), make([]float32, c.Dim*each)
	for plane := range offsets {
		for i, w := range axes[plane/each] {
			normals.Row(plane)[i] = float32(w)
		}
		offsets[plane] = float32(each - 1 - 2*(plane%each))
	}
	return normals, offsets
}

// clusters reads a cluster's number as Dim digits in base 2^Levels, the first
// axis lowest. Bit l of a digit is set where v_l is +1 on that axis.
func (c Cubes) clusters(axes [][]float64) (centres Matrix, classes []int32) {
	m, top := 1<<(c.Dim*c.Levels), 1<<c.Levels-1
	centres, classes = NewMatrix(m, c.Dim), make([]int32, m)
	centre := make([]float64, c.Dim)
	for cluster := range m {
		clear(centre)
		for a, axis := range axes {
			digit := cluster >> (a * c.Levels) & top
			classes[cluster] |= int32((digit^cluster)&1) << a >> 1
			along := float64(2*digit - top)
			for i, w := range axis {
				centre[i] += float64(along * w)
			}
		}
		for i, x := range centre {
			centres.Data[cluster*c.Dim+i] = float32(x)
		}
	}
	return centres, classes
}
