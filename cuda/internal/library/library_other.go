//go:build !(linux && (amd64 || arm64) && !android) && !(windows && amd64)

package library

import (
	"errors"
	"fmt"
	"runtime"
)

func open(string) (uintptr, error) {
	return 0, fmt.Errorf("there is none for %s/%s", runtime.GOOS, runtime.GOARCH)
}

func bind(any, uintptr, string) error { return errors.ErrUnsupported }
