package orient

import (
	"context"
	"errors"

	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/models/train/mpi"
)

// onRanks does a job that trains one network: under Distributed as one rank of an MPI job, and otherwise alone.
// Only rank 0 reports and saves. If the work is interrupted it returns a result only once training has begun.
func onRanks[Result any](ctx context.Context, j *job, work func(context.Context) (*Result, error)) (*Result, error) {
	if !j.Distributed {
		return work(ctx)
	}
	world, err := mpi.Join()
	if err != nil {
		return nil, err
	}
	j.ranks = world
	if world.Rank() > 0 {
		ctx = progress.Silent(ctx)
		j.Out, j.Report, j.Metrics = "", "", ""
	}
	result, err := work(ctx)
	// Closing waits for every rank, so it is safe only if all get here. Ranks that are training stop together.
	if err == nil || result != nil && errors.Is(err, context.Canceled) {
		err = errors.Join(err, world.Close())
	}
	return result, err
}

func (j *job) rank() int {
	if j.ranks == nil {
		return 0
	}
	return j.ranks.Rank()
}
