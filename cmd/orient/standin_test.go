//go:build standin

package main

import (
	"io"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestStandIn needs the stand-in driver on the library path, as .ci/cuda puts it.
func TestStandIn(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/standin",
		Setup: func(env *testscript.Env) error {
			env.Setenv("LD_LIBRARY_PATH", os.Getenv("LD_LIBRARY_PATH"))
			return nil
		},
	})
}

func TestStandInRanksTakeGPUsInTurn(t *testing.T) {
	for rank, want := range []string{"cuda:0", "cuda:1", "cuda:0"} {
		f := deviceFlags{device: "auto", localRank: rank}
		if backend, err := f.backend(&console{log: io.Discard}); err != nil || backend.Name() != want {
			t.Errorf("rank %d got %v and %v, want %s", rank, backend, err, want)
		}
	}
}
