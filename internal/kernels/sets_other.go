//go:build !amd64 && !arm64

package kernels

func vectorSets() []*Set { return nil }

// FlushDenormals does nothing on this processor.
func FlushDenormals() uint32 { return 0 }

// RestoreDenormals undoes FlushDenormals.
func RestoreDenormals(uint32) {}

// Pause tells the processor that the thread is spinning.
func Pause() {}
