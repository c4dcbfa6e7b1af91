package main

import (
	"testing"

	"github.com/orient/orient/graph"
)

func Example() {
	main()
	// Output: 100% of the rows
}

func TestTheModelNeedsNoTapeMachine(t *testing.T) {
	if _, err := graph.Compile(model); err != nil {
		t.Error(err)
	}
}
