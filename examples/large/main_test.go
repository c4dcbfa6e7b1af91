package main

import (
	"context"
	"fmt"
)

func Example() {
	fmt.Println(run(context.Background(), 4))
	// Output:
	// 4-12-256-8: 100% of the test rows
	// <nil>
}
