package train

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// chunkTime is about how long the engine runs between looks at the context, the progress and the clock.
const chunkTime = 100 * time.Millisecond

// loop trains until the schedule ends, patience runs out or ctx is cancelled.
func (r *run) loop(ctx context.Context) error {
	order, next := make([]int32, len(r.rows)), make([]int32, len(r.rows))
	r.shuffle(next, r.epoch())
	var shuffling sync.WaitGroup
	defer shuffling.Wait()
	chunk, rates := int64(1), []float32(nil)
	for r.Step < r.steps && !r.outOfPatience() {
		shuffling.Wait()
		order, next = next, order
		if following := r.epoch() + 1; r.deviceKind() == "cuda" { // a GPU can train as fast as the host shuffles
			shuffling.Go(func() { r.shuffle(next, following) })
		} else {
			r.shuffle(next, following)
		}
		for end := (int64(r.epoch()) + 1) * r.stepsPerEpoch; r.Step < end; {
			rates = rates[:0]
			for step := r.Step; step < min(r.Step+chunk, end); step++ {
				rates = append(rates, r.rate(step))
			}
			rows := order[r.rowsIntoEpoch():]
			began := time.Now()
			if err := r.train(ctx, rows[:min(len(rates)*r.job.Batch, len(rows))], rates); err != nil {
				return err
			}
			if int64(len(rates)) == chunk && time.Since(began) < chunkTime/2 {
				chunk *= 2
			}
			if err := r.afterChunk(r.Step == end); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) afterChunk(endsEpoch bool) error {
	if endsEpoch {
		if err := r.finishEpoch(); err != nil {
			return err
		}
	}
	if r.OnProgress != nil {
		r.OnProgress(Progress{Step: r.Step, Steps: r.steps, Rows: int64(r.epoch()*len(r.rows) + r.rowsIntoEpoch())})
	}
	if r.Checkpoint != "" && time.Since(r.savedAt) >= r.CheckpointEvery {
		return r.checkpoint()
	}
	return nil
}

func (r *run) rowsIntoEpoch() int { return int(r.Step%r.stepsPerEpoch) * r.job.Batch }

// shuffle depends on the seed and the epoch alone, so a checkpoint need not hold it.
func (r *run) shuffle(order []int32, epoch int) {
	random := rand.New(rand.NewPCG(r.Seed, uint64(epoch)))
	for i, row := range r.rows {
		j := random.IntN(i + 1)
		order[i] = order[j]
		order[j] = row
	}
}

func (r *run) rate(step int64) float32 {
	return r.Rate * float32(1+math.Cos(math.Pi*float64(step)/float64(max(r.steps, 1)))) / 2
}

// train takes a step for each rate.
func (r *run) train(ctx context.Context, rows []int32, rates []float32) error {
	if r.Ranks != nil {
		return r.trainTogether(ctx, rows, rates)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	r.Step += int64(len(rates))
	return r.engine.Train(rows, rates)
}

// collect brings the loss and the time up to date.
func (r *run) collect() error {
	loss, err := r.engine.Loss()
	now := time.Now()
	r.EpochLoss, r.Seconds, r.clock = r.EpochLoss+loss, r.Seconds+now.Sub(r.clock).Seconds(), now
	if err == nil && r.EpochLoss-r.EpochLoss != 0 {
		return r.diverged("the loss")
	}
	return err
}

// finishEpoch records an epoch, and keeps its weights if they are the best so far.
func (r *run) finishEpoch() error {
	if err := r.collect(); err != nil {
		return err
	}
	e := Epoch{Epoch: r.epoch(), Rate: r.rate(r.Step), Seconds: r.Seconds}
	if r.Step > 0 {
		e.Loss, r.EpochLoss = new(r.EpochLoss/float64(len(r.rows))), 0
	}
	if len(r.validation) > 0 {
		// Not cancelled, so that a checkpoint never falls between an epoch and its record.
		loss, accuracy, err := r.score(context.Background(), r.validation)
		if err != nil {
			return err
		}
		if e.ValidationLoss = &loss; r.job.Data.Labels != nil {
			e.ValidationAccuracy = &accuracy
		}
		if r.best == nil {
			r.best = make([]float32, len(r.job.Weights))
		}
		if len(r.History) == 0 || e.betterThan(r.History[r.Best]) {
			r.Best = len(r.History)
			if err := r.engine.Weights(r.best); err != nil {
				return err
			}
		}
	}
	r.History = append(r.History, e)
	if r.OnEpoch != nil {
		r.OnEpoch(e)
	}
	return nil
}

func (e Epoch) betterThan(other Epoch) bool {
	if e.ValidationAccuracy != nil && *e.ValidationAccuracy != *other.ValidationAccuracy {
		return *e.ValidationAccuracy > *other.ValidationAccuracy
	}
	return *e.ValidationLoss < *other.ValidationLoss
}

func (r *run) outOfPatience() bool { return r.Patience > 0 && r.epoch()-r.Best >= r.Patience }

// score returns the mean loss and the accuracy on rows.
func (r *run) score(ctx context.Context, rows []int32) (loss, accuracy float64, err error) {
	const chunkWork = 1 << 34 // weights times rows
	for chunk := range slices.Chunk(rows, min(1<<24, max(256, chunkWork/len(r.job.Weights)))) {
		s, err := r.scoreTogether(ctx, chunk)
		if err != nil {
			return 0, 0, err
		}
		loss, accuracy = loss+s.Loss, accuracy+float64(s.Correct)
	}
	if loss-loss != 0 {
		return 0, 0, r.diverged("the loss")
	}
	return loss / float64(len(rows)), accuracy / float64(len(rows)), nil
}
