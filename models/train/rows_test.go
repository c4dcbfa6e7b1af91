package train

import (
	"math/rand/v2"
	"testing"
)

// Stopped runs of the first release were shuffled by math/rand, and must go on in the same order.
func TestBelowDrawsAsTheLibraryDoes(t *testing.T) {
	ours, theirs := rand.NewPCG(1, 2), rand.New(rand.NewPCG(1, 2))
	for i := range uint64(2000) {
		for _, n := range []uint64{i + 1, 1<<63 + i} { // half of the draws for the second are rejected
			if got, want := below(ours, n), theirs.Uint64N(n); got != want {
				t.Fatalf("below %d: got %d, want %d", n, got, want)
			}
		}
	}
}
