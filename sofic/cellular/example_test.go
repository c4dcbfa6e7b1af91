package cellular_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
)

// This is Example 1 of the paper.
func ExampleReduce() {
	network := &cellular.Network{Layers: []cellular.Layer{
		{A: "2.2", Z: "-1.2", Weights: map[int]json.Number{-1: "-4", 1: "-2"}},
		{A: "1.7", Z: "0.3", Weights: map[int]json.Number{-1: "-2.6", 1: "-1.4"}},
	}}
	reduction, err := cellular.Reduce(context.Background(), network, 3, sofic.Budget{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reduction.Reason)
	fmt.Println(reduction.Network.Layers)
	// Output:
	// one layer has the same output shift
	// [a 2, z 2, weights {-1: -2, 1: -2}]
}

// Example 2 of the paper is given by its local patterns.
func ExampleNetwork() {
	network := &cellular.Network{Patterns: [][]string{{"-+", "-+"}, {"++", "-+"}, {"--", "+-"}, {"-+", "++"}, {"+-", "+-"}, {"++", "++"}}}
	analysis, err := sofic.Analyze(context.Background(), network, sofic.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, layer := range analysis.Layers {
		fmt.Println(*layer.Entropy, layer.Forbidden.Words)
	}
	fmt.Println(analysis.Pairs[0].Verdict)
	// Output:
	// 0.48121182506 [--]
	// 0.48121182506 [--]
	// conjugate
}

func ExampleTakeCensus() {
	census, err := cellular.TakeCensus(context.Background(), cellular.CensusOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(census.Networks, census.Empty, census.Conjugate, census.NotConjugate, census.Unknown)
}
