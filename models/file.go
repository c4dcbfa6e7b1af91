package models

import "github.com/orient/orient/internal/modelfile"

// FormatVersion is the version of the files that this release writes. It reads every version up to it.
const FormatVersion = modelfile.Version

// File is the container of every kind of model: one safetensors file whose
// metadata holds the format version, the kind, a JSON description and a checksum.
//
// Its field Kind says what it holds, and its methods are:
//
//	Save(path string, description any) error     // writes it atomically, with the description as JSON
//	Describe(kind string, description any) error // checks the kind, and reads the description
//	Damaged(cause error) error                   // words a fault in its contents, if any, for its user
//	Version() int                                // the version of the format in which it was written
type File = modelfile.File

// Element is a type of number that a File can hold.
type Element interface {
	float32 | float64 | int32 | uint8 | uint64
}

// NewFile returns an empty file, to be filled by [Put].
func NewFile(kind string) *File { return modelfile.New(kind) }

// IsFile reports whether path begins as a safetensors file does.
func IsFile(path string) bool { return modelfile.IsFile(path) }

// ReadFile reads a model file of any kind and verifies its checksum.
func ReadFile(path string) (*File, error) { return modelfile.Read(path) }

// Put stores a copy of data in a file, as a tensor of the given shape.
func Put[E Element](f *File, name string, data []E, shape ...int) {
	modelfile.Put(f, name, data, shape...)
}

// Get returns a copy of a tensor and its shape, which must have dims sides.
func Get[E Element](f *File, name string, dims int) (data []E, shape []int, err error) {
	return modelfile.Get[E](f, name, dims)
}
