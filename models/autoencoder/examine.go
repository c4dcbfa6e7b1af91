package autoencoder

import (
	"context"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
)

// Examination is the invertibility experiment on a problem's training rows, with the model's errors.
type Examination struct {
	TrainMSE    float64      `json:"train_mse"`
	TestMSE     *float64     `json:"test_mse"` // nil without test rows
	Certificate *Certificate `json:"certificate"`
	*Survey
}

// Examine calls Errors, Certify and Survey.
func (m *Model) Examine(ctx context.Context, backend graph.Backend, p *datasets.Problem, effort Effort) (e Examination, err error) {
	if e.TrainMSE, e.TestMSE, err = m.Errors(ctx, backend, p); err != nil {
		return e, err
	}
	if e.Certificate, err = m.Certify(ctx, p.Train, effort); err != nil {
		return e, err
	}
	e.Survey, err = m.Survey(ctx, backend, p.Train, effort)
	return e, err
}

// Errors returns the MSE on a problem's training rows, and on its test rows if it has any.
func (m *Model) Errors(ctx context.Context, backend graph.Backend, p *datasets.Problem) (train float64, test *float64, err error) {
	if train, err = m.MSE(ctx, backend, p.Train); err == nil && p.Test != nil {
		test = new(0.0)
		*test, err = m.MSE(ctx, backend, p.Test)
	}
	return train, test, err
}
