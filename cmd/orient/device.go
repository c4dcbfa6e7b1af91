package main

import (
	"github.com/spf13/cobra"

	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/cpu"
)

// deviceFlags choose where a network runs.
type deviceFlags struct {
	device string
	cpu    cpu.Backend
}

func (f *deviceFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.device, "device", "auto", "where to run: auto, cpu, cuda, cuda:N or tape")
	cmd.Flags().IntVar(&f.cpu.Threads, "threads", 0, "most CPU threads to use (default all)")
	cmd.Flags().StringVar(&f.cpu.Kernels, "kernels", "", "CPU kernels: avx512, avx2 or go (default the fastest)")
}

// backend returns the chosen backend.
func (f *deviceFlags) backend(_ *console) (graph.Backend, error) {
	switch f.device {
	case "auto", "cpu":
		return f.cpu, nil
	case "tape":
		return graph.Tape{}, nil
	}
	return nil, usagef("--device %q is not one of auto, cpu, cuda, cuda:N and tape", f.device)
}
