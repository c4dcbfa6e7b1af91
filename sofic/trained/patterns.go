package trained

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gorgonia.org/gorgonia"

	"github.com/orient/orient/graph"
	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
)

// patternTask trains one layer to admit exactly its patterns. Hard tanh keeps a
// cell at y when y x > 1, and y x - 1 is linear in the weights, z and a - 1: the
// loss is a hinge on it, upward for a given pattern and downward for the rest.
func patternTask(ctx context.Context, layer cellular.Layer, number int, budget sofic.Budget) (*task, error) {
	alone := &cellular.Network{Layers: slices.Repeat([]cellular.Layer{layer}, min(number, 2))}
	if number > 1 {
		alone.Layers[0] = cellular.Layer{A: "2", Z: "0"}
	}
	if witness, err := alone.Realise(ctx, alone.Depth(), budget); err != nil {
		return nil, fmt.Errorf("layer %d: %w", number, err)
	} else if witness == nil {
		return nil, fmt.Errorf("layer %d: no template admits exactly these local patterns, as their inequalities have no solution; change the patterns or the offsets", number)
	}
	offsets, own := layer.Offsets, 0 // own is the cell's place in a pattern
	if number == 1 {
		offsets = slices.DeleteFunc(slices.Clone(offsets), func(offset int) bool { return offset == 0 })
		own, _ = slices.BinarySearch(offsets, 0)
	}
	given := map[string]bool{}
	for _, p := range layer.Patterns {
		given[strings.ReplaceAll(p, " ", "")] = true
	}
	n, t := len(offsets)+2, &task{}
	for bits := range 1 << (n - 1) {
		pattern := spell(bits, n-1)
		y := value(pattern[own])
		for _, u := range []byte(pattern[:own] + pattern[own+1:]) {
			t.data.X = append(t.data.X, y*value(u))
		}
		t.data.X = append(t.data.X, y, 1)
		t.data.Targets = append(t.data.Targets, map[bool]float32{true: 1, false: -1}[given[pattern]])
	}
	t.model = &graph.Model{
		Inputs: n, Outputs: 1, Params: []graph.Param{{Name: "template", Rows: 1, Cols: n}},
		Forward: func(x *gorgonia.Node, params []*gorgonia.Node) (*gorgonia.Node, error) {
			return graph.Product(x, params[0])
		},
		Loss: hinge,
	}
	t.judge = func(weights []thousandths) ([]cellular.Layer, Fit) {
		fit := Fit{Margin: math.Inf(1), Windows: len(given)}
		for row, target := range t.data.Targets {
			var slack thousandths
			for i, w := range weights {
				slack += w * thousandths(t.data.X[row*n+i])
			}
			if target > 0 {
				fit.Margin = min(fit.Margin, slack.float())
			}
			if target > 0 && slack <= 0 {
				fit.LostWindows++
			} else if target < 0 && slack > 0 {
				fit.WrongWindows++
			}
		}
		return []cellular.Layer{template(weights[n-1]+one, offsets, weights)}, fit
	}
	return t, nil
}

func spell(bits, cells int) string {
	text := make([]byte, cells)
	for i := range text {
		text[i] = "-+"[bits>>(cells-1-i)&1]
	}
	return string(text)
}

func value(sign byte) float32 {
	if sign == '+' {
		return 1
	}
	return -1
}
