//go:build linux || darwin

package mpi

import (
	"strings"
	"testing"
)

func TestWithoutMPITheErrorSaysWhatToInstall(t *testing.T) {
	defer func(name string) { libraryName = name }(libraryName)
	libraryName = "libmpi-absent.so"
	if _, err := Join(); err == nil || !strings.Contains(err.Error(), "openmpi-bin") || !strings.Contains(err.Error(), libraryName) {
		t.Errorf("got %v", err)
	}
}
