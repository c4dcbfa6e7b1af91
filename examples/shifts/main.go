// Command shifts trains a hard-tanh network on the majority of three bits,
// slides it along a stream of bits, and analyses the shifts of its layers.
package main

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/train"
	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/trained"
)

const majority = `left,middle,right,most
-1,-1,-1,low
-1,-1,1,low
-1,1,-1,low
1,-1,-1,low
-1,1,1,high
1,-1,1,high
1,1,-1,high
1,1,1,high`

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	problem, err := datasets.Open(ctx, "-", datasets.Options{Stdin: strings.NewReader(majority)})
	if err != nil {
		return err
	}
	random := models.Random{Architecture: models.Architecture{3, 8, 2}, Activation: graph.HardTanh, Seed: 1}
	model, err := random.Classifier(problem.Train)
	if err != nil {
		return err
	}
	if _, err := train.Classifier(ctx, model, problem.Train, nil, train.FromRandom(model.Network)); err != nil {
		return err
	}

	system, err := trained.Slide(ctx, model, []string{"-1", "1"}, sofic.Budget{})
	if err != nil {
		return err
	}
	analysis, err := sofic.Analyze(ctx, system, sofic.Options{})
	if err != nil {
		return err
	}
	fmt.Printf("the output has entropy %.12f\n", *analysis.Layers[1].Entropy)
	fmt.Println("it and the hidden layer are", analysis.Pairs[0].Verdict)
	return nil
}
