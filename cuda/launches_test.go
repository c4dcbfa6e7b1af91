package cuda

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orient/orient/cuda/internal/driver"
	"github.com/orient/orient/cuda/internal/kernels"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/conformance"
	"github.com/orient/orient/models"
)

// notebook is a card that runs nothing and notes its launches, so that networks of any size can be planned.
type notebook struct {
	free     int64
	next     pointer
	launches []driver.Launch
}

func (n *notebook) Do(f func() error) error           { return f() }
func (n *notebook) Available() (int64, error)         { return n.free, nil }
func (n *notebook) Free(pointer) error                { return nil }
func (n *notebook) NewStream() (driver.Stream, error) { return n, nil }
func (n *notebook) Upload(pointer, []byte) error      { return nil }
func (n *notebook) Download([]byte, pointer) error    { return nil }
func (n *notebook) Zero(pointer, int) error           { return nil }
func (n *notebook) Wait() error                       { return nil }
func (n *notebook) Handle() uintptr                   { return 0 }
func (n *notebook) Close() error                      { return nil }

func (n *notebook) Time(f func() error) (time.Duration, error) { return 0, f() }

func (n *notebook) Allocate(bytes int) (pointer, error) {
	n.next += pointer(bytes)
	return 256 + n.next - pointer(bytes), nil
}

func (n *notebook) Launch(l driver.Launch) error {
	n.launches = append(n.launches, l)
	return nil
}

// onH100 opens a network of the given widths on a notebook with an H100's sizes.
func onH100(t *testing.T, free int64, batch int, widths ...int) (*engine, *notebook, error) {
	t.Helper()
	network, err := models.NewNetwork(widths, graph.Tanh, 1)
	if err != nil {
		t.Fatal(err)
	}
	model, b, n := network.Model(graph.CrossEntropy), Backend{NoCuBLAS: true}, &notebook{free: free}
	job := graph.Job{Model: model, Weights: make([]float32, model.Size()), Batch: batch, Data: graph.Data{X: make([]float32, widths[0]), Labels: []int32{0}}}
	plan, err := b.lower(job)
	if err != nil {
		t.Fatal(err)
	}
	h100 := card{Card: driver.Card{Memory: 80 << 30, Processors: 132, Shared: 227 << 10}, context: n}
	e := &engine{queue: queue{card: h100}, options: rig{Backend: b}, job: job, plan: plan}
	_ = e.do(e.prepare) // the next call repeats its error
	return e, n, e.do(e.start)
}

// parameters counts a kernel's parameters in the PTX, which must all be 8 bytes wide.
func parameters(t *testing.T, kernel kernels.Kernel) int {
	list := regexp.MustCompile(`(?s)\.entry ` + kernels.Names[kernel] + `\((.*?)\)`).FindStringSubmatch(kernels.PTX)[1]
	if strings.Count(list, ".param ") != strings.Count(list, ".param .u64")+strings.Count(list, ".param .f64") {
		t.Errorf("%s has a narrow parameter: %s", kernels.Names[kernel], list)
	}
	return strings.Count(list, ".param ")
}

func TestLaunchesOnAnH100(t *testing.T) {
	seen := map[kernels.Kernel]bool{}
	for _, c := range []struct {
		widths                   []int
		batch, launches, busiest int
	}{
		{[]int{4, 12, 256, 8}, 256, 2, 64},
		{[]int{4, 12, 256, 8}, 4096, 2, 128},
		{[]int{4, 256, 256, 8}, 256, 14, 64},
		{[]int{6, 18, 4096, 32}, 1024, 10, 128},
		{[]int{8, 24, 65536, 128}, 1024, 10, 128},
		{[]int{10, 40, 1 << 20, 4}, 4096, 2*12 + 1, 132}, // in two chunks
	} {
		e, n, err := onH100(t, 79<<30, c.batch, c.widths...)
		if err == nil {
			err = e.Train(make([]int32, c.batch), []float32{1})
		}
		if err != nil || len(n.launches) > c.launches {
			t.Errorf("%v: %d launches a step, want at most %d; %v", c.widths, len(n.launches), c.launches, err)
		}
		for _, l := range n.launches {
			name, isProduct := kernels.Names[l.Kernel], strings.HasPrefix(kernels.Names[l.Kernel], "product")
			// A product's seventh to ninth arguments are its sides.
			mayBeLarge := l.Kernel == kernels.Tile || strings.HasPrefix(name, "fused")
			heavy := mayBeLarge || isProduct && l.Args[6]*l.Args[7]*l.Args[8] >= 1<<24
			if heavy && l.Blocks*l.Slices < c.busiest {
				t.Errorf("%v: %s has only %d x %d blocks", c.widths, name, l.Blocks, l.Slices)
			}
			if l.Slices > 65535 || !mayBeLarge && l.Shared > 48<<10 {
				t.Errorf("%v: %s exceeds a limit: %+v", c.widths, name, l)
			}
			if !seen[l.Kernel] && len(l.Args) != parameters(t, l.Kernel) {
				t.Errorf("%s is given %d arguments", name, len(l.Args))
			}
			seen[l.Kernel] = true
		}
	}
	for _, size := range kernels.FusedSizes {
		if !seen[size.Forward] || !seen[size.Backward] {
			t.Errorf("no layer with %d outputs was fused", size.Outputs)
		}
	}
}

func TestABatchIsSplitToFitTheMemory(t *testing.T) {
	var chunks []int
	for _, free := range []int64{8 << 30, 1 << 30, 300 << 20} {
		e, n, err := onH100(t, free, 4096, 8, 33, 65536, 128)
		if err != nil || int64(n.next) > free {
			t.Fatalf("took %d of %d bytes: %v", n.next, free, err)
		}
		chunks = append(chunks, e.regime.(*wide).chunk)
	}
	if !slices.Equal(chunks, []int{4096, 1024, 128}) { // a row takes 512 KiB, and the weights four times 41 MiB
		t.Errorf("rows at a time: %v", chunks)
	}
	_, n, err := onH100(t, 100<<20, 4096, 8, 33, 65536, 128)
	if err == nil || !regexp.MustCompile(`needs 1\d\d MiB of GPU memory`).MatchString(err.Error()) || n.next != 0 {
		t.Errorf("after allocating %d bytes: %v", n.next, err)
	}
}

// Each of these has a wide layer that something else reads or shares, and so must stay in memory.
func TestOnlyALayerThatNothingElseNeedsIsCollapsed(t *testing.T) {
	skip, tied := chain(8, 3, 6, 6, 2), chain(8, 3, 6, 3)
	skip.Wiring, tied.Wiring, tied.Loss = conformance.Skip, conformance.Tied, graph.SquaredError
	for name, c := range map[string]conformance.Case{"chain": chain(8, 3, 6, 2), "skip": skip, "tied": tied} {
		plan, err := Backend{}.lower(c.Job())
		if err != nil {
			t.Fatal(err)
		}
		for at := range plan.Forward {
			collapsed, _ := collapse(plan, at)
			if (collapsed != nil) != (name == "chain" && at == 0) {
				t.Errorf("%s: step %d collapsed: %v", name, at, collapsed != nil)
			}
		}
	}
}
