//go:build standin

package cuda

import (
	"reflect"
	"testing"

	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/conformance"
)

func TestASmallNetworkTakesTwoLaunchesAndNoTransfers(t *testing.T) {
	for batch, n := range map[int]int{256: 10, 4096: 2} {
		job := chain(batch, 4, 12, 8).Job()
		e := open(t, Backend{}, job)
		must(t, e.Train(steps(job, 1)))
		transfers := map[int]int{}
		for _, n := range []int{1, n} {
			launched, moved, downloads := counting("kernels"), counting("transfers"), counting("downloads")
			waits := counting("waits")
			must(t, e.Train(steps(job, n)))
			transfers[n] = moved()
			if launched() != 2*n || downloads() != 0 || replays() && waits() != 1 {
				t.Errorf("batch %d: %d steps took %d launches, %d downloads and %d waits", batch, n, launched(), downloads(), waits())
			}
		}
		// A call uploads its rows and its rates before the first step.
		if transfers[1] != 2 || transfers[n] != 2 {
			t.Errorf("batch %d: transfers by number of steps: %v", batch, transfers)
		}
		if blocks := e.(*engine).regime.(*tiled).blocks; blocks < 64 {
			t.Errorf("batch %d is spread over only %d blocks", batch, blocks)
		}
	}
}

func TestAWideNetworkMakesNoTransfersInAStep(t *testing.T) {
	job := chain(40, 6, 18, 300, 40).Job()
	e := open(t, Backend{Wide: true}, job)
	moved, products := counting("transfers"), counting("sgemm")
	must(t, e.Train(steps(job, 3)))
	if moved() != 2 || products() != 3*3 {
		t.Errorf("3 steps made %d transfers and %d calls of cuBLAS", moved(), products())
	}
}

func TestReplayNeedsNoLaunchFromTheHost(t *testing.T) {
	job := chain(4, 3, 5, 2).Job()
	e := open(t, Backend{}, job)
	must(t, e.Train(steps(job, 42)))
	calls, graphs := counting("launch calls"), counting("replays")
	must(t, e.Train(steps(job, 74)))
	want := [2]int{2 * 74, 0}
	if replays() {
		want = [2]int{0, 2 + 1 + 2} // of 32, 8 and 1 steps
	}
	if got := [2]int{calls(), graphs()}; got != want {
		t.Errorf("launches and replays: %v, want %v", got, want)
	}
}

// The bits must not depend on graphs, on the calls, or on the window of uploaded steps.
func TestEveryDivisionOfStepsGivesTheSameBits(t *testing.T) {
	t.Setenv("STANDIN_PROCESSORS", "2")
	for _, setting := range []struct {
		backend Backend
		c       conformance.Case
		steps   int
	}{
		{Backend{}, chain(3, 2, 3, 2), windowSteps + 43},
		{Backend{Wide: true}, chain(34, 3, 40, 35), 43},
	} {
		job := setting.c.Job()
		rows, rates := steps(job, setting.steps)
		rows = rows[:len(rows)-1]
		train := func(b graph.Backend, each int) graph.State {
			e := open(t, b, job)
			for i := 0; i < len(rates); i += each {
				must(t, e.Train(rows[i*job.Batch:min((i+each)*job.Batch, len(rows))], rates[i:min(i+each, len(rates))]))
			}
			state, err := e.State()
			must(t, err)
			return state
		}
		direct := setting.backend
		direct.NoReplay = true
		whole := train(setting.backend, len(rates))
		if !reflect.DeepEqual(whole, train(direct, 7)) || !reflect.DeepEqual(whole, train(setting.backend, 9)) {
			t.Errorf("%s: the bits differ", setting.c.Name())
		}
		must(t, conformance.Close("weights", whole.Weights, train(reference, len(rates)).Weights, conformance.Tolerance))
	}
}

// relay takes a step on each backend in turn, and returns the weights.
func relay(t *testing.T, job graph.Job, backends ...graph.Backend) []float32 {
	state, err := open(t, reference, job).State()
	for _, b := range backends {
		e := open(t, b, job)
		must(t, err, e.Restore(state), e.Train(steps(job, 1)))
		state, err = e.State()
	}
	must(t, err)
	return state.Weights
}

func TestStateMovesBetweenDevices(t *testing.T) {
	job := chain(16, 4, 12, 20, 3).Job()
	mixed := relay(t, job, Backend{}, reference, Backend{Wide: true}, Backend{Device: 1})
	must(t, conformance.Close("weights", mixed, relay(t, job, reference, reference, reference, reference), conformance.Tolerance))
}

func TestScoreAndPredictTakeMoreRowsThanTheirBuffers(t *testing.T) {
	t.Setenv("STANDIN_PROCESSORS", "2")
	job := chain(5, 2, 3, 2).Job()
	job.Batch = 0
	rows, x := make([]int32, 50), []float32(nil)
	for i := range rows {
		rows[i] = int32(i * 5 % job.Rows())
	}
	for len(x) <= 2*forwardRows {
		x = append(x, job.Data.X...)
	}
	observe := func(b graph.Backend) []float32 {
		e, outputs := open(t, b, job), make([]float32, len(x))
		score, err := e.Score(rows)
		must(t, err, e.Predict(outputs, x))
		return append(outputs, float32(score.Loss)/50, float32(score.Correct)/50)
	}
	// With so little memory, the tiles too take a few thousand rows at a time.
	for _, b := range []Backend{{Memory: 1 << 16}, {Wide: true}} {
		must(t, conformance.Close("results", observe(b), observe(reference), conformance.Tolerance))
	}
}
