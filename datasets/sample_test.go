package datasets

import (
	"bytes"
	"slices"
	"testing"
)

func sampled(t *testing.T, spec string) *Problem {
	t.Helper()
	p, err := Open(t.Context(), spec, Options{Sample: true})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestPermutationsLeaveNothingOut(t *testing.T) {
	for n := range int64(300) {
		p, seen := newPermutation(n+1, uint64(n)), map[int64]bool{}
		for i := range n + 1 {
			if at := p.at(i); at < 0 || at > n || seen[at] {
				t.Fatalf("among %d, place %d holds %d", n+1, i, at)
			}
			seen[p.at(i)] = true
		}
	}
}

// Rows reached by their numbers, through waypoints or not, are those that are drawn one after another.
func TestStreamedRowsAreTheListedRows(t *testing.T) {
	for _, spec := range []string{
		"cubes:dim=7,levels=2,samples=65,test=0,rotate=2",
		"cubes:dim=1,levels=2,samples=270001,test=0",
		"sparse:clusters=3000,dim=2,classes=7,samples=350,radius=0.1",
	} {
		all, err := Open(t.Context(), spec, Options{})
		if err != nil {
			t.Fatal(err)
		}
		sample := sampled(t, spec).Train
		if sample.X.Rows != sampleRows || sample.Total() != int64(all.Train.X.Rows) {
			t.Fatalf("%s: %d rows stand for %d", spec, sample.X.Rows, sample.Total())
		}
		first := sample.Total() - 100 // so that the order wraps round
		got, err := sample.Whole.Shuffled(t.Context(), 5, 3, first, 2000)
		if err != nil {
			t.Fatal(err)
		}
		order := newPermutation(sample.Total(), mix(5)+3)
		for i := range got.X.Rows {
			row := int(order.at((first + int64(i)) % sample.Total()))
			if !slices.Equal(got.X.Row(i), all.Train.X.Row(row)) || got.Labels[i] != all.Train.Labels[row] {
				t.Fatalf("%s: row %d is %v, want %v", spec, row, got.X.Row(i), all.Train.X.Row(row))
			}
		}
		counts := make([]int, all.Geometry.Centres.Rows)
		for _, cluster := range sample.Clusters {
			counts[cluster]++
		}
		if slices.Max(counts)-slices.Min(counts) > 1 {
			t.Errorf("%s: the sample has from %d to %d rows of a cluster", spec, slices.Min(counts), slices.Max(counts))
		}
	}
}

// With 2^36 clusters nothing can be listed, so each row is checked against the definition of the problem.
func TestRowsOfAVastProblemLieInTheirClass(t *testing.T) {
	p := sampled(t, "cubes:dim=9,levels=4")
	if p.Train.Total() != 100<<36 || p.Geometry.Centres.Rows != 0 {
		t.Fatalf("%d rows and %d centres", p.Train.Total(), p.Geometry.Centres.Rows)
	}
	shuffled, _ := p.Train.Whole.Shuffled(t.Context(), 1, 0, 99<<36, 1000)
	fresh, _ := p.Train.Whole.Fresh(t.Context(), 1000)
	seen := map[[9]float32]bool{}
	for _, d := range []*Dataset{p.Train, p.Test, shuffled, fresh} {
		for row := range 1000 {
			var class, first int32
			var squares float32
			for axis, x := range d.X.Row(row) {
				digit := int32((x + 16) / 2)
				if axis == 0 {
					first = digit
				}
				class |= (digit ^ first) & 1 << axis >> 1
				squares += (x - float32(2*digit-15)) * (x - float32(2*digit-15))
			}
			if class != d.Labels[row] || squares > 0.4901 || seen[[9]float32(d.X.Row(row))] {
				t.Fatalf("row %v of class %d is misplaced or repeated", d.X.Row(row), d.Labels[row])
			}
			seen[[9]float32(d.X.Row(row))] = true
		}
	}
}

func TestASampleWritesItsWhole(t *testing.T) {
	const spec = "cubes:dim=1,levels=2,samples=262200,test=0"
	all, err := Open(t.Context(), spec, Options{})
	if err != nil {
		t.Fatal(err)
	}
	var got, want bytes.Buffer
	if err := all.Train.WriteCSV(t.Context(), &want); err != nil {
		t.Fatal(err)
	}
	if err := sampled(t, spec).Train.WriteCSV(t.Context(), &got); err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Errorf("wrote %d bytes, want %d: %v", got.Len(), want.Len(), err)
	}
}

// A GPU waits unless the host makes rows as fast as it trains on them.
func BenchmarkShuffledRows(b *testing.B) {
	p, err := Open(b.Context(), "cubes:dim=8,levels=2", Options{Sample: true})
	for err == nil && b.Loop() {
		_, err = p.Train.Whole.Shuffled(b.Context(), 1, 0, 0, sampleRows)
	}
	if err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(float64(b.N*sampleRows)/b.Elapsed().Seconds(), "rows/s")
}
