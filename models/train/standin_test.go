//go:build standin

package train_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/orient/orient/cuda"
	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/conformance"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/orientation"
	"github.com/orient/orient/models/train"
)

type runner func(context.Context, func(*train.Options)) (*train.Result, error)

// regularised trains hidden layers of a function with dropout, noise and class weights.
func regularised(f graph.Activation) runner {
	return func(ctx context.Context, change func(*train.Options)) (*train.Result, error) {
		rows := problem("cubes:dim=2,levels=1,samples=26")().Train
		model := must(models.Random{Architecture: models.Architecture{2, 16, 16, 2}, Activation: f, Seed: 1}.Classifier(rows))
		o := train.FromRandom(model.Network)
		o.Batch, o.MinSteps = 17, 0
		regularise(&o)
		change(&o)
		return train.Classifier(ctx, model, rows, nil, o)
	}
}

// exact holds out no rows, so that a run ends with its last weights. They start far enough off to have much to learn.
func exact(ctx context.Context, p *datasets.Problem, change func(*train.Options)) (*train.Result, error) {
	model := must(must(orientation.Exact{}.Construct(ctx, p)).Dense())
	err := model.Network.Perturb(1, 1)
	if err != nil {
		return nil, err
	}
	o := train.FromWeights(model.Network)
	change(&o)
	return train.Classifier(ctx, model, p.Train, nil, o)
}

// sparse is short, since at these rates rounding errors soon grow, even between the CPU's own kernels.
func sparse(ctx context.Context, change func(*train.Options)) (*train.Result, error) {
	return exact(ctx, problem("cubes:dim=3,levels=2,samples=4")(), func(o *train.Options) {
		o.Batch, o.Steps, o.Sparse, o.Noise = 50, 8, train.SparseOn, 0.05
		change(o)
	})
}

// streamed has three steps to a stretch of rows.
func streamed(ctx context.Context, change func(*train.Options)) (*train.Result, error) {
	return exact(ctx, millionsOfRows(), func(o *train.Options) {
		o.Batch, o.Steps = 40000, 7
		change(o)
	})
}

// A run goes from the card to the CPU and back by its checkpoint, and must end where it does on the CPU alone.
// This needs the stand-in driver on the library path, as .ci/cuda puts it.
func TestStandInRunsMoveBetweenDevices(t *testing.T) {
	t.Setenv("STANDIN_PROCESSORS", "4")
	for name, run := range map[string]runner{
		"relu": regularised(graph.ReLU), "sigmoid": regularised(graph.Sigmoid), "sparse": sparse, "streamed": streamed,
	} {
		t.Run(name, func(t *testing.T) {
			// Adam would take a full step on a gradient that is only rounding error.
			want := must(run(t.Context(), (*train.Options).UseSGD))
			checkpoint := filepath.Join(t.TempDir(), "checkpoint")
			// leg stops once it has passed a step.
			leg := func(backend graph.Backend, step int64) (*train.Result, error) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				return run(ctx, func(o *train.Options) {
					o.UseSGD()
					o.Backend, o.Checkpoint, o.Resume = backend, checkpoint, true
					o.OnProgress = func(p train.Progress) {
						if p.Step > step {
							cancel()
						}
					}
				})
			}
			first, stopped := leg(cuda.Backend{}, 1)
			second, stoppedAgain := leg(cpu.Backend{}, first.Steps)
			if !errors.Is(stopped, context.Canceled) || !errors.Is(stoppedAgain, context.Canceled) {
				t.Fatalf("the first legs ended with %v and %v", stopped, stoppedAgain)
			}
			got := must(leg(cuda.Backend{}, want.Steps))
			if first.Device != "cuda:0" || got.Device != "cuda:0" || second.Steps >= got.Steps {
				t.Errorf("on %s to step %d, then on %s from step %d", first.Device, first.Steps, got.Device, second.Steps)
			}
			if (got.ActiveUnits != nil) != (name == "sparse") {
				t.Errorf("active units: %v", got.ActiveUnits)
			}
			if conformance.Close("weights", second.Weights, want.Weights, conformance.Tolerance) == nil {
				t.Error("the last leg changes too little to check")
			}
			err := conformance.Close("weights", got.Weights, want.Weights, conformance.Tolerance)
			if err != nil {
				t.Error(err)
			}
		})
	}
}
