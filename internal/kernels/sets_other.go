//go:build !amd64

package kernels

func vectorSets() []*Set { return nil }

// FlushDenormals does nothing here: only x86 is slowed by denormal numbers.
func FlushDenormals() uint32 { return 0 }

// RestoreDenormals undoes FlushDenormals.
func RestoreDenormals(uint32) {}

// Pause tells the processor that the thread is spinning.
func Pause() {}
