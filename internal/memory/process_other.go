//go:build !linux

package memory

import "math"

// processLimit is infinite here: macOS does not enforce ulimit -v, and Windows has none.
func processLimit() float64 { return math.Inf(1) }
