package blend

import (
	"context"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
)

// This file writes boosted trees as a network. A tree's cut is a plane across one input, and its leaf is a cluster:
// the rows on given sides of a few planes. Trained networks are slow to find such sharp edges, which tables often have.

const (
	mostRows = 1 << 17 // that are boosted on
	bins     = 127     // of an input; values that get their own can double this, and a byte must still count them
)

// boxNetwork returns the network of a member's trees, for the rows of d as a schema encodes them.
func (m Member) boxNetwork(
	ctx context.Context, schema *datasets.Schema, d *datasets.Dataset, classWeights []float32, seed uint64,
) (*models.Network, error) {
	if d.X.Rows > mostRows {
		_, sample := d.Split(mostRows/float64(d.X.Rows), seed)
		d = d.Subset(sample)
	}
	x, err := schema.Encode(d)
	if err != nil {
		return nil, err
	}
	b := &booster{labels: d.Labels, weights: classWeights, random: rand.New(rand.NewPCG(seed, 0))}
	for input := 0; input < x.Cols && ctx.Err() == nil; input++ {
		b.inputs = append(b.inputs, bin(x, input))
	}
	boxes, err := b.boost(ctx, m.Trees, m.Leaves)
	if err != nil {
		return nil, err
	}
	return networkOf(boxes, b.inputs)
}

// binned is one input, with its values sorted into bins of about equal size. Edge i lies between bins i and i + 1.
type binned struct {
	bins    []uint8 // of each row
	edges   []float32
	medians []float32 // of each bin
}

// bin sorts an input into bins. Equal values share one, and a value that many rows have gets its own.
func bin(x datasets.Matrix, input int) binned {
	sorted := make([]float32, x.Rows)
	for row := range sorted {
		sorted[row] = x.Data[row*x.Cols+input]
	}
	slices.Sort(sorted)
	// after returns the end of the values that equal the one at i.
	after := func(i int) int {
		return i + sort.Search(len(sorted)-i, func(n int) bool { return sorted[i+n] > sorted[i] })
	}
	var b binned
	full := (x.Rows + bins - 1) / bins
	for first, end := 0, 0; end < x.Rows; {
		end = after(end)
		if end < x.Rows && end-first < full && after(end)-end < full {
			continue
		}
		b.medians = append(b.medians, sorted[(first+end)/2])
		if end < x.Rows {
			b.edges = append(b.edges, sorted[end-1]/2+sorted[end]/2)
		}
		first = end
	}
	b.bins = make([]uint8, x.Rows)
	for row := range b.bins {
		at, _ := slices.BinarySearch(b.edges, x.Data[row*x.Cols+input])
		b.bins[row] = uint8(at)
	}
	return b
}

// slope returns that of the plane at an edge. It has all but saturated at the nearer median of the two bins.
func (b binned) slope(edge int) float32 {
	const saturated = 3   // tanh 3 is 0.995
	const steepest = 1000 // beyond which float32's rounding of the input would show
	nearer := min(b.edges[edge]-b.medians[edge], b.medians[edge+1]-b.edges[edge])
	return min(saturated/nearer, steepest)
}

// networkOf returns a network of planes, boxes and classes. The first box has no sides, and becomes the classes' bias.
// The planes of a box with n sides sum to n inside it, and to at most n - 2 outside, so its unit turns on at n - 1.
func networkOf(boxes []box, inputs []binned) (*models.Network, error) {
	const sharpness = 4
	everywhere, boxes := boxes[0], boxes[1:]
	planeOf := map[side]int{}
	for _, box := range boxes {
		for _, s := range box.sides {
			s.above = true
			if _, known := planeOf[s]; !known {
				planeOf[s] = len(planeOf)
			}
		}
	}
	a := models.Architecture{len(inputs), max(len(planeOf), 1), max(len(boxes), 1), len(everywhere.logits)}
	n, err := models.NewNetwork(a, graph.Tanh, 1)
	if err != nil {
		return nil, err
	}
	planes, units, classes := n.Layers[0], n.Layers[1], n.Layers[2]
	for s, plane := range planeOf {
		slope := inputs[s.input].slope(s.edge)
		planes.Weight.Row(plane)[s.input], planes.Bias[plane] = slope, -slope*inputs[s.input].edges[s.edge]
	}
	for class, logit := range everywhere.logits {
		classes.Bias[class] = float32(logit)
	}
	for unit, box := range boxes {
		for _, s := range box.sides {
			weight := float32(-sharpness)
			if s.above {
				weight = sharpness
			}
			units.Weight.Row(unit)[planeOf[side{s.input, s.edge, true}]] += weight
		}
		units.Bias[unit] = -sharpness * float32(len(box.sides)-1)
		for class, logit := range box.logits { // the unit runs from -1 to 1, and not from 0
			classes.Weight.Row(class)[unit] = float32(logit / 2)
			classes.Bias[class] += float32(logit / 2)
		}
	}
	return n, nil
}
