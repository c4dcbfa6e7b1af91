//go:build (amd64 || arm64) && !android

package library

import (
	"runtime"

	"github.com/ebitengine/purego"
)

func open(name string) (uintptr, error) {
	runtime.LockOSThread() // dlerror reports on the thread that failed
	defer runtime.UnlockOSThread()
	return purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
}

func bind(function any, handle uintptr, name string) error {
	address, err := purego.Dlsym(handle, name)
	if err == nil {
		purego.RegisterFunc(function, address)
	}
	return err
}
