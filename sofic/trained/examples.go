package trained

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
)

// exampleTask trains the layers above the first as convolutions with a = 0. Its
// rows are all the windows of the input that one output cell can depend on: each
// must saturate every layer, and those in the examples must give their output.
func exampleTask(ctx context.Context, layers []cellular.Layer, examples []Example, budget sofic.Budget) (*task, error) {
	c := newConvolutions(layers[1:])
	if err := budget.CheckWindows(ctx, 1<<min(c.widths[0], 60), fmt.Sprintf("an output that depends on %d cells", c.widths[0])); err != nil {
		return nil, err
	}
	input, err := sofic.LayerShift(ctx, &cellular.Network{Layers: layers[:1]}, 1, budget)
	if err != nil {
		return nil, err
	}
	outputs, err := c.outputs(examples, input)
	if err != nil {
		return nil, err
	}
	t := &task{model: c.model()}
	var windows []string
	for bits := range 1 << c.widths[0] {
		if window := spell(bits, c.widths[0]); input.Contains(strings.Split(window, "")) {
			windows = append(windows, window)
			for _, cell := range []byte(window) {
				t.data.X = append(t.data.X, value(cell))
			}
			t.data.Targets = append(append(t.data.Targets, make([]float32, t.model.Outputs-1)...), outputs[window])
		}
	}
	t.judge = func(weights []thousandths) (learned []cellular.Layer, fit Fit) {
		var templates [][]thousandths
		for _, offsets := range c.offsets {
			templates, learned = append(templates, weights), append(learned, template(0, offsets, weights))
			weights = weights[len(offsets)+1:]
		}
		fit = Fit{Margin: math.Inf(1), Windows: len(windows)}
		for _, window := range windows {
			output, least := c.evaluate(templates, window)
			if fit.Margin = min(fit.Margin, (least - one).float()); least <= one {
				fit.LostWindows++
			} else if float32(output) == -outputs[window] {
				fit.WrongWindows++
			}
		}
		return learned, fit
	}
	return t, nil
}

// outputs returns the output that the examples give to each window that they show.
func (c convolutions) outputs(examples []Example, input *sofic.Shift) (map[string]float32, error) {
	outputs := map[string]float32{}
	for n, e := range examples {
		if !input.Contains(strings.Split(e.Input, "")) {
			return nil, fmt.Errorf(`example %d: layer 1 does not admit its "input"; {"a": 2, "z": 0, "weights": {}} admits every input`, n+1)
		}
		for i := max(0, -c.left); i < len(e.Output) && i+c.left+c.widths[0] <= len(e.Input); i++ {
			window := e.Input[i+c.left:][:c.widths[0]]
			if outputs[window] == -value(e.Output[i]) {
				return nil, fmt.Errorf("example %d: the window %s gives %c at cell %d and the opposite elsewhere; correct it, or widen the offsets", n+1, window, e.Output[i], i+1)
			}
			outputs[window] = value(e.Output[i])
		}
	}
	if len(outputs) == 0 {
		return nil, errors.New("no example is as long as the window that an output depends on; give longer ones")
	}
	return outputs, nil
}

// evaluate returns the output over a window, and the least |x| of the cells beneath it.
func (c convolutions) evaluate(templates [][]thousandths, window string) (output, least thousandths) {
	row, least := make([]thousandths, len(window)), thousandths(math.MaxInt64)
	for i := range row {
		row[i] = thousandths(value(window[i]))
	}
	for k, offsets := range c.offsets {
		next := make([]thousandths, c.widths[k+1])
		for i := range next {
			x := templates[k][len(offsets)]
			for l, offset := range offsets {
				x += templates[k][l] * row[i+offset-offsets[0]]
			}
			next[i], least = max(-1, min(1, x)), min(least, max(x, -x))
		}
		row = next
	}
	return row[0], least
}
