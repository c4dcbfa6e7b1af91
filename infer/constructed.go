package infer

import (
	"math"

	"github.com/orient/orient/internal/lookup"
	"github.com/orient/orient/internal/modelfile"
	"github.com/orient/orient/internal/probability"
)

// constructed is planes and a table from code to class, with the memory for one row.
type constructed struct {
	lookup.Model
	groups *lookup.Groups
	finder *lookup.Finder
	z      [][]float64 // the values of each layer of planes
	sides  []float32   // of the first layer, where a second acts on them
	code   []uint64
	s      []float32 // tanh of the last layer's values
	scores []float32 // the greatest d . s among the candidates of each class
	scored bool      // whether s and scores are those of this row
}

func readConstructed(f *modelfile.File, d description) (func() classifier, error) {
	classes := len(d.Schema.Classes)
	model, err := lookup.Read(f, len(d.Margins), d.Schema.Width(), classes)
	if err != nil {
		return nil, err
	}
	groups := lookup.NewGroups(model.Table, d.Candidates)
	return func() classifier { return newConstructed(model, groups, classes) }, nil
}

func newConstructed(model lookup.Model, groups *lookup.Groups, classes int) *constructed {
	c := &constructed{
		Model:  model,
		groups: groups,
		finder: groups.NewFinder(),
		sides:  make([]float32, model.Planes[0].Units()),
		code:   make([]uint64, model.Table.Words()),
		s:      make([]float32, model.Planes[len(model.Planes)-1].Units()),
		scores: make([]float32, classes),
	}
	for _, planes := range model.Planes {
		c.z = append(c.z, make([]float64, planes.Units()))
	}
	return c
}

// class looks up the row's code. If no cluster has that code, the nearest cluster gives the class.
func (c *constructed) class(x []float32) (int, error) {
	c.Planes[0].At(c.z[0], x)
	if len(c.Planes) == 2 {
		lookup.Sides(c.sides, c.z[0])
		c.Planes[1].At(c.z[1], c.sides)
	}
	lookup.Pack(c.code, c.z[len(c.z)-1])
	c.scored = false
	cluster := int(c.Table.Find(c.code))
	if cluster < 0 {
		cluster = c.score()
	}
	return int(c.Classes[cluster]), nil
}

func (c *constructed) probabilities(p []float32) {
	if !c.scored {
		c.score()
	}
	probability.Softmax(p, c.scores)
}

// score compares the row with its candidates, and returns the first with the greatest d . s.
func (c *constructed) score() (nearest int) {
	for j, z := range c.z[len(c.z)-1] {
		c.s[j] = float32(math.Tanh(z))
	}
	greatest := float32(math.Inf(-1))
	for class := range c.scores {
		c.scores[class] = greatest
	}
	for _, group := range c.finder.Near(c.code) {
		for _, cluster := range c.groups.Members[group] {
			score, class := agreement(c.Table.Code(int(cluster)), c.s), c.Classes[cluster]
			c.scores[class] = max(c.scores[class], score)
			if score > greatest || score == greatest && int(cluster) < nearest {
				nearest, greatest = int(cluster), score
			}
		}
	}
	c.scored = true
	return nearest
}

// agreement returns d . s, where d is a code as +1 and -1. Each product is exact and
// they are added in order, so the sum has the bits that the vector kernels give to predict.
func agreement(code []uint64, s []float32) (sum float32) {
	for j, v := range s {
		negative := uint32(^code[j/64] >> (j % 64) & 1)
		sum += math.Float32frombits(math.Float32bits(v) ^ negative<<31)
	}
	return sum
}
