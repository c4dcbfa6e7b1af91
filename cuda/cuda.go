package cuda

import (
	"fmt"
	"math"

	"github.com/orient/orient/graph"
)

// Backend is one GPU. Its zero value is the first, in float32.
type Backend struct {
	// Device is an index into [Devices].
	Device int
	// TF32 lets cuBLAS round the factors of large products to 10-bit
	// mantissas and use tensor cores. It does nothing without cuBLAS.
	TF32 bool
	// NoCuBLAS leaves every product to this package's own kernels.
	NoCuBLAS bool
	// NoReplay launches every kernel itself, and records no CUDA graph.
	NoReplay bool
	// Wide runs even a network that fits in shared memory as matrix products.
	Wide bool
	// Unfused runs the plan as it is lowered, a step for each node of the graph.
	Unfused bool
	// Memory is the most bytes of the card that an engine may take, or 0 for all that is free.
	Memory int64
}

// Name returns "cuda:N".
func (b Backend) Name() string { return fmt.Sprint("cuda:", b.Device) }

// Check opens the card and loads the kernels, or says why it cannot.
func (b Backend) Check() error {
	_, err := openCard(b.Device)
	return err
}

// Open implements graph.Backend.
func (b Backend) Open(job graph.Job) (graph.Engine, error) {
	plan, err := b.lower(job)
	if err != nil {
		return nil, err
	}
	return b.open(job, plan)
}

// lower finds the faults that are the job's own.
func (b Backend) lower(job graph.Job) (*graph.Plan, error) {
	if err := job.Check(); err != nil {
		return nil, err
	}
	if job.Batch > math.MaxInt32 {
		return nil, fmt.Errorf("a batch cannot have %d rows", job.Batch)
	}
	plan, err := graph.Lower(job.Model)
	if err != nil || b.Unfused {
		return plan, err
	}
	return plan.Fuse(), nil
}

// open finds the faults that are the card's.
func (b Backend) open(job graph.Job, plan *graph.Plan) (graph.Engine, error) {
	card, err := openCard(b.Device)
	if err != nil {
		return nil, err
	}
	e := &engine{queue: queue{card: card}, options: b, job: job, plan: plan}
	if err := e.do(e.start); err != nil {
		_ = e.Close() // it has nothing to add to a failure
		return nil, err
	}
	return e, nil
}
