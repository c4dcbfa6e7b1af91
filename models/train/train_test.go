package train_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/conformance"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/train"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// overlapping trains a small network on clusters that overlap, so that its best epoch is not its last.
func overlapping(ctx context.Context, change func(*train.Options)) (*train.Result, error) {
	cubes := datasets.NestedCubes(2, 1)
	cubes.Samples, cubes.Test, cubes.Radius = 26, 10, 1.9
	p := must(cubes.Generate())
	model := must(models.Random{Architecture: models.Architecture{2, 16, 16, 2}, Seed: 1}.Classifier(p.Train))
	o := train.FromRandom(model.Network)
	o.Batch, o.Epochs, o.MinSteps = 17, 12, 0
	change(&o)
	return train.Classifier(ctx, model, p.Train, p.Test, o)
}

func TestResumingAnywhereGivesTheSameBits(t *testing.T) {
	for name, settings := range map[string]func(*train.Options){
		"adam":     func(*train.Options) {},
		"sgd":      func(o *train.Options) { o.UseSGD() },
		"patience": func(o *train.Options) { o.Patience = 3 },
		"tape":     func(o *train.Options) { o.Backend, o.Epochs = graph.Tape{}, 3 },
	} {
		want := must(overlapping(t.Context(), settings))
		checkpoint, stops := filepath.Join(t.TempDir(), "checkpoint"), 0
		var got *train.Result
		for err := context.Canceled; err != nil; stops++ {
			ctx, cancel := context.WithCancel(t.Context())
			got, err = overlapping(ctx, func(o *train.Options) {
				settings(o)
				o.Checkpoint, o.Resume, o.OnProgress = checkpoint, true, func(train.Progress) { cancel() }
			})
			if cancel(); err != nil && !errors.Is(err, context.Canceled) {
				t.Fatal(err)
			}
		}
		if !slices.Equal(got.Weights, want.Weights) || got.Best != want.Best || got.Epochs != want.Epochs || stops < 7*want.Epochs {
			t.Fatalf("%s: after %d stops, epoch %d of %d differs from epoch %d of %d", name, stops, got.Best, got.Epochs, want.Best, want.Epochs)
		}
		for i, e := range want.History {
			if *got.History[i].ValidationLoss != *e.ValidationLoss {
				t.Errorf("%s: epoch %d differs", name, i)
			}
		}
	}
}

