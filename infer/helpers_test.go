package infer_test

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/infer"
	"github.com/orient/orient/models"
)

const (
	storedFolder  = "../cmd/orient/testdata/format1/"
	stoppedFolder = "../cmd/orient/testdata/stopped1/"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// served saves a model and loads it again.
func served(tb testing.TB, save func(path string) error) *infer.Model {
	path := filepath.Join(tb.TempDir(), "model")
	err := save(path)
	if err != nil {
		tb.Fatal(err)
	}
	return must(infer.Load(path))
}

// cubes is the paper's problem: 4 inputs, 256 clusters and 8 classes.
func cubes() *datasets.Problem { return must(datasets.NestedCubes(4, 2).Generate()) }

func randomNetwork(d *datasets.Dataset, f graph.Activation, widths ...int) *models.Classifier {
	return must(models.Random{Architecture: widths, Activation: f, Gain: 0.7, Seed: 1}.Classifier(d))
}

// scattered returns the first rows of d, each moved by noise of its own size, from none to far beyond the data.
func scattered(d *datasets.Dataset, rows int) *datasets.Dataset {
	random := rand.New(rand.NewPCG(1, 2))
	picked := make([]int32, rows)
	for i := range picked {
		picked[i] = random.Int32N(int32(d.X.Rows))
	}
	d = d.Subset(picked)
	for i := range rows {
		size := []float64{0, 0.3, 1, 30}[i%4]
		for j := range d.X.Row(i) {
			d.X.Row(i)[j] += float32(size * random.NormFloat64())
		}
	}
	return d
}

// checkRow holds every way of asking to the class that a row should have, and returns its probabilities.
func checkRow[R infer.Row](t *testing.T, m *infer.Model, row R, want string) []float32 {
	t.Helper()
	p := make([]float32, len(m.Classes()))
	err := infer.ProbabilitiesOf(m, p, row)
	if err != nil {
		t.Fatal(err)
	}
	class, likeliest := must(infer.ClassOf(m, row)), m.Classes()[graph.ArgMax(p)]
	if class != want || likeliest != want {
		t.Fatalf("%v has class %q and probabilities %v; want %q", row, class, p, want)
	}
	var sum float32
	for _, v := range p {
		sum += v
	}
	if !(sum > 1-1e-5 && sum < 1+1e-5) || slices.Min(p) < 0 {
		t.Fatalf("%v has probabilities %v", row, p)
	}
	return p
}
