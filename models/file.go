package models

import "github.com/orient/orient/internal/modelfile"

// FormatVersion is the version of the files that this release writes. It reads every version up to it.
const FormatVersion = modelfile.Version

// File is the container of every kind of model: one safetensors file whose
// metadata holds the format version, the kind, a JSON description and a checksum.
// Its field Kind says what it holds.
type File modelfile.File

func (f *File) container() *modelfile.File { return (*modelfile.File)(f) }

// Version returns the version of the format in which the file was written.
func (f *File) Version() int { return f.container().Version() }

// Save writes the file atomically, with a description that is stored as JSON.
func (f *File) Save(path string, description any) error { return f.container().Save(path, description) }

// Describe reads the file's description, after checking its kind.
func (f *File) Describe(kind string, description any) error {
	return f.container().Describe(kind, description)
}

// Damaged turns what is wrong with the file's contents, if anything, into an error for its user.
func (f *File) Damaged(cause error) error { return f.container().Damaged(cause) }

// Element is a type of number that a File can hold.
type Element interface {
	float32 | float64 | int32 | uint8 | uint64
}

// NewFile returns an empty file, to be filled by [Put].
func NewFile(kind string) *File { return (*File)(modelfile.New(kind)) }

// IsFile reports whether path begins as a safetensors file does.
func IsFile(path string) bool { return modelfile.IsFile(path) }

// ReadFile reads a model file of any kind and verifies its checksum.
func ReadFile(path string) (*File, error) {
	f, err := modelfile.Read(path)
	return (*File)(f), err
}

// Put stores a copy of data in a file, as a tensor of the given shape.
func Put[E Element](f *File, name string, data []E, shape ...int) {
	modelfile.Put(f.container(), name, data, shape...)
}

// Get returns a copy of a tensor and its shape, which must have dims sides.
func Get[E Element](f *File, name string, dims int) (data []E, shape []int, err error) {
	return modelfile.Get[E](f.container(), name, dims)
}
