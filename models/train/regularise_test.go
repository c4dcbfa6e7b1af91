package train_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/conformance"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/train"
)

func regularise(o *train.Options) {
	o.Epochs, o.Dropout, o.Noise = 4, 0.1, 0.05
	o.ClassWeights = train.ClassWeights{Balanced: true}
}

func TestDropoutAndNoiseIgnoreThreadsRanksAndResuming(t *testing.T) {
	want := must(overlapping(t.Context(), regularise))
	for name, without := range map[string]func(*train.Options){
		"dropout": func(o *train.Options) { o.Dropout = 0 },
		"noise":   func(o *train.Options) { o.Noise = 0 },
	} {
		other := must(overlapping(t.Context(), func(o *train.Options) { regularise(o); without(o) }))
		if want.Best == 0 || conformance.Close("weights", other.Weights, want.Weights, conformance.Tolerance) == nil {
			t.Errorf("%s changed nothing", name)
		}
	}

	results, errs := onRanks(t.Context(), func(_ int, o *train.Options, _ func()) { regularise(o) })
	if err := errors.Join(errs[:]...); err != nil {
		t.Fatal(err)
	}
	if err := conformance.Close("on three ranks", results[0].Weights, want.Weights, conformance.Tolerance); err != nil {
		t.Error(err)
	}

	checkpoint := filepath.Join(t.TempDir(), "checkpoint")
	resume := func(ctx context.Context, change func(*train.Options)) (*train.Result, error) {
		return overlapping(ctx, func(o *train.Options) {
			regularise(o)
			o.Checkpoint, o.Resume = checkpoint, true
			change(o)
		})
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, stopped := resume(ctx, func(o *train.Options) { o.OnProgress = func(train.Progress) { cancel() } })
	_, refused := resume(t.Context(), func(o *train.Options) { o.Dropout = 0.3 })
	if !errors.Is(stopped, context.Canceled) || !strings.Contains(fmt.Sprint(refused), "dropout 0.1, not 0.3") {
		t.Fatalf("stopped with %v, and refused with %v", stopped, refused)
	}
	got := must(resume(t.Context(), func(o *train.Options) { o.Backend = cpu.Backend{Threads: 3} }))
	if !slices.Equal(got.Weights, want.Weights) {
		t.Error("the resumed run differs")
	}
}

func TestSparseStepsTakeNoiseAndWeightsButNotDropout(t *testing.T) {
	for dropout, sparse := range map[float32]bool{0: true, 0.1: false} {
		r := must(disturbed(t.Context(), thousandClusters(), func(o *train.Options) {
			o.Steps, o.Dropout, o.Noise, o.ClassWeights.Balanced = 3, dropout, 0.01, true
		}))
		if (r.ActiveUnits != nil) != sparse {
			t.Errorf("with a dropout of %g the active units are %v", dropout, r.ActiveUnits)
		}
	}
}

// For normal classes about -1 and +1, the best boundary is at half the logarithm of the ratio of their total weights.
func TestWeightsMoveTheBoundaryToWhereBayesPutsIt(t *testing.T) {
	const rows = 20000 // nine of class a for each of class b
	random := rand.New(rand.NewPCG(1, 1))
	d := &datasets.Dataset{Columns: []datasets.Column{{Name: "x"}}, X: datasets.NewMatrix(rows, 1)}
	d.Classes = []string{"a", "b"}
	var rowWeights []float32
	for row := range rows {
		label := int32(row % 10 / 9)
		d.X.Data[row] = float32(random.NormFloat64()) + float32(2*label-1)
		d.Labels, rowWeights = append(d.Labels, label), append(rowWeights, float32(1+2*label))
	}
	const log3 = 1.0986
	for weights, want := range map[string]float32{
		"a=1": log3, "balanced": 0, "b=3": log3 / 2, "balanced,a=3": log3 / 2,
		"": log3 / 2, // by the weights of the rows
	} {
		c := &models.Classifier{
			Schema:  must(datasets.Fit(d, datasets.Raw)),
			Network: must(models.NewNetwork(models.Architecture{1, 2}, graph.Linear, 1)),
		}
		o := train.Options{Settings: train.Settings{Rate: 0.05, Momentum: 0.9, Batch: 500, Epochs: 15}}
		if weights == "" {
			data := graph.Data{X: d.X.Data, Labels: d.Labels, RowWeights: rowWeights}
			must(train.Network(t.Context(), c.Network, data, 0, o))
		} else {
			o.ClassWeights = must(train.ParseClassWeights(strings.Split(weights, ",")...))
			must(train.Classifier(t.Context(), c, d, nil, o))
		}
		w, b := c.Network.Layers[0].Weight.Data, c.Network.Layers[0].Bias
		boundary := (b[0] - b[1]) / (w[1] - w[0])
		if !(max(boundary-want, want-boundary) < 0.05) {
			t.Errorf("with the weights %q the boundary is at %g, want %g", weights, boundary, want)
		}
	}
}
