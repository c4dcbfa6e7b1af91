package orientation

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
)

// paperGain is the gain that the paper gives every unit.
const paperGain = 5

// Exact describes the exact dense network. Its zero value is tanh, with a gain from the margin.
type Exact struct {
	Activation graph.Activation // Linear means Tanh
	Gain       float32          // of the plane layer alone; 0 for twice what the margin requires
}

// Classifier returns the n-q-m-k network of a problem that knows its planes.
// It holds the paper's own numbers, on inputs that are not standardised:
//
//	s   = f(beta (W x + w0))
//	u_i = f(gain (d_i . s + 1/2 - q))
//	v_l = the sum of u_i over the c clusters of class l, + c - 1
//
// So v is +1 at the row's class and -1 elsewhere.
func (e Exact) Classifier(p *datasets.Problem) (*models.Classifier, error) {
	g := p.Geometry
	if g == nil || g.Normals.Rows == 0 {
		return nil, errors.New("the exact network needs a problem that knows its planes, such as cubes")
	}
	if g.Margin <= 0 && e.Gain == 0 {
		return nil, fmt.Errorf("a plane cuts the clusters of %s, so no gain is exact; use a smaller radius, or set --beta", p.Train.Source)
	}
	if err := models.CheckClasses(p.Train); err != nil {
		return nil, err
	}
	schema, err := datasets.Fit(p.Train, datasets.Raw)
	if err != nil {
		return nil, err
	}
	if e.Activation == graph.Linear {
		e.Activation = graph.Tanh
	}
	q, m, k := g.Normals.Rows, g.Centres.Rows, len(schema.Classes)
	if e.Gain == 0 {
		e.Gain = planeGain(e.Activation, q, g.Margin)
	}
	network, err := models.NewNetwork(models.Architecture{schema.Width(), q, m, k}, e.Activation, e.Gain)
	if err != nil {
		return nil, err
	}
	planes, clusters, classes := &network.Layers[0], &network.Layers[1], &network.Layers[2]
	copy(planes.Weight.Data, g.Normals.Data)
	copy(planes.Bias, g.Offsets)
	for l := range classes.Bias {
		classes.Bias[l] = -1
	}
	for i, class := range g.Class {
		g.Orientation(i, clusters.Weight.Row(i))
		clusters.Bias[i] = 0.5 - float32(q)
		classes.Weight.Row(int(class))[i] = 1
		classes.Bias[class]++
	}
	clusters.Gain = clusterGain(int(slices.Max(classes.Bias)) + 1)
	classes.Gain = paperGain
	return &models.Classifier{Schema: schema, Network: network}, nil
}

// planeGain is twice the gain above which a row at least margin from each of q
// planes has d . s within 1/2 of q.
func planeGain(f graph.Activation, q int, margin float64) float32 {
	if f == graph.HardTanh {
		return float32(2 / margin)
	}
	return float32(math.Log(float64(4*q-1)) / margin)
}

// clusterGain is the paper's gain or, if more, twice that which keeps the c
// silent units of a class from adding up to a firing one.
func clusterGain(c int) float32 {
	return float32(max(paperGain, 2*math.Log(float64(2*c-1))/3))
}
