package cuda

import (
	"fmt"
	"sync/atomic"

	"github.com/orient/orient/graph"
)

// Or returns this GPU if it works, and otherwise the other backend. It also
// changes to the other, for good, if the card later fails to open a job, for lack of memory or
// because its trial step is wrong; its Name then changes too. Either way it gives notice, which
// may be nil, one line saying why.
func (b Backend) Or(other graph.Backend, notice func(string)) graph.Backend {
	f := &fallback{gpu: b, other: other, notice: notice}
	if err := b.Check(); err != nil {
		f.fall(err)
		return other
	}
	return f
}

type fallback struct {
	gpu    Backend
	other  graph.Backend
	notice func(string)
	fallen atomic.Bool
}

func (f *fallback) fall(why error) {
	if !f.fallen.Swap(true) && f.notice != nil {
		f.notice(fmt.Sprintf("using the %s: %v", f.other.Name(), why))
	}
}

func (f *fallback) Name() string {
	if f.fallen.Load() {
		return f.other.Name()
	}
	return f.gpu.Name()
}

func (f *fallback) Open(job graph.Job) (graph.Engine, error) {
	if !f.fallen.Load() {
		plan, err := f.gpu.lower(job)
		if err != nil {
			return nil, err
		}
		engine, err := rig{Backend: f.gpu}.open(job, plan)
		if err == nil {
			return engine, nil
		}
		f.fall(err)
	}
	return f.other.Open(job)
}
