package cuda

import (
	"fmt"

	"github.com/orient/orient/internal/memory"
)

// budget is buffers that are planned and not yet allocated.
type budget []buffer

type buffer struct {
	at    *pointer
	words int // of four bytes
}

func (b *budget) add(at *pointer, words int) {
	if words > 0 {
		*b = append(*b, buffer{at, roundUp(words, 4)})
	}
}

// bytes allows for the driver, which gives large buffers whole pages of 2 MiB.
func (b budget) bytes() (total int64) {
	for _, buffer := range b {
		page := 512
		if 4*buffer.words > 1<<20 {
			page = 2 << 20
		}
		total += int64(roundUp(4*buffer.words, page))
	}
	return total
}

// room returns the bytes that the engine may take.
func (e *engine) room() (free int64) {
	e.try(func() (err error) {
		free, err = e.card.context.Available()
		return err
	})
	free -= min(free/16, 256<<20) // for graphs, and for the kernels that cuBLAS loads when it needs them
	if e.options.Memory > 0 {
		return min(free, e.options.Memory)
	}
	return free
}

const memoryRemedy = "use a narrower network, fewer rows or the CPU"

func (e *engine) need(b budget) string {
	return fmt.Sprintf("a network of %d weights with %d rows of data needs %s of GPU memory",
		e.job.Model.Size(), e.job.Rows(), memory.Format(float64(b.bytes())))
}

func (e *engine) checkRoom(b budget, room int64) {
	if e.err == nil && b.bytes() > room {
		spare := memory.Format(float64(room))
		e.err = fmt.Errorf("%s and %s has %s to spare; %s", e.need(b), e.options.Name(), spare, memoryRemedy)
	}
}

// allocate gives every buffer its memory, or says how much all of them need.
func (e *engine) allocate(b budget) {
	for _, buffer := range b {
		e.try(func() (err error) {
			*buffer.at, err = e.card.context.Allocate(4 * buffer.words)
			if err != nil {
				return fmt.Errorf("%s, which %s did not give (%w); %s", e.need(b), e.options.Name(), err, memoryRemedy)
			}
			return nil
		})
		e.hold(func() error { return e.card.context.Free(*buffer.at) })
	}
}
