// This is the least program that serves a model, built by a test of its size.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/orient/orient/infer"
)

func main() {
	m, err := infer.Load(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	p := make([]float32, len(m.Classes()))
	fmt.Println(m.Probabilities(p, make([]float32, len(m.Features()))), p)
	fmt.Println(infer.ClassOf(m, map[string]any{}))
}
