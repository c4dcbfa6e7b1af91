package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/internal/memory"
	"github.com/orient/orient/models"
)

// Task is a model with its starting weights and its data.
type Task struct {
	// Name tells this model from others with the same weights, so that it is not resumed from their checkpoints.
	Name    string
	Model   *graph.Model
	Weights []float32
	Data    graph.Data
	// Validation is how many of the last rows are scored after each epoch and
	// not trained on. With any, the run keeps the weights of the epoch with the
	// fewest errors on them and, among those, the least loss.
	Validation int
	// Rates multiply the learning rate, and Decays the weight decay, for each Param. Nil means all 1.
	Rates, Decays []float32
}

// Result is what a run came to.
type Result struct {
	Weights []float32
	Device  string  // the backend that ran it
	Rows    int     // trained on
	Epochs  int     // completed
	Best    int     // the epoch whose weights were kept
	History []Epoch // by epoch
	// Loss and Accuracy are those of the kept weights on the training rows; a cancelled run has neither.
	Loss, Accuracy float64
}

// ErrDiverged is the cause of a run that stops because its loss or weights are no longer finite.
var ErrDiverged = errors.New("training diverged")

// Run trains a model. If ctx is cancelled it writes the checkpoint, and
// returns the Result so far together with the context's error.
func Run(ctx context.Context, task Task, o Options) (_ *Result, err error) {
	r, err := newRun(task, o)
	if err != nil {
		return nil, err
	}
	r.announce()
	if r.engine, r.device, err = graph.Open(r.Backend, r.job, r.OnNotice); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.engine.Close()) }()
	if err := r.begin(); err != nil {
		return nil, err
	}
	stopped := r.loop(ctx)
	if stopped != nil && !errors.Is(stopped, context.Canceled) && !errors.Is(stopped, context.DeadlineExceeded) {
		return nil, stopped
	}
	result, err := r.result()
	if err == nil {
		err = r.checkpoint()
	}
	if err != nil {
		return nil, err
	}
	if stopped == nil {
		stopped = r.scoreResult(ctx, result)
	}
	return result, stopped
}

// run is one training run.
type run struct {
	Options
	job              graph.Job
	engine           graph.Engine
	device           string
	rows, validation []int32
	stepsPerEpoch    int64
	steps            int64 // in the whole schedule
	identity         identity
	standing

	message        []float32 // what the ranks sum at each step
	clock, savedAt time.Time
}

// standing is where a run stands, apart from its engine's state.
type standing struct {
	Step      int64   `json:"step"`
	EpochLoss float64 `json:"epoch_loss"` // summed over the rows of the unfinished epoch
	Seconds   float64 `json:"seconds"`
	History   []Epoch `json:"history"`
	Best      int     `json:"best"` // index into History, when there are validation rows
	best      []float32
}

func newRun(task Task, o Options) (*run, error) {
	if err := o.check(task.Validation); err != nil {
		return nil, err
	}
	if o.Backend == nil {
		o.Backend = cpu.Backend{}
	}
	job := graph.Job{Model: task.Model, Weights: task.Weights, Data: task.Data, Optimizer: graph.NewOptimizer(o.Method)}
	job.Optimizer.Beta1, job.Optimizer.Rates, job.Optimizer.Decays = o.Momentum, task.Rates, task.Decays
	if err := job.Check(); err != nil {
		return nil, err
	}
	job.Optimizer.Decays = make([]float32, len(task.Model.Params))
	for i := range job.Optimizer.Decays {
		if job.Optimizer.Decays[i] = o.Decay; task.Decays != nil {
			job.Optimizer.Decays[i] *= task.Decays[i]
		}
	}
	rows := job.Rows() - task.Validation
	if task.Validation < 0 || rows < 1 || job.Rows() > math.MaxInt32 {
		return nil, fmt.Errorf("cannot train on %d rows with %d held out for validation", job.Rows(), task.Validation)
	}
	job.Batch = min(o.Batch, rows)
	all := make([]int32, job.Rows())
	for i := range all {
		all[i] = int32(i)
	}
	r := &run{Options: o, job: job, rows: all[:rows], validation: all[rows:], stepsPerEpoch: ceilDiv(rows, job.Batch)}
	r.steps = r.stepsPerEpoch * max(int64(o.Epochs), ceilDiv(o.MinSteps, int(r.stepsPerEpoch)))
	if o.Checkpoint != "" || o.Ranks != nil {
		r.identify(task.Name)
	}
	return r, nil
}

func ceilDiv(a, b int) int64 { return int64((a + b - 1) / b) }

// announce says how much memory a long run needs, before it takes any.
func (r *run) announce() {
	const longRun = 3e11 // weights times rows: some tens of seconds on one core
	size := float64(len(r.job.Weights))
	sizer, ok := r.Backend.(interface {
		Memory(graph.Job) (float64, error)
	})
	if !ok || size*(float64(r.steps)*float64(r.job.Batch)+float64(len(r.rows))) < longRun {
		return
	}
	if engine, err := sizer.Memory(r.job); err == nil { // otherwise Open will say why not
		// The rows with their labels and order; the network, its start, and its result.
		host := 4 * (float64(len(r.job.Data.X)+2*r.job.Rows()) + 3*size)
		r.notice(fmt.Sprintf("%d steps of %d rows on %s need about %s of memory", r.steps, r.job.Batch, r.Backend.Name(), memory.Format(engine+host)))
	}
}

// deviceKind is the device without its number.
func (r *run) deviceKind() string {
	kind, _, _ := strings.Cut(r.device, ":")
	return kind
}

func (r *run) epoch() int { return int(r.Step / r.stepsPerEpoch) }

func (r *run) result() (*Result, error) {
	result := &Result{Weights: r.best, Device: r.device, Rows: len(r.rows), Epochs: r.epoch(), Best: r.Best, History: r.History}
	if r.best == nil {
		result.Weights, result.Best = make([]float32, len(r.job.Weights)), r.epoch()
		if err := r.engine.Weights(result.Weights); err != nil {
			return nil, err
		}
	}
	if !models.Finite(result.Weights) {
		return nil, r.diverged("a weight")
	}
	return result, nil
}

func (r *run) diverged(what string) error {
	return fmt.Errorf("%w: %s is NaN or infinite by step %d; lower the learning rate (--lr)", ErrDiverged, what, r.Step)
}

// scoreResult measures the kept weights on the training rows.
func (r *run) scoreResult(ctx context.Context, result *Result) error {
	if r.best != nil {
		zeros := make([]float32, len(r.best))
		if err := r.engine.Restore(graph.State{Weights: r.best, M: zeros, V: zeros}); err != nil {
			return err
		}
	}
	var err error
	result.Loss, result.Accuracy, err = r.score(ctx, r.rows)
	return err
}
