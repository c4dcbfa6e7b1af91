package cuda

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/orient/orient/graph"
)

// Profile collects how long each kernel takes. Its zero value is ready to use.
type Profile struct {
	mutex   sync.Mutex
	kernels []KernelTime
}

// KernelTime is the time spent in the launches of one kernel with one shape.
type KernelTime struct {
	Name     string  `json:"name"`
	Launches int     `json:"launches"`
	Seconds  float64 `json:"seconds"`
}

// Profiled returns the GPU with every kernel launched singly between two events. Training is then much slower, and
// each time includes the few microseconds that a launch takes to reach the card.
func (b Backend) Profiled(p *Profile) graph.Backend {
	b.NoReplay = true
	return rig{Backend: b, profile: p}
}

// Kernels returns the times so far, the longest first.
func (p *Profile) Kernels() []KernelTime {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.SortedFunc(slices.Values(p.kernels), func(a, b KernelTime) int { return cmp.Compare(b.Seconds, a.Seconds) })
}

func (p *Profile) add(name string, elapsed time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	i := slices.IndexFunc(p.kernels, func(k KernelTime) bool { return k.Name == name })
	if i < 0 {
		i, p.kernels = len(p.kernels), append(p.kernels, KernelTime{Name: name})
	}
	p.kernels[i].Launches++
	p.kernels[i].Seconds += elapsed.Seconds()
}
