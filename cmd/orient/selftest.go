package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/orient/orient/cuda"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/conformance"
	"github.com/orient/orient/graph/cpu"
)

type selftestResult struct {
	Device    string            `json:"device"`
	Reference string            `json:"reference"`
	CuBLAS    bool              `json:"cublas"`
	Checks    int               `json:"checks"`
	Passed    bool              `json:"passed"`
	Failures  []selftestFailure `json:"failures"`
}

type selftestFailure struct {
	Name  string `json:"name"`
	Error string `json:"error"`
}

type selfCheck struct {
	name string
	run  func() error
}

func selftestCommand(c *console) *cobra.Command {
	var only string
	cmd := &cobra.Command{
		Use:   "selftest",
		Short: "Check a device's values, gradients and updates against another's",
		Long: `Run the conformance cases on a device. A GPU or the tape machine is compared with
the CPU, and the CPU with the tape machine. Every tensor must agree to 1e-4 of its largest magnitude.`,
		Example: "  orient selftest --device cpu",
		Args:    cobra.NoArgs,
	}
	s := c.settings(cmd, deviceFlags)
	cmd.Flags().StringVar(&only, "only", "", "run just the checks whose names contain this `TEXT`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if s.TF32 {
			return usagef("selftest checks float32 results; drop --tf32")
		}
		backend, err := s.Backend(cmd.Context())
		if err != nil {
			return err
		}
		r := selftestResult{Device: backend.Name(), Reference: "cpu", Failures: []selftestFailure{}}
		var checks []selfCheck
		processor := cpu.Backend{Threads: s.Threads, Kernels: s.Kernels}
		switch r.Device {
		case "cpu":
			r.Reference, checks = "tape", checksOf("", backend, graph.Tape{}, conformance.Cases())
		case "tape":
			checks = checksOf("", backend, processor, conformance.Cases())
		default: // the GPU itself, which must not fall back to the reference
			gpu, named := backend.(cuda.Backend)
			if !named {
				gpu = cuda.Backend{NoCuBLAS: s.NoCublas} // auto takes the first
			}
			r.CuBLAS, checks = !s.NoCublas && cuda.FindCuBLAS() == nil, gpuChecks(gpu, processor)
		}
		checks = slices.DeleteFunc(checks, func(check selfCheck) bool { return !strings.Contains(check.name, only) })
		if r.Checks = len(checks); r.Checks == 0 {
			return usagef("no check has %q in its name", only)
		}
		for _, check := range checks {
			if err := cmd.Context().Err(); err != nil {
				return err
			}
			verdict := "ok  "
			if err := check.run(); err != nil {
				verdict, r.Failures = "FAIL", append(r.Failures, selftestFailure{check.name, err.Error()})
			}
			c.notef("%s %s", verdict, check.name)
		}
		r.Passed = len(r.Failures) == 0
		if err := c.print(r, r.table); err != nil || r.Passed {
			return err
		}
		return fmt.Errorf("%s failed %d of %d checks; do not trust its results", r.Device, len(r.Failures), r.Checks)
	}
	return cmd
}

func checksOf(setting string, backend, reference graph.Backend, cases []conformance.Case) (checks []selfCheck) {
	for _, c := range cases {
		checks = append(checks, selfCheck{c.Name() + setting, func() error { return c.Check(backend, reference) }})
	}
	return checks
}

// gpuChecks runs every case as it would train, and as products by our own kernels.
func gpuChecks(gpu cuda.Backend, reference graph.Backend) []selfCheck {
	cases, wide := slices.Concat(conformance.Cases(), conformance.GPUCases()), gpu
	wide.Wide = true
	own := wide
	own.NoCuBLAS = true
	const steps = 1 + 32 + 8 + 1 // one launched, then a graph of each length
	small := conformance.Case{Widths: []int{5, 40, 36}, Activation: graph.Tanh, Gain: 1, Batch: 34, Wiring: conformance.Chain}
	return slices.Concat(checksOf("", gpu, reference, cases), checksOf(", own products", own, reference, cases), []selfCheck{
		{"replayed tiles", func() error { return small.CheckSteps(gpu, reference, steps) }},
		{"replayed products", func() error { return small.CheckSteps(wide, reference, steps) }},
	})
}

func (r selftestResult) table(w io.Writer) {
	for _, f := range r.Failures {
		fmt.Fprintf(w, "%s:\n  %s\n", f.Name, strings.ReplaceAll(f.Error, "\n", "\n  "))
	}
	fmt.Fprintf(w, "device\t%s\nreference\t%s\npassed\t%d of %d\n", r.Device, r.Reference, r.Checks-len(r.Failures), r.Checks)
}
