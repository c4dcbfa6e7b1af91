// Command invertibility squeezes the 4-cube through three units, and tries to
// prove, before and after training, that no layer merges two of its clusters.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/models"
	"github.com/orient/orient/models/autoencoder"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	problem, err := datasets.NestedCubes(4, 1).Generate()
	if err != nil {
		return err
	}
	rows := problem.Train
	model, err := autoencoder.Random{Architecture: models.Architecture{4, 16, 3, 16, 4}, Seed: 1}.Model(rows)
	if err != nil {
		return err
	}
	before, err := model.Certify(ctx, rows, 0)
	if err != nil {
		return err
	}
	if _, err := model.Train(ctx, rows, nil, model.Options(rows.X.Rows)); err != nil {
		return err
	}
	after, err := model.Certify(ctx, rows, 0)
	if err != nil {
		return err
	}
	fmt.Printf("certified invertible: %t untrained, %t trained\n", before.Invertible, after.Invertible)
	return nil
}
