package driver

import (
	"fmt"

	"github.com/orient/orient/cuda/internal/kernels"
)

// FormatVersion writes a driver's version as "12.2".
func FormatVersion(version int) string { return fmt.Sprintf("%d.%d", version/1000, version%1000/10) }

func checkVersion(version int) error {
	if version < kernels.OldestDriver {
		return fmt.Errorf("the NVIDIA driver supports CUDA %s, and %s is needed; install driver 535 or later",
			FormatVersion(version), FormatVersion(kernels.OldestDriver))
	}
	return nil
}
