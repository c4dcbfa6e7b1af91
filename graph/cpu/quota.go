package cpu

import (
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
)

// quotaCores is the whole cores that a container's CPU limit allows. Go runs at
// least two threads whatever the limit, and spinning ones would spend it on waiting.
var quotaCores = sync.OnceValue(func() int { return coresAllowed(os.DirFS("/")) })

// coresAllowed reads the limit of this process's Linux cgroup, of version 1 or 2.
func coresAllowed(root fs.FS) int {
	read := func(name ...string) string {
		text, _ := fs.ReadFile(root, path.Join(name...)) // no file, no limit
		return string(text) + " "
	}
	groups := []string{"/"} // a container sees its own group as the root
	for line := range strings.SplitSeq(read("proc/self/cgroup"), "\n") {
		if parts := strings.SplitN(line, ":", 3); len(parts) == 3 && (parts[1] == "" || strings.Contains(parts[1]+",", "cpu,")) {
			groups = append(groups, parts[2])
		}
	}
	const mount = "sys/fs/cgroup"
	cores := math.MaxInt
	for _, group := range groups {
		version1 := read(mount, "cpu", group, "cpu.cfs_quota_us") + read(mount, "cpu", group, "cpu.cfs_period_us")
		if limit := strings.Fields(read(mount, group, "cpu.max") + version1); len(limit) >= 2 {
			quota, _ := strconv.Atoi(limit[0]) // "max" and -1 mean none
			if period, _ := strconv.Atoi(limit[1]); quota > 0 && period > 0 {
				cores = min(cores, max(quota/period, 1))
			}
		}
	}
	return cores
}
