package main

import (
	"context"
	"fmt"
)

func Example() {
	fmt.Println(run(context.Background()))
	// Output:
	// certified invertible: false untrained, true trained
	// <nil>
}
