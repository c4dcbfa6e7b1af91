package orientation

import (
	"math"

	"github.com/orient/orient/models"
	"github.com/orient/orient/models/train"
)

// manyRows is where a table can spare rows for validation, and fill larger batches.
const manyRows = 2000

// FromSoft returns the options that train a soft construction on so many rows.
func FromSoft(n *models.Network, rows int) train.Options {
	o := train.FromRandom(n)
	o.Batch, o.Epochs, o.MinSteps = 32, 30, 1000
	if rows >= manyRows {
		o.Batch = 128
	}
	// However many steps there are, the decay alone would shrink a weight by the same factor.
	o.Decay = 150 / float32(max(o.MinSteps, o.Epochs*rows/o.Batch))
	for i, l := range n.Layers {
		rate := 0.06
		if i == len(n.Layers)-1 {
			rate = 0.18
		}
		o.LayerRates[i] = float32(rate/math.Sqrt(float64(l.Weight.Cols))) / l.Gain
	}
	return o
}

// SoftValidation returns the fraction of so many rows to hold out when training
// a soft construction. A small table gets none: the rows are worth more in
// training than the choice of epoch is.
func SoftValidation(rows int) float64 {
	if rows < manyRows {
		return 0
	}
	return 0.05
}