func TestAnotherRunsCheckpointIsRefused(t *testing.T) {
	checkpoint := filepath.Join(t.TempDir(), "checkpoint")
	must(overlapping(t.Context(), func(o *train.Options) { o.Checkpoint = checkpoint }))
	for want, change := range map[string]func(*train.Options){
		"batch 17, not 16":  func(o *train.Options) { o.Batch = 16 },
		"epochs 12, not 13": func(o *train.Options) { o.Epochs = 13 },
		"seed 1, not 2":     func(o *train.Options) { o.Seed = 2 },
		"learning rate":     func(o *train.Options) { o.Rate = 2 },
		"mse":               func(o *train.Options) { o.Loss = graph.SquaredError },
	} {
		_, err := overlapping(t.Context(), func(o *train.Options) { o.Checkpoint, o.Resume = checkpoint, true; change(o) })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheBestEpochIsKept(t *testing.T) {
	const patience = 4
	r := must(overlapping(t.Context(), func(o *train.Options) { o.Epochs, o.Patience = 200, patience }))
	if r.Epochs != r.Best+patience || len(r.History) != r.Epochs+1 {
		t.Errorf("stopped at epoch %d with %d records, and the best was %d", r.Epochs, len(r.History), r.Best)
	}
	for _, e := range r.History {
		if *e.ValidationAccuracy > *r.History[r.Best].ValidationAccuracy {
			t.Errorf("epoch %d beats the kept epoch %d", e.Epoch, r.Best)
		}
	}

	p := must(datasets.NestedCubes(2, 1).Generate())
	model := must(models.Random{Seed: 1}.Classifier(p.Train))
	o := train.FromRandom(model.Network)
	o.MinSteps = 0
	must(train.Classifier(t.Context(), model, p.Train, nil, o))
	good := model.Network.Weights()
	slices.Reverse(p.Train.Classes) // now every training label is wrong
	if r := must(train.Classifier(t.Context(), model, p.Train, must(datasets.NestedCubes(2, 1).Generate()).Test, o)); r.Best != 0 || !slices.Equal(model.Network.Weights(), good) {
		t.Errorf("training on wrong labels kept epoch %d, not its start", r.Best)
	}
}

func TestDivergenceIsAnError(t *testing.T) {
	if _, err := overlapping(t.Context(), func(o *train.Options) { o.Rate = 1e30 }); !errors.Is(err, train.ErrDiverged) {
		t.Errorf("got %v", err)
	}
}

// recorder is a backend that notes the steps it is asked to take.
type recorder struct {
	cpu.Backend
	graph.Engine
	rows  []int32
	rates []float32
}

func (r *recorder) Open(job graph.Job) (_ graph.Engine, err error) {
	r.Engine, err = r.Backend.Open(job)
	return r, err
}

func (r *recorder) Train(rows []int32, rates []float32) error {
	r.rows, r.rates = append(r.rows, rows...), append(r.rates, rates...)
	return r.Engine.Train(rows, rates)
}

// namedGPU is the CPU under a GPU's name, for which the next epoch is shuffled during this one.
type namedGPU struct{ cpu.Backend }

func (namedGPU) Name() string { return "cuda:0" }

func TestShufflingAheadChangesNothing(t *testing.T) {
	want, got := must(overlapping(t.Context(), func(*train.Options) {})), must(overlapping(t.Context(), func(o *train.Options) { o.Backend = namedGPU{} }))
	if *got.History[12].Loss != *want.History[12].Loss {
		t.Error("the last epochs differ")
	}
}

func TestEachEpochShufflesEveryRowUnderACosine(t *testing.T) {
	const rows, batch, epochs, steps = 101, 4, 3, 3 * 26
	job, r := conformance.Case{Widths: []int{2, 2}, Gain: 1, Batch: 50}.Job(), &recorder{}
	o := train.Options{Backend: r, Settings: train.Settings{Rate: 0.5, Batch: batch, Epochs: epochs}}
	must(train.Run(t.Context(), train.Task{Model: job.Model, Weights: job.Weights, Data: job.Data, Validation: job.Rows() - rows}, o))
	if len(r.rows) != epochs*rows || len(r.rates) != steps || slices.Equal(r.rows[:rows], r.rows[rows:2*rows]) {
		t.Fatalf("%d steps on the rows %v", len(r.rates), r.rows)
	}
	for epoch := range slices.Chunk(r.rows, rows) {
		for i, row := range slices.Sorted(slices.Values(epoch)) {
			if int(row) != i {
				t.Fatalf("an epoch has the rows %v", epoch)
			}
		}
	}
	for step, rate := range r.rates {
		if want := 0.5 * math.Pow(math.Cos(math.Pi/2*float64(step)/steps), 2); math.Abs(float64(rate)-want) > 1e-7 {
			t.Errorf("step %d has rate %g, want %g", step, rate, want)
		}
	}
}

// goroutineRank is a rank whose Sum goes through rank 0 over channels.
type goroutineRank struct {
	rank  int
	links []chan []float32
}

func (g goroutineRank) Rank() int { return g.rank }
func (g goroutineRank) Size() int { return len(g.links) }

func (g goroutineRank) Sum(x []float32) error {
	if g.rank > 0 {
		g.links[g.rank] <- x
		copy(x, <-g.links[g.rank])
		return nil
	}
	for _, link := range g.links[1:] {
		for i, v := range <-link {
			x[i] += v
		}
	}
	for _, link := range g.links[1:] {
		link <- slices.Clone(x)
	}
	return nil
}

// onRanks runs three ranks, which share batches of 17 unevenly, and a last one of 2 that leaves one idle.
func onRanks(ctx context.Context, change func(rank int, o *train.Options, cancel func())) (results [3]*train.Result, errs [3]error) {
	links := []chan []float32{nil, make(chan []float32), make(chan []float32)}
	var wg sync.WaitGroup
	for rank := range links {
		wg.Go(func() {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			results[rank], errs[rank] = overlapping(ctx, func(o *train.Options) {
				o.Ranks, o.Epochs = goroutineRank{rank, links}, 4
				change(rank, o, cancel)
			})
		})
	}
	wg.Wait()
	return results, errs
}

func TestRanksTrainAsOneProcess(t *testing.T) {
	want := must(overlapping(t.Context(), func(o *train.Options) { o.Epochs = 4 }))
	results, errs := onRanks(t.Context(), func(int, *train.Options, func()) {})
	for rank, got := range results {
		if errs[rank] != nil || got.Best == 0 {
			t.Fatalf("rank %d: %v, or it kept its start", rank, errs[rank])
		}
		if err := errors.Join(
			conformance.Close("weights", got.Weights, want.Weights, conformance.Tolerance),
			conformance.Close("against rank 0", got.Weights, results[0].Weights, 0),
			conformance.Close("loss", []float32{float32(*got.History[4].Loss)}, []float32{float32(*want.History[4].Loss)}, conformance.Tolerance),
		); err != nil {
			t.Errorf("rank %d: %v", rank, err)
		}
	}
}

func TestRanksStopTogether(t *testing.T) {
	_, errs := onRanks(t.Context(), func(rank int, o *train.Options, cancel func()) {
		if rank == 1 {
			o.OnProgress = func(train.Progress) { cancel() }
		}
	})
	_, mismatched := onRanks(t.Context(), func(rank int, o *train.Options, _ func()) { o.Seed += uint64(rank / 2) })
	for rank := range errs {
		if !errors.Is(errs[rank], context.Canceled) {
			t.Errorf("rank %d ended with %v when rank 1 was cancelled", rank, errs[rank])
		}
		if err := mismatched[rank]; err == nil || !strings.Contains(err.Error(), "ranks differ") {
			t.Errorf("rank %d ended with %v when rank 2 had another seed", rank, err)
		}
	}
}
