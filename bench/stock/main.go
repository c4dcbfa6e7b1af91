// Command stock times the network of "orient bench" written in gorgonia's own
// ops, on its tape machine with its Adam solver, and prints the samples a second.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"time"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/orient/orient/models"
)

const rows = 25600

func main() {
	architecture := flag.String("arch", "4-12-256-8", "every width from input to output")
	batch := flag.Int("batch", 256, "rows in a step")
	duration := flag.Duration("time", 2*time.Second, "how long to measure, after a warm-up")
	flag.Parse()
	widths, err := models.ParseArchitecture(*architecture)
	if err != nil || *batch < 2 || *batch > rows {
		log.Fatalf("give an architecture, and a batch of 2 to %d rows (%v)", rows, err)
	}
	step := trainer(widths, *batch)
	if err := step(); err != nil {
		log.Fatal(err)
	}
	samples, began := 0, time.Now()
	for ; time.Since(began) < *duration; samples += *batch {
		if err := step(); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(float64(samples) / time.Since(began).Seconds())
}

// trainer returns a function that takes one step, on the next batch of shuffled random rows.
func trainer(widths []int, batch int) func() error {
	g, n, k := G.NewGraph(), widths[0], widths[len(widths)-1]
	matrix := func(name string, rows, cols int, init G.InitWFn) *G.Node {
		return G.NewMatrix(g, tensor.Float32, G.WithShape(rows, cols), G.WithName(name), G.WithInit(init))
	}
	// A product with a column of ones adds a bias faster than BroadcastAdd does.
	x, target, ones := matrix("x", batch, n, G.Zeroes()), matrix("target", batch, k, G.Zeroes()), matrix("ones", batch, 1, G.Ones())
	y, params := x, G.Nodes{}
	for i, out := range widths[1:] {
		w, b := matrix(fmt.Sprint("w", i), widths[i], out, G.GlorotU(1)), matrix(fmt.Sprint("b", i), 1, out, G.Zeroes())
		y, params = G.Must(G.Tanh(G.Must(G.Add(G.Must(G.Mul(y, w)), G.Must(G.Mul(ones, b)))))), append(params, w, b)
	}
	if _, err := G.Grad(G.Must(G.Mean(G.Must(G.Square(G.Must(G.Sub(y, target)))))), params...); err != nil {
		log.Fatal(err)
	}
	vm, solver := G.NewTapeMachine(g, G.BindDualValues(params...)), G.NewAdamSolver(G.WithLearnRate(1e-3))

	inputs, targets := make([]float32, rows*n), slices.Repeat([]float32{-1}, rows*k)
	for i := range inputs {
		inputs[i] = float32(rand.NormFloat64())
	}
	for row := range rows {
		targets[row*k+rand.IntN(k)] = 1
	}
	var order []int
	gather := func(node *G.Node, data []float32, width int) error {
		picked := make([]float32, 0, batch*width)
		for _, row := range order[:batch] {
			picked = append(picked, data[row*width:][:width]...)
		}
		return G.Let(node, tensor.New(tensor.WithShape(batch, width), tensor.WithBacking(picked)))
	}
	return func() error {
		defer vm.Reset()
		if len(order) < batch {
			order = rand.Perm(rows)
		}
		err := errors.Join(gather(x, inputs, n), gather(target, targets, k), vm.RunAll(), solver.Step(G.NodesToValueGrads(params)))
		order = order[batch:]
		return err
	}
}
