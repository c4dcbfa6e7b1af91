// Command generate compiles kernels.cu to kernels.ptx with NVRTC 12.2, whose
// libnvrtc.so.12 must be on the library path.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"

	"github.com/orient/orient/cuda/internal/kernels"
	"github.com/orient/orient/cuda/internal/library"
)

var nvrtc struct {
	Version func(major, minor *int32) int32                                                `c:"nvrtcVersion"`
	Create  func(program *uintptr, source, name string, headers int32, _, _ uintptr) int32 `c:"nvrtcCreateProgram"`
	Compile func(program uintptr, count int32, options []*byte) int32                      `c:"nvrtcCompileProgram"`
	LogSize func(program uintptr, size *uint64) int32                                      `c:"nvrtcGetProgramLogSize"`
	Log     func(program uintptr, text []byte) int32                                       `c:"nvrtcGetProgramLog"`
	PTXSize func(program uintptr, size *uint64) int32                                      `c:"nvrtcGetPTXSize"`
	PTX     func(program uintptr, text []byte) int32                                       `c:"nvrtcGetPTX"`
	Destroy func(program *uintptr) int32                                                   `c:"nvrtcDestroyProgram"`
}

func main() {
	log.SetFlags(0)
	err := generate()
	if err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	lib, err := library.Open("libnvrtc.so.12")
	if err != nil {
		return err
	}
	if err := lib.Bind(&nvrtc); err != nil {
		return err
	}
	var major, minor int32
	if nvrtc.Version(&major, &minor); minor != 2 {
		return fmt.Errorf("this is NVRTC %d.%d; use 12.2, since newer PTX needs a newer driver", major, minor)
	}
	ptx, err := compile("-arch=compute_75", "-std=c++17", "-I.")
	if err != nil {
		return err
	}
	stamp, err := kernels.Stamp(os.DirFS("."), string(ptx))
	if err != nil {
		return err
	}
	return os.WriteFile("kernels.ptx", append([]byte(stamp+"\n"), ptx...), 0o644)
}

func compile(options ...string) (ptx []byte, err error) {
	source, err := os.ReadFile("kernels.cu")
	if err != nil {
		return nil, err
	}
	var program uintptr
	if status := nvrtc.Create(&program, string(source), "kernels.cu", 0, 0, 0); status != 0 {
		return nil, fmt.Errorf("nvrtcCreateProgram returned %d", status)
	}
	defer nvrtc.Destroy(&program)
	var arguments []*byte
	for _, option := range options {
		arguments = append(arguments, &append([]byte(option), 0)[0])
	}
	status := nvrtc.Compile(program, int32(len(arguments)), arguments)
	text := func(size func(uintptr, *uint64) int32, get func(uintptr, []byte) int32) []byte {
		var n uint64
		size(program, &n)
		b := make([]byte, n+1)
		get(program, b)
		return bytes.TrimRight(b, "\x00")
	}
	report := text(nvrtc.LogSize, nvrtc.Log)
	if status != 0 || bytes.Contains(report, []byte("warning")) {
		return nil, fmt.Errorf("compiling with %q:\n%s", options, report)
	}
	return text(nvrtc.PTXSize, nvrtc.PTX), nil
}
