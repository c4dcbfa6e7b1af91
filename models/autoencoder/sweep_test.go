package autoencoder

import (
	"reflect"
	"testing"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models/train"
)

func TestATrialIsAnOrdinaryRun(t *testing.T) {
	p := &datasets.Problem{Train: iris()}
	s := Sweep{Gains: []float32{5, 0.5, 5}, Rates: []float32{0.01}, Seeds: 2, Random: Random{Seed: 7}, Adjust: briefly}
	trials := must(s.Run(t.Context(), backend, p))
	if s.Parallel = 3; len(trials) != 4 || !reflect.DeepEqual(trials, must(s.Run(t.Context(), backend, p))) {
		t.Fatalf("got %+v, or other trials in parallel", trials)
	}
	m := must(Random{Gain: 5, Seed: 8}.Model(p.Train))
	must(m.Train(t.Context(), p.Train, nil, train.Options{Settings: train.Settings{Rate: 0.01, Momentum: 0.9, Batch: 64, MinSteps: 100, Seed: 8}}))
	if want := must(m.MSE(t.Context(), backend, p.Train)); trials[3].TrainMSE != want || trials[3].Saturation <= trials[1].Saturation {
		t.Errorf("got %+v, want the last to have an error of %g and more saturation", trials, want)
	}
}

func TestSweepRecordsDivergence(t *testing.T) {
	s := Sweep{Gains: []float32{0.5}, Rates: []float32{0.01, 1e6}, Seeds: 1, Adjust: func(s *train.Settings) { briefly(s); s.Method = graph.SGD }}
	trials := must(s.Run(t.Context(), backend, &datasets.Problem{Train: iris()}))
	if trials[0].Diverged || !trials[1].Diverged || trials.Best(0.5).Rate != 0.01 || trials.Compare(0.5, 5) != nil {
		t.Errorf("got %+v", trials)
	}
}

func TestVerdictNeedsEverySeed(t *testing.T) {
	cell := func(gain, rate float32, errs ...float64) (trials Trials) {
		for _, e := range errs {
			trials = append(trials, Trial{Gain: gain, Rate: rate, TrainMSE: e})
		}
		return trials
	}
	for _, c := range []struct {
		second []float64
		want   Verdict
	}{{[]float64{4, 5}, Better}, {[]float64{0.5, 1}, Worse}, {[]float64{2.5, 9}, Unclear}, {[]float64{9}, Unclear}} {
		trials := append(append(cell(0.5, 0.1, 1, 8), cell(0.5, 0.2, 2, 3)...), cell(5, 0.1, c.second...)...)
		if got := trials.Compare(0.5, 5); got.Verdict != c.want || got.First.TrainMSE != (Spread{2.5, 2, 3}) {
			t.Errorf("against %v: got %+v, want %s", c.second, got, c.want)
		}
	}
}
