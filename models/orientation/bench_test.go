package orientation_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/orient/orient/models/orientation"
)

// BenchmarkLookUp predicts shuffled rows of the nested cubes on one thread, from 256 clusters to a million.
func BenchmarkLookUp(b *testing.B) {
	for _, dim := range []int{4, 7, 10} {
		b.Run(fmt.Sprint("clusters=", 1<<(2*dim)), func(b *testing.B) {
			p := open(b, fmt.Sprintf("cubes:dim=%d,levels=2,samples=1,test=%d", dim, 1<<(20-2*dim)))
			model, rows := must(orientation.Exact{Threads: 1}.Construct(b.Context(), p)), make([]int32, p.Test.X.Rows)
			for i, row := range rand.New(rand.NewPCG(1, 1)).Perm(len(rows)) {
				rows[i] = int32(row)
			}
			test := p.Test.Subset(rows)
			for b.Loop() {
				must(model.Predict(b.Context(), test))
			}
			b.ReportMetric(float64(b.N*len(rows))/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
