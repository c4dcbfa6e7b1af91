package autoencoder

import (
	"errors"
	"fmt"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/orientation"
)

// collectionGain takes a cluster unit's input, about 1/2 or else under -1, to
// where tanh is within 1e-8 of 1 or -1, so that silent units add nothing to a centre.
const collectionGain = 20

// Exact describes the autoencoder that is written down from a problem's geometry.
// Its zero value is tanh, with a gain from the margin.
type Exact struct {
	Activation graph.Activation // Linear means Tanh
	Gain       float32          // of the planes
	// Architecture, unless nil, widens the hidden layers with units that are idle until trained.
	Architecture models.Architecture
	Seed         uint64
}

// Model returns the n-q-m-n network whose code is the side of each of q planes
// and whose output is the centre c_i of the row's cluster:
//
//	s   = f(beta (W x + w0))
//	u_i = f(20 (d_i . s + 1/2 - q))
//	x'  = c + the sum of (c_i - c) (u_i + 1) / 2
//
// A code that no cluster owns gives c, the mean of the centres.
func (e Exact) Model(p *datasets.Problem) (*Model, error) {
	if p.Geometry == nil || p.Geometry.Normals.Rows == 0 {
		return nil, fmt.Errorf("the exact autoencoder needs planes, and those of %s are unknown; use --init random", p.Train.Source)
	}
	// The classes play no part, so any two will do; p may have none.
	g, named := *p.Geometry, *p.Train
	g.Class, named.Labels, named.Classes = make([]int32, g.Centres.Rows), []int32{0, 1}, []string{"0", "1"}
	classifier, err := orientation.Exact{Activation: e.Activation, Gain: e.Gain}.Classifier(&datasets.Problem{Train: &named, Geometry: &g})
	if err != nil {
		return nil, err
	}
	classifier.Schema.Classes = p.Train.Classes
	return e.collect(classifier, g.Centres)
}

// collect replaces a classifier's class layer by one that returns the centres, which are in its inputs' units.
func (e Exact) collect(c *models.Classifier, centres datasets.Matrix) (*Model, error) {
	planes, clusters := c.Network.Layers[0], c.Network.Layers[1]
	if centres.Rows != len(clusters.Bias) {
		return nil, errors.New("the exact network does not have a unit for each cluster")
	}
	clusters.Gain = collectionGain
	output := models.Layer{Weight: datasets.NewMatrix(centres.Cols, centres.Rows), Bias: make([]float32, centres.Cols), Gain: 1}
	for j, mean := range means(centres) {
		// The halves (c_i - c) / 2 sum to zero but for their rounding, which the bias makes good.
		bias := mean
		for i := range centres.Rows {
			half := float32((float64(centres.Row(i)[j]) - mean) / 2)
			output.Weight.Row(j)[i], bias = half, bias+float64(half)
		}
		output.Bias[j] = float32(bias)
	}
	m := &Model{Schema: c.Schema, Network: &models.Network{Layers: []models.Layer{planes, clusters, output}}, CodeLayer: 1}
	if e.Architecture == nil {
		return m, m.Validate()
	}
	err := checkMirror(e.Architecture, centres.Cols)
	if err == nil {
		m.Network, err = m.Network.Widen(e.Architecture, e.Seed)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

func means(x datasets.Matrix) []float64 {
	mean := make([]float64, x.Cols)
	for row := range x.Rows {
		for j, v := range x.Row(row) {
			mean[j] += float64(v) / float64(x.Rows)
		}
	}
	return mean
}
