package train_test

import (
	"testing"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models/orientation"
)

// BenchmarkSparseStep is for profiling: steps of 8-24-65536-128 from disturbed weights, on one thread.
func BenchmarkSparseStep(b *testing.B) {
	const batch = 256
	p := must(datasets.Open(b.Context(), "cubes:dim=8,levels=2,samples=1,test=0", datasets.Options{}))
	n := must(orientation.Exact{}.Classifier(p)).Network
	if err := n.Perturb(0.25, 1); err != nil {
		b.Fatal(err)
	}
	centred, _ := n.Centred()
	job := graph.Job{
		Model: centred.Model(graph.CrossEntropy), Weights: n.Weights(), Batch: batch,
		Data: graph.Data{X: p.Train.X.Data, Labels: p.Train.Labels}, Optimizer: graph.NewOptimizer(graph.Adam),
	}
	centred.Centre(job.Weights)
	engine := must(cpu.Backend{Threads: 1}.Open(job))
	rows, row := make([]int32, batch), int32(0)
	for b.Loop() {
		for i := range rows {
			row = (row*5 + 40503) & (1<<16 - 1) // visits every row, in a scattered order
			rows[i] = row
		}
		if err := engine.Train(rows, []float32{0.001}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.N)*batch/b.Elapsed().Seconds(), "rows/s")
	if err := engine.Close(); err != nil {
		b.Fatal(err)
	}
}
