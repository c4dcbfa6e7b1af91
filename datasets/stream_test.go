package datasets_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/orient/orient/datasets"
)

// allocation returns all the bytes that opening allocates, freed or not, as a multiple of the float32 matrix.
func allocation(t testing.TB, source string, opts options) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	d := open(t, source, opts).Train
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc-before.TotalAlloc) / float64(4*len(d.X.Data))
}

func TestReadersStream(t *testing.T) {
	if testing.Short() {
		t.Skip("reads about 50 MB")
	}
	const rows = 150_000
	dense := strings.Repeat("0.25,-17,3e2,red,?,6,7,8,9,10,a\n", rows)
	for name, text := range map[string]string{
		"CSV":            dense,
		"decimal commas": strings.NewReplacer(",", ";", ".", ",", "\n", "\r\r\n").Replace(dense),
		"ARFF":           strings.Repeat("@attribute a real\n", 3) + "@attribute b {red}\n" + strings.Repeat("@attribute c real\n", 6) + "@attribute d {a}\n@data\n" + dense,
		"LIBSVM":         strings.Repeat("1 2:0.25 10:3\n", rows),
	} {
		file, pipe := allocation(t, writeFile(t, "data", text), options{}), allocation(t, "-", options{Stdin: strings.NewReader(text)})
		if file > 3 || pipe > 3 {
			t.Errorf("%s allocates %.2f times its matrix from a file and %.2f times from a pipe", name, file, pipe)
		}
	}
}

// BenchmarkReadCSV reads the 4-dimensional cubes. The time for a row should not depend on their number.
func BenchmarkReadCSV(b *testing.B) {
	for _, rows := range []int{1_000_000, 10_000_000} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "cubes.csv")
			f, err := os.Create(path)
			if err != nil {
				b.Fatal(err)
			}
			defer func() { _ = f.Close() }()
			if err := open(b, fmt.Sprintf("cubes:levels=1,test=0,samples=%d", rows/16), options{}).Train.WriteCSV(b.Context(), f); err != nil {
				b.Fatal(err)
			}
			var matrices float64
			for b.Loop() {
				matrices = allocation(b, path, options{})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
			b.ReportMetric(matrices, "matrices")
		})
	}
}

func BenchmarkGenerateCubes(b *testing.B) {
	for b.Loop() {
		if _, err := datasets.NestedCubes(8, 2).Generate(); err != nil {
			b.Fatal(err)
		}
	}
}
