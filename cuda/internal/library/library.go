// Package library calls C libraries that are loaded at run time, without cgo.
package library

import (
	"errors"
	"fmt"
	"reflect"
)

// Library is a loaded library. It is never unloaded.
type Library struct {
	name   string
	handle uintptr
}

// Open loads the first of the named libraries that it can, or says why the first could not be.
func Open(names ...string) (Library, error) {
	var first error
	for _, name := range names {
		handle, err := open(name)
		if err == nil {
			return Library{name, handle}, nil
		}
		if first == nil {
			first = err
		}
	}
	return Library{}, first
}

// Bind sets each field of the struct that table points to, a func, to the C
// function named in its tag `c:"name"`. It sets all it can before reporting one that is missing.
func (l Library) Bind(table any) (err error) {
	for field, value := range reflect.ValueOf(table).Elem().Fields() {
		name := field.Tag.Get("c")
		if bind(value.Addr().Interface(), l.handle, name) != nil && err == nil {
			err = fmt.Errorf("%s has no %s: %w", l.name, name, errors.ErrUnsupported)
		}
	}
	return err
}
