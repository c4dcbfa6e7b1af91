package sofic_test

import (
	"context"
	"fmt"
	"log"

	"github.com/orient/orient/sofic"
	"github.com/orient/orient/sofic/cellular"
)

// In the even shift, an even number of 0s lies between any two 1s.
func ExampleShift() {
	ctx := context.Background()
	even, err := sofic.New(ctx, sofic.Graph{
		Alphabet: []string{"0", "1"},
		States:   2,
		Edges:    []sofic.Edge{{From: 0, To: 0, Label: 1}, {From: 0, To: 1, Label: 0}, {From: 1, To: 0, Label: 0}},
	}, sofic.Budget{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(even.Zeta(ctx))
	fmt.Println(even.GrowthPolynomial(ctx))
	fmt.Println(even.Forbidden(ctx, 3))
	// Output:
	// (1 + x) / (1 - x - x^2) <nil>
	// x^2 - x - 1 <nil>
	// [101 10001 1000001] false <nil>
}

// This is Example 1 of the paper.
func ExampleAnalyze() {
	network, err := cellular.Parse([]byte(`{"layers": [
		{"a": 2.2, "z": -1.2, "weights": {"-1": -4, "1": -2}},
		{"a": 1.7, "z": 0.3, "weights": {"-1": -2.6, "1": -1.4}}]}`))
	if err != nil {
		log.Fatal(err)
	}
	analysis, err := sofic.Analyze(context.Background(), network, sofic.Options{})
	if err != nil {
		log.Fatal(err)
	}
	output, pair := analysis.Layers[1], analysis.Pairs[0]
	fmt.Println(*output.Entropy, output.Polynomial)
	fmt.Println(pair.Verdict, *pair.Certificate.Code)
	// Output:
	// 0.281199574323 x^3 - x - 1
	// conjugate {-1 1 [{- +} {+ -}]}
}
