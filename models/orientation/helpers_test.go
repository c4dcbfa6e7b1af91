package orientation_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/models/orientation"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t testing.TB, source string) *datasets.Problem {
	return must(datasets.Open(t.Context(), source, datasets.Options{}))
}

// blind returns a generated problem as a file would give it: rows, and no geometry.
func blind(t testing.TB, spec string) *datasets.Problem {
	p := open(t, spec)
	return &datasets.Problem{Train: p.Train, Test: p.Test}
}

func csv(t testing.TB, text string) *datasets.Problem {
	return must(datasets.Open(t.Context(), "-", datasets.Options{Stdin: strings.NewReader(text)}))
}

// table returns a problem whose row i and its class come from row.
func table(rows, cols, classes int, row func(i int, x []float32) int) *datasets.Problem {
	d := &datasets.Dataset{Source: "table", Label: "class", X: datasets.NewMatrix(rows, cols)}
	for j := range cols {
		d.Columns = append(d.Columns, datasets.Column{Name: fmt.Sprint("x", j+1)})
	}
	for class := range classes {
		d.Classes = append(d.Classes, fmt.Sprint(class))
	}
	for i := range rows {
		d.Labels = append(d.Labels, int32(row(i, d.X.Row(i))))
	}
	return &datasets.Problem{Train: d}
}

// noise is standard normal rows whose classes have nothing to do with them.
func noise(rows, cols, classes int) *datasets.Problem {
	random := rand.New(rand.NewPCG(1, 2))
	return table(rows, cols, classes, func(i int, x []float32) int {
		for j := range x {
			x[j] = float32(random.NormFloat64())
		}
		return i % classes
	})
}

// iris returns the example table with three tenths held out.
func iris(t testing.TB) *datasets.Problem {
	d := open(t, "../../examples/iris.csv").Train
	kept, held := d.Split(0.3, 1)
	return &datasets.Problem{Train: d.Subset(kept), Test: d.Subset(held)}
}

// certified constructs a model, and checks its certificate by predicting.
func certified(t *testing.T, e orientation.Exact, p *datasets.Problem) *orientation.Construction {
	t.Helper()
	c := must(e.Construct(t.Context(), p))
	if accuracy := must(c.Accuracy(t.Context(), p.Train)); !c.Certified() || c.Capped || accuracy != 1 {
		t.Fatalf("%v: certified %t, capped %t, training accuracy %g", c.Architecture(), c.Certified(), c.Capped, accuracy)
	}
	return c
}

// values is the oracle for W x + w0.
func values(p orientation.Planes, x []float32) []float64 {
	z := make([]float64, p.Len())
	for i := range z {
		for j, w := range p.Normals.Row(i) {
			z[i] += float64(w) * float64(x[j])
		}
		z[i] += float64(p.Offsets[i])
	}
	return z
}
