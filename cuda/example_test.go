package cuda_test

import (
	"context"
	"fmt"
	"log"

	"github.com/orient/orient/cuda"
	"github.com/orient/orient/datasets"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/models"
)

// The same program runs with and without a GPU.
func ExampleBackend_Or() {
	backend := cuda.Backend{}.Or(cpu.Backend{}, func(why string) { log.Print(why) })

	network, err := models.NewNetwork(models.Architecture{2, 3, 1}, graph.Tanh, 1)
	if err != nil {
		log.Fatal(err)
	}
	network.Layers[1].Bias[0] = 0.5
	outputs, err := network.Apply(context.Background(), backend, datasets.NewMatrix(2, 2))
	fmt.Println(outputs.Data, err)
	// Output: [0.5 0.5] <nil>
}
