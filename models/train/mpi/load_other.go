//go:build !linux && !darwin

package mpi

import (
	"errors"
	"runtime"
)

func load() (*library, error) { return nil, errors.New("it does not run on " + runtime.GOOS) }
