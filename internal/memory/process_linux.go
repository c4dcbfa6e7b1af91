package memory

import (
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// processLimit returns what ulimit -v and ulimit -d leave for data. They count the addresses that
// the runtime has reserved already, and a heap needs as many again as it holds while it grows.
func processLimit() float64 {
	var mapped, data, other float64 // in pages
	statistics, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statistics), &mapped, &other, &other, &other, &other, &data) // unknown is none
	limit := math.Inf(1)
	for resource, pages := range map[int]float64{unix.RLIMIT_AS: mapped, unix.RLIMIT_DATA: data} {
		var r unix.Rlimit
		if unix.Getrlimit(resource, &r) == nil && r.Cur != unix.RLIM_INFINITY {
			limit = min(limit, max(float64(r.Cur)-pages*float64(os.Getpagesize()), 0)/2)
		}
	}
	return limit
}
