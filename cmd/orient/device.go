package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/orient/orient/cuda"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/cpu"
)

// deviceFlags choose where a network runs.
type deviceFlags struct {
	device    string
	cpu       cpu.Backend
	gpu       cuda.Backend
	localRank int // among this machine's MPI ranks, which take its GPUs in turn
}

func (f *deviceFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.device, "device", "auto", "where to run: auto, cpu, cuda, cuda:N or tape")
	cmd.Flags().IntVar(&f.cpu.Threads, "threads", 0, "most CPU threads to use (default all)")
	cmd.Flags().StringVar(&f.cpu.Kernels, "kernels", "", "CPU kernels: avx512, avx2 or go (default the fastest)")
	cmd.Flags().BoolVar(&f.gpu.TF32, "tf32", false, "on a GPU, let cuBLAS round large products to TF32")
	cmd.Flags().BoolVar(&f.gpu.NoCuBLAS, "no-cublas", false, "on a GPU, use only orient's own kernels")
}

// backend returns the chosen backend.
func (f *deviceFlags) backend(c *console) (graph.Backend, error) {
	if f.gpu.TF32 && f.gpu.NoCuBLAS {
		return nil, usagef("--tf32 needs cuBLAS; drop it or --no-cublas")
	}
	switch f.device {
	case "cpu":
		return f.cpu, nil
	case "tape":
		return graph.Tape{}, nil
	case "auto", "cuda":
		if devices, err := cuda.Devices(); err == nil { // otherwise the reason comes below
			f.gpu.Device = f.localRank % len(devices)
		}
	default:
		number, named := strings.CutPrefix(f.device, "cuda:")
		index, err := strconv.ParseUint(number, 10, 16)
		if !named || err != nil {
			return nil, usagef("--device %q is not one of auto, cpu, cuda, cuda:N and tape", f.device)
		}
		f.gpu.Device = int(index)
	}

	var backend graph.Backend = f.gpu
	if f.device == "auto" {
		backend = f.gpu.Or(f.cpu, func(why string) { c.notef("%s", why) })
	} else if err := f.gpu.Check(); err != nil {
		return nil, fmt.Errorf("--device %s: %w; --device cpu needs no GPU", f.device, err)
	}
	if f.gpu.TF32 && backend.Name() == f.gpu.Name() {
		if err := cuda.FindCuBLAS(); err != nil {
			c.notef("--tf32 does nothing without cuBLAS: %v", err)
		}
	}
	return backend, nil
}
