//go:build amd64

package library

import (
	"fmt"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/windows"
)

// open looks beside the program and in System32, and never in the working directory.
func open(name string) (uintptr, error) {
	handle, err := windows.LoadLibraryEx(name, 0, windows.LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	return uintptr(handle), nil
}

func bind(function any, handle uintptr, name string) error {
	address, err := windows.GetProcAddress(windows.Handle(handle), name)
	if err == nil {
		purego.RegisterFunc(function, address)
	}
	return err
}
