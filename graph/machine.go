package graph

import (
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// machine is an Expression compiled for gorgonia's tape machine.
type machine struct {
	*Expression
	vm gorgonia.VM
	// results are copies of the output, the loss and the gradients, whose
	// registers a later op may overwrite.
	results []gorgonia.Value
}

// evaluation is what one run of a machine gives.
type evaluation struct {
	outputs  []float32
	loss     float64   // the mean over the rows
	gradient []float32 // nil unless the machine differentiates
}

func newMachine(m *Model, rows int, differentiate bool) (*machine, error) {
	e, err := m.Express(rows, tensor.Float32)
	if err == nil && differentiate {
		err = e.Differentiate()
	}
	if err != nil {
		return nil, err
	}
	building.Lock()
	defer building.Unlock()
	wanted := append(gorgonia.Nodes{e.Output, e.Loss}, e.Gradients...)
	results := make([]gorgonia.Value, len(wanted))
	for i, n := range wanted {
		gorgonia.Read(n, &results[i])
	}
	return &machine{Expression: e, vm: gorgonia.NewTapeMachine(e.Graph), results: results}, nil
}

func (m *machine) run(weights, x, targets []float32) (evaluation, error) {
	defer m.vm.Reset()
	// Each input gets a copy, since a stock op may work in place.
	let := func(n *gorgonia.Node, data []float32) error {
		return gorgonia.Let(n, matrix(n.Shape()[0], n.Shape()[1], convert[float32](data)))
	}
	err := errors.Join(let(m.Input, x), let(m.Target, targets))
	for _, p := range m.Params {
		size := p.Shape().TotalSize()
		err = errors.Join(err, let(p, weights[:size]))
		weights = weights[size:]
	}
	if err == nil {
		err = m.vm.RunAll()
	}
	if err != nil {
		return evaluation{}, fmt.Errorf("tape machine: %w", err)
	}
	results := make([][]float32, len(m.results))
	for i, v := range m.results {
		if results[i], err = elements[float32](v); err != nil {
			return evaluation{}, err
		}
	}
	e := evaluation{outputs: results[0], loss: float64(results[1][0])}
	for _, gradient := range results[2:] {
		e.gradient = append(e.gradient, gradient...)
	}
	return e, nil
}
