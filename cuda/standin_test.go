//go:build standin

package cuda

// The tests with this tag need the stand-in driver of testdata/standin on the
// library path, and fail without it. .ci/cuda runs them.

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/orient/orient/cuda/internal/library"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/cpu"
)

var standin struct {
	Count func(name string) int64 `c:"standin_count"`
}

var reference = cpu.Backend{Threads: 1}

func TestMain(m *testing.M) {
	lib, err := library.Open("libcuda.so.1")
	if err == nil {
		err = lib.Bind(&standin)
	}
	if err != nil {
		fmt.Println("these tests need the stand-in driver; run .ci/cuda:", err)
		os.Exit(1)
	}
	status := m.Run()
	for _, resource := range []string{"allocations", "streams", "graphs", "handles", "events", "pinned buffers"} {
		if n := standin.Count(resource); n != 0 && status == 0 {
			fmt.Println("left unreleased:", n, resource)
			status = 1
		}
	}
	os.Exit(status)
}

// replays reports whether this binding records graphs.
func replays() bool { return Binding == "run-time" }

// counting returns a function that tells how much a count of the stand-in's has grown.
func counting(name string) func() int {
	before := standin.Count(name)
	return func() int { return int(standin.Count(name) - before) }
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func open(t *testing.T, b graph.Backend, job graph.Job) graph.Engine {
	t.Helper()
	e, err := b.Open(job)
	must(t, err)
	t.Cleanup(func() { must(t, e.Close()) })
	return e
}

// steps returns rows and rates for n full steps, going round the job's data.
func steps(job graph.Job, n int) (rows []int32, rates []float32) {
	for i := range n * job.Batch {
		rows = append(rows, int32(i*11%job.Rows()))
	}
	for i := range n {
		rates = append(rates, 0.01/float32(1+i%5))
	}
	return rows, rates
}

func wantLine(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got the error %q, want one line with %q", err, part)
		}
	}
}
