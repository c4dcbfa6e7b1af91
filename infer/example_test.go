package infer_test

import (
	"fmt"
	"log"

	"github.com/orient/orient/infer"
)

func Example() {
	m, err := infer.Load("../cmd/orient/testdata/format1/classifier.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	p := make([]float32, len(m.Classes()))
	err = m.Probabilities(p, []float32{5.1, 3.5, 1.4, 0.2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.2f\n", m.Classes(), p)
	// Output: [setosa versicolor virginica] [0.88 0.08 0.04]
}

func ExampleClassOf() {
	m, err := infer.Load("../cmd/orient/testdata/stopped1/soft-validated.finished.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(infer.ClassOf(m, map[string]any{"x": 45, "y": "3", "remark": "not a column of the model"}))
	// Output: b <nil>
}
