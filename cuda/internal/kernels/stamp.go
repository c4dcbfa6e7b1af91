package kernels

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// Stamp returns the first line of the PTX: a checksum of the rest and of the
// sources in dir. NVRTC numbers its registers differently from run to run, so
// compiling again and comparing would not tell whether the PTX is current.
func Stamp(dir fs.FS, ptx string) (string, error) {
	names, err := fs.Glob(dir, "*.cu*")
	text := ptx
	for _, name := range names {
		source, failed := fs.ReadFile(dir, name)
		text, err = text+string(source), errors.Join(err, failed)
	}
	text = strings.ReplaceAll(text, "\r", "") // which git may add on Windows
	return fmt.Sprintf("// Code generated from kernels.cu, checksum %x. DO NOT EDIT.", sha256.Sum256([]byte(text))), err
}

// CheckCurrent reports whether the embedded PTX was compiled from the sources in dir.
func CheckCurrent(dir fs.FS) error {
	line, rest, _ := strings.Cut(PTX, "\n")
	stamp, err := Stamp(dir, rest)
	if err == nil && stamp != strings.TrimSpace(line) {
		return errors.New("kernels.ptx was not compiled from these sources; run .ci/cuda generate")
	}
	return err
}
