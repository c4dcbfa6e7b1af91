package conformance

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/orient/orient/graph"
)

// Tolerance is the largest error allowed, relative to a tensor's largest magnitude.
const Tolerance = 1e-4

// Check runs the case on a backend. Its results must be close to the
// reference's, and equal to its own, bit for bit, when the work is divided differently.
func (c Case) Check(backend, reference graph.Backend) error {
	return check(backend, reference, c.Job())
}

func check(backend, reference graph.Backend, job graph.Job) error {
	want, err := Observe(reference, job)
	if err != nil {
		return fmt.Errorf("%s: %w", reference.Name(), err)
	}
	got, err := Observe(backend, job)
	if err != nil {
		return err
	}
	return errors.Join(got.Compare(want, Tolerance), checkPieces(backend, job, got), checkNaN(backend, job))
}

// Observation is what a backend makes of a job, as named tensors.
type Observation struct {
	tensors []tensor
	state   graph.State
}

type tensor struct {
	name   string
	values []float32
}

// schedule returns a shuffled epoch and its rates.
func schedule(job graph.Job) (rows []int32, rates []float32) {
	for _, row := range rand.New(rand.NewPCG(1, 2)).Perm(job.Rows()) {
		rows = append(rows, int32(row))
	}
	for step := 0; step*job.Batch < len(rows); step++ {
		rates = append(rates, 0.05/float32(step+1))
	}
	return rows, rates
}

// Observe predicts, scores, takes gradients and trains for an epoch.
func Observe(backend graph.Backend, job graph.Job) (o Observation, err error) {
	engine, err := backend.Open(job)
	if err != nil {
		return o, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	keep := func(e error) { err = errors.Join(err, e) }
	note := func(name string, values ...float32) { o.tensors = append(o.tensors, tensor{name, values}) }
	noteParams := func(name string, flat []float32) {
		for _, p := range job.Model.Params {
			note(name+" of "+p.Name, flat[:p.Size()]...)
			flat = flat[p.Size():]
		}
	}
	noteLoss := func(name string) {
		loss, e := engine.Loss()
		keep(e)
		note(name, float32(loss))
	}
	// Buffers start as NaN, so that anything left unwritten fails.
	unset := func(n int) []float32 { return slices.Repeat([]float32{float32(math.NaN())}, n) }
	rows, rates := schedule(job)

	outputs := unset(len(rows) * job.Model.Outputs)
	keep(engine.Predict(outputs, job.Data.X))
	note("outputs", outputs...)
	score, e := engine.Score(rows[1:])
	keep(e)
	note("scored loss", float32(score.Loss))
	note("correct rows", float32(score.Correct))

	for _, share := range []int{job.Batch, job.Batch / 3, 0} {
		gradient := unset(len(job.Weights))
		keep(engine.Gradient(gradient, rows[:share], job.Batch))
		noteParams(fmt.Sprintf("%d rows' gradient", share), gradient)
	}
	noteLoss("gradients' loss")

	keep(engine.Train(rows, rates))
	noteLoss("training loss")
	weights := unset(len(job.Weights))
	keep(engine.Weights(weights))
	noteParams("trained weights", weights)
	o.state, e = engine.State()
	if keep(errors.Join(e, o.state.Check(len(weights)))); err == nil {
		note("steps", float32(o.state.Step))
		noteParams("first moment", o.state.M)
		noteParams("second moment", o.state.V)
	}
	return o, err
}

// Compare returns an error for each tensor that is not within tolerance of the reference's.
func (o Observation) Compare(reference Observation, tolerance float64) (err error) {
	for i, want := range reference.tensors {
		err = errors.Join(err, Close(want.name, o.tensors[i].values, want.values, tolerance))
	}
	return err
}

// Close compares a tensor with its reference, relative to the reference's
// largest magnitude. A NaN or an infinity on either side always fails.
func Close(name string, got, want []float32, tolerance float64) error {
	if len(got) != len(want) {
		return fmt.Errorf("%s: %d numbers, want %d", name, len(got), len(want))
	}
	largest := 0.0
	for _, w := range want {
		largest = max(largest, math.Abs(float64(w)))
	}
	for i := range want {
		if within := math.Abs(float64(got[i])-float64(want[i])) <= tolerance*largest; !within || math.IsInf(largest, 0) {
			return fmt.Errorf("%s[%d] is %g, want %g within %g of %g", name, i, got[i], want[i], tolerance, largest)
		}
	}
	return nil
}

// checkPieces repeats the epoch with a new engine for each step, restored from
// the last one's state, and alternately by Gradient and Update.
func checkPieces(backend graph.Backend, job graph.Job, whole Observation) error {
	size := len(job.Weights)
	state := graph.State{Weights: job.Weights, M: make([]float32, size), V: make([]float32, size)}
	job.Weights = make([]float32, size)
	rows, rates := schedule(job)
	for step, batch := range slices.Collect(slices.Chunk(rows, job.Batch)) {
		engine, err := backend.Open(job)
		if err != nil {
			return err
		}
		err = engine.Restore(state)
		if gradient := make([]float32, size); step%2 == 1 {
			err = errors.Join(err, engine.Gradient(gradient, batch, len(batch)), engine.Update(gradient, rates[step]))
		} else {
			err = errors.Join(err, engine.Train(batch, rates[step:step+1]))
		}
		var exported error
		state, exported = engine.State()
		if err := errors.Join(err, exported, engine.Close()); err != nil {
			return err
		}
	}
	return errors.Join(
		Close("resumed weights", state.Weights, whole.state.Weights, 0),
		Close("resumed first moment", state.M, whole.state.M, 0),
		Close("resumed second moment", state.V, whole.state.V, 0))
}

// checkNaN requires a NaN input to reach its own row's outputs, no other's, and the loss.
func checkNaN(backend graph.Backend, job graph.Job) (err error) {
	job.Data.X = slices.Clone(job.Data.X)
	job.Data.X[0] = float32(math.NaN())
	k := job.Model.Outputs
	outputs := make([]float32, job.Rows()*k)
	predictor, err := backend.Open(graph.Job{Model: job.Model, Weights: job.Weights})
	if err != nil {
		return err
	}
	if err := errors.Join(predictor.Predict(outputs, job.Data.X), predictor.Close()); err != nil {
		return err
	}
	for i, y := range outputs {
		if math.IsNaN(float64(y)) != (i < k) {
			return fmt.Errorf("with a NaN in row 0, an output of row %d is %g", i/k, y)
		}
	}
	engine, err := backend.Open(job)
	if err != nil {
		return err
	}
	trained := engine.Train([]int32{0}, []float32{0.01})
	loss, err := engine.Loss()
	if err = errors.Join(trained, err, engine.Close()); err == nil && !math.IsNaN(loss) {
		err = fmt.Errorf("a NaN input gave the loss %g", loss)
	}
	return err
}
