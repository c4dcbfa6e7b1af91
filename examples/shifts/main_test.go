package main

import (
	"context"
	"fmt"
)

func Example() {
	fmt.Println(run(context.Background()))
	// Output:
	// the output has entropy 0.579193702797
	// it and the hidden layer are not-conjugate
	// <nil>
}
