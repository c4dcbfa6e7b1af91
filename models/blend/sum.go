package blend

import (
	"errors"
	"slices"

	"github.com/orient/orient/models"
)

// sum returns one network whose outputs are those of several, each times its share, added up. Their first layers are
// stacked, the middle ones lie along a diagonal, and the last stand side by side. A network with no share is left out.
func sum(networks []*models.Network, shares []float64) (*models.Network, error) {
	first := networks[0]
	a, last := first.Architecture(), len(first.Layers)-1
	clear(a[1 : last+1])
	for member, n := range networks {
		if !slices.EqualFunc(n.Layers, first.Layers, actAlike) {
			return nil, errors.New("the members of a blend differ in depth, activation or gain; " +
				"trees are three layers of tanh")
		}
		for i, l := range n.Layers[:last] {
			if shares[member] != 0 {
				a[i+1] += l.Weight.Rows
			}
		}
	}
	merged, err := models.NewNetwork(a, first.Layers[0].Activation, first.Layers[0].Gain)
	if err != nil {
		return nil, err
	}
	placed := make([]int, last+2) // units of each layer, from the inputs to the classes, which all members share
	for member, n := range networks {
		if shares[member] == 0 {
			continue
		}
		for i, l := range n.Layers {
			factor := float32(1)
			if i == last {
				factor = float32(shares[member])
			}
			addLayer(merged.Layers[i], l, placed[i+1], placed[i], factor)
		}
		for i, l := range n.Layers[:last] {
			placed[i+1] += l.Weight.Rows
		}
	}
	return merged, nil
}

func actAlike(a, b models.Layer) bool { return a.Activation == b.Activation && a.Gain == b.Gain }

// addLayer adds a multiple of a layer to the block of a larger one that begins at a unit and an input.
func addLayer(to, l models.Layer, firstUnit, firstInput int, factor float32) {
	for unit, bias := range l.Bias {
		to.Bias[firstUnit+unit] += factor * bias
		for input, w := range l.Weight.Row(unit) {
			to.Weight.Row(firstUnit + unit)[firstInput+input] += factor * w
		}
	}
}
