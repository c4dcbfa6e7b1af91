package orientation_test

import (
	"context"
	"fmt"
	"log"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/models/orientation"
	"github.com/orient/orient/models/train"
)

func ExampleExact_Construct() {
	ctx := context.Background()
	p, err := datasets.NestedCubes(4, 2).Generate()
	if err != nil {
		log.Fatal(err)
	}
	c, err := orientation.Exact{Layers: 4}.Construct(ctx, p)
	if err != nil {
		log.Fatal(err)
	}
	accuracy, err := c.Accuracy(ctx, p.Test)
	fmt.Println(c.Architecture(), c.Certified(), accuracy, err)
	fmt.Println(c.Planes().Equation(0, c.Schema.Inputs()))
	// Output:
	// 4-12-4-16-8 true 1 <nil>
	// x1 + 2 = 0
}

func ExampleMethod() {
	p, err := datasets.SparseClusters(100, 64).Generate()
	if err != nil {
		log.Fatal(err)
	}
	c, err := orientation.Exact{Method: orientation.Anneal}.Construct(context.Background(), p)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d planes, against a floor of %.1f\n", c.Planes().Len(), orientation.Level1Planes(100))
	// Output: 7 planes, against a floor of 6.6
}

func ExampleSoft() {
	ctx := context.Background()
	p, err := datasets.Open(ctx, "../../examples/iris.csv", datasets.Options{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := orientation.Soft{Seed: 1}.Classifier(ctx, p.Train)
	if err != nil {
		log.Fatal(err)
	}
	result, err := train.Classifier(ctx, model, p.Train, nil, orientation.FromSoft(model.Network, p.Train.X.Rows))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Accuracy > 0.95)
	// Output: true
}
