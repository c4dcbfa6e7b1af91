package train_test

import (
	"context"
	"fmt"
	"log"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/train"
)

func ExampleClassifier() {
	ctx := context.Background()
	problem, err := datasets.Open(ctx, "cubes:dim=3,levels=1", datasets.Options{})
	if err != nil {
		log.Fatal(err)
	}
	model, err := models.Random{Architecture: models.Architecture{3, 8, 8, 4}, Seed: 1}.Classifier(problem.Train)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := train.Classifier(ctx, model, problem.Train, nil, train.FromRandom(model.Network)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Accuracy(ctx, cpu.Backend{}, problem.Test))
	// Output: 1 <nil>
}
