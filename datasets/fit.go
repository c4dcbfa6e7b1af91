package datasets

import (
	"math"
	"slices"
)

// Scaling says how [Fit] shifts and scales the inputs.
type Scaling int

const (
	// Raw leaves values in the data's units.
	Raw Scaling = iota
	// Standard gives each column of numbers mean 0 and variance 1. One-hot inputs stay 0 or 1.
	Standard
	// Common centres every input and divides all by one number, so that their
	// mean variance is 1 and distances keep their proportions.
	Common
)

// Fit learns the preprocessing from the rows of d alone. A missing number
// becomes its column's mean and missing text its commonest category. Every
// category has an input, so all subsets of one table have the same width.
func Fit(d *Dataset, scaling Scaling) (*Schema, error) {
	summaries, err := d.Summarise()
	if err != nil {
		return nil, err
	}
	s := &Schema{Label: d.Label, Classes: d.Classes, Layout: d.Layout}
	var means, variances []float64
	for j, c := range d.Columns {
		sum := summaries[j]
		if len(c.Categories) == 0 {
			s.Columns = append(s.Columns, Column{Name: c.Name})
			s.Fill = append(s.Fill, float32(sum.Mean))
			means, variances = append(means, sum.Mean), append(variances, sum.Deviation*sum.Deviation)
			continue
		}
		fitted, commonest := Column{Name: c.Name}, slices.Index(sum.Counts, slices.Max(sum.Counts))
		for i, count := range sum.Counts {
			var fill float32
			if i == commonest {
				fill, count = 1, count+sum.Missing
			}
			fitted.Categories, s.Fill = append(fitted.Categories, c.Categories[i]), append(s.Fill, fill)
			share := 0.0
			if scaling == Common {
				share = float64(count) / float64(d.X.Rows)
			}
			means, variances = append(means, share), append(variances, share*(1-share))
		}
		s.Columns = append(s.Columns, fitted)
	}
	s.setScaling(scaling, means, variances)
	return s, s.Validate()
}

func (s *Schema) setScaling(scaling Scaling, means, variances []float64) {
	common := 0.0
	for _, v := range variances {
		common += v / float64(len(variances))
	}
	for i, mean := range means {
		variance := variances[i]
		switch scaling {
		case Raw:
			mean, variance = 0, 1
		case Common:
			variance = common
		}
		const smallestNormal = 0x1p-126
		scale := float32(math.Sqrt(variance))
		if scale < smallestNormal {
			scale = 1 // a constant
		}
		s.Shift, s.Scale = append(s.Shift, float32(mean)), append(s.Scale, scale)
	}
}
