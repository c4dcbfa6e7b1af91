package orient

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/orient/orient/cuda"
	"github.com/orient/orient/graph"
	"github.com/orient/orient/graph/cpu"
	"github.com/orient/orient/internal/progress"
	"github.com/orient/orient/internal/setting"
)

// Backend returns the backend that the settings choose, for use with the packages below this one.
// By default that is a GPU which falls back to the CPU, with a note that says why.
func (s Settings) Backend(ctx context.Context) (graph.Backend, error) {
	ctx, j, err := begin(ctx, s)
	if err != nil {
		return nil, err
	}
	err = j.useDevice(ctx)
	return j.backend, err
}

// useDevice sets the job's backend.
func (j *job) useDevice(ctx context.Context) error {
	processor := cpu.Backend{Threads: j.Threads, Kernels: j.Kernels}
	switch device := cmp.Or(j.Device, "auto"); device {
	case "cpu":
		j.backend = processor
	case "tape":
		j.backend = graph.Tape{}
	case "auto":
		j.backend = j.gpu(j.ownGPU()).Or(processor, func(why string) { progress.Notef(ctx, "%s", why) })
	default:
		gpu, err := j.namedGPU(device)
		if err != nil {
			return err
		}
		j.backend = gpu
	}
	if j.TF32 && strings.HasPrefix(j.backend.Name(), "cuda") {
		gpu, named := j.backend.(cuda.Backend)
		if !named {
			gpu = j.gpu(j.ownGPU())
		}
		err := gpu.CheckCuBLAS()
		if err != nil {
			progress.Warnf(ctx, "`tf32` does nothing without cuBLAS: %v", err)
		}
	}
	return nil
}

// namedGPU returns the GPU of "cuda" or "cuda:N", which must work.
func (j *job) namedGPU(device string) (graph.Backend, error) {
	number, numbered := strings.CutPrefix(device, "cuda:")
	index, err := strconv.ParseUint(number, 10, 16)
	gpu := j.gpu(int(index))
	if device == "cuda" {
		gpu = j.gpu(j.ownGPU())
	} else if !numbered || err != nil {
		return nil, setting.Errorf("`device` %q is not one of auto, cpu, cuda, cuda:N and tape", device)
	}
	if err := gpu.Check(); err != nil {
		return nil, fmt.Errorf("`device` %s: %w; `device` cpu needs no GPU", device, err)
	}
	return gpu, nil
}

func (j *job) gpu(index int) cuda.Backend {
	return cuda.Backend{Device: index, TF32: j.TF32, NoCuBLAS: j.NoCublas}
}

// ownGPU is the index of this process's GPU. The ranks on one machine take its GPUs in turn.
func (j *job) ownGPU() int {
	ranks, ok := j.ranks.(interface{ LocalRank() int })
	if !ok {
		return 0
	}
	devices, err := cuda.Devices()
	if err != nil {
		return 0 // opening it will say why there is none
	}
	return ranks.LocalRank() % len(devices)
}
