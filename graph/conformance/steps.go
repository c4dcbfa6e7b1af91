package conformance

import (
	"errors"
	"fmt"

	"github.com/orient/orient/graph"
)

// CheckSteps trains for many steps in one call, which a GPU replays as graphs.
// The weights must be close to the reference's, and equal to those of a call for each step.
func CheckSteps(backend, reference graph.Backend, job graph.Job, steps int) error {
	rows, rates := make([]int32, steps*job.Batch), make([]float32, steps)
	for i := range rows {
		rows[i], rates[i/job.Batch] = int32(i%job.Rows()), 0.01/float32(1+i/job.Batch%7)
	}
	train := func(b graph.Backend, each int) ([]float32, error) {
		engine, err := b.Open(job)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", b.Name(), err)
		}
		for step := 0; step < steps && err == nil; step += each {
			err = engine.Train(rows[step*job.Batch:][:each*job.Batch], rates[step:][:each])
		}
		weights := make([]float32, len(job.Weights))
		if err == nil {
			err = engine.Weights(weights)
		}
		return weights, errors.Join(err, engine.Close())
	}
	want, first := train(reference, steps)
	whole, second := train(backend, steps)
	singly, third := train(backend, 1)
	if err := errors.Join(first, second, third); err != nil {
		return err
	}
	return errors.Join(Close("weights", whole, want, Tolerance), Close("weights, a step a call", singly, whole, 0))
}
