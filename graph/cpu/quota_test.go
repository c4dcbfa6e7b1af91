package cpu

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestCPULimitsAreRead(t *testing.T) {
	for _, c := range []struct {
		cores int
		files map[string]string
	}{
		{math.MaxInt, nil},
		{math.MaxInt, map[string]string{"sys/fs/cgroup/cpu.max": "max 100000\n"}},
		{1, map[string]string{"sys/fs/cgroup/cpu.max": "50000 100000\n"}},
		{2, map[string]string{"proc/self/cgroup": "0::/job\n", "sys/fs/cgroup/job/cpu.max": "250000 100000\n"}},
		{3, map[string]string{
			"proc/self/cgroup":                        "2:cpuset:/other\n1:cpu,cpuacct:/job\n",
			"sys/fs/cgroup/cpu/job/cpu.cfs_quota_us":  "300000\n",
			"sys/fs/cgroup/cpu/job/cpu.cfs_period_us": "100000\n",
		}},
	} {
		root := fstest.MapFS{}
		for name, text := range c.files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := coresAllowed(root); got != c.cores {
			t.Errorf("%v allows %d cores, want %d", c.files, got, c.cores)
		}
	}
}
