// Command finetune writes down a network's weights from the clusters of a
// table, and then fine-tunes them. Its argument is the table's file.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models/orientation"
	"github.com/orient/orient/models/train"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("give a table, such as examples/iris.csv")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, table string) error {
	problem, err := datasets.Open(ctx, table, datasets.Options{})
	if err != nil {
		return err
	}
	kept, held := problem.Train.Split(0.3, 1)
	rows, unseen := problem.Train.Subset(kept), problem.Train.Subset(held)

	model, err := orientation.Soft{Seed: 1}.Classifier(ctx, rows)
	if err != nil {
		return err
	}
	before, err := model.Accuracy(ctx, cpu.Backend{}, unseen)
	if err != nil {
		return err
	}
	if _, err := train.Classifier(ctx, model, rows, nil, orientation.FromSoft(model.Network, len(kept))); err != nil {
		return err
	}
	after, err := model.Accuracy(ctx, cpu.Backend{}, unseen)
	if err != nil {
		return err
	}
	fmt.Printf("%v on unseen rows: %.1f%% as constructed, %.1f%% fine-tuned\n", model.Network.Architecture(), 100*before, 100*after)
	return nil
}
