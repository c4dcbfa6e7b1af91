// Command large trains a nested-cube problem on the best device there is. It
// disturbs the exact weights first, so that there is something to learn.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/orient/orient/cuda"
	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models/orientation"
	"github.com/orient/orient/models/train"
)

func main() {
	dim := flag.Int("dim", 6, "dimensions; 8 gives 65,536 clusters")
	flag.Parse()
	if err := run(context.Background(), *dim); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, dim int) error {
	cubes := datasets.NestedCubes(dim, 2)
	cubes.Samples, cubes.Test = 10, 2
	problem, err := cubes.Generate()
	if err != nil {
		return err
	}
	model, err := orientation.Exact{}.Classifier(problem)
	if err != nil {
		return err
	}
	if err := model.Network.Perturb(0.25, 1); err != nil {
		return err
	}

	options := train.FromWeights(model.Network)
	options.OnNotice = func(text string) { log.Print(text) }
	options.OnEpoch = func(e train.Epoch) { log.Printf("epoch %d, loss %.4f", e.Epoch, *e.Loss) }
	options.Backend = cuda.Backend{}.Or(cpu.Backend{}, options.OnNotice)
	if _, err := train.Classifier(ctx, model, problem.Train, nil, options); err != nil {
		return err
	}

	accuracy, err := model.Accuracy(ctx, options.Backend, problem.Test)
	if err != nil {
		return err
	}
	fmt.Printf("%v: %.0f%% of the test rows\n", model.Network.Architecture(), 100*accuracy)
	return nil
}
