// Package memory refuses work that cannot fit in memory before any of it is allocated.
package memory

import (
	"fmt"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	system "github.com/pbnjay/memory"
)

// Limit is the most bytes this process can have: the machine's memory, or less
// in a container or under ulimit. It is infinite where none of those is known.
var Limit = sync.OnceValue(func() float64 { return min(machineLimit(), processLimit()) })

var machineLimit = sync.OnceValue(func() float64 {
	limit := math.Inf(1)
	if total := system.TotalMemory(); total > 0 {
		limit = float64(total)
	}
	if container, err := memlimit.FromCgroup(); err == nil && container > 0 {
		limit = min(limit, float64(container))
	}
	return limit
})

// Check returns an error if what needs more bytes than Limit. Sizes are
// floating point so that callers can multiply widths without overflow.
func Check(bytes float64, what, remedy string) error {
	if bytes <= Limit() {
		return nil
	}
	if Limit() < machineLimit() {
		return fmt.Errorf("%s needs %s of memory and ulimit leaves room for %s; raise that limit, or %s",
			what, Format(bytes), Format(Limit()), remedy)
	}
	return fmt.Errorf("%s needs %s of memory and this machine has %s; %s", what, Format(bytes), Format(Limit()), remedy)
}

// Format writes a size in binary units, such as "1.5 GiB".
func Format(bytes float64) string {
	for _, unit := range []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB"} {
		if bytes < 1000 {
			return fmt.Sprintf("%.3g %s", bytes, unit)
		}
		bytes /= 1024
	}
	return fmt.Sprintf("%.3g EiB", bytes)
}
