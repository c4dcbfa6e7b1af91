// Command generate compiles kernels.cu to kernels.ptx with NVRTC 12.2, whose
// libnvrtc.so.12 must be on the library path. It first compiles for real
// cards, and fails if a kernel there spills registers or needs a stack.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"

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
	check := flag.Bool("check", false, "write nothing, and fail unless kernels.ptx is current")
	flag.Parse()
	log.SetFlags(0)
	if err := generate(*check); err != nil {
		log.Fatal(err)
	}
}

func generate(check bool) error {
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
	for _, card := range []string{"sm_75", "sm_80", "sm_90"} {
		if err := checkRegisters(card); err != nil {
			return err
		}
	}
	if check {
		return kernels.CheckCurrent(os.DirFS("."))
	}
	ptx, _, err := compile("-arch=compute_75")
	if err != nil {
		return err
	}
	stamp, err := kernels.Stamp(os.DirFS("."), string(ptx))
	if err != nil {
		return err
	}
	return os.WriteFile("kernels.ptx", append([]byte(stamp+"\n"), ptx...), 0o644)
}

var resources = regexp.MustCompile(`Function properties for (\w+)\s.* (\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads\s.*Used (\d+) registers`)

func checkRegisters(card string) error {
	_, report, err := compile("-arch="+card, "--ptxas-options=-v")
	if err != nil {
		return err
	}
	found := resources.FindAllStringSubmatch(string(report), -1)
	if len(found) != len(kernels.Names) {
		return fmt.Errorf("%s: the compiler reports on %d of %d kernels:\n%s", card, len(found), len(kernels.Names), report)
	}
	fmt.Print(card, " registers:")
	for _, f := range found {
		fmt.Printf(" %s %s", f[1], f[5])
		if f[2] != "0" || f[3] != "0" || f[4] != "0" {
			err = errors.Join(err, fmt.Errorf("%s: %s has a stack of %s bytes and spills %s", card, f[1], f[2], f[3]))
		}
	}
	fmt.Println()
	return err
}

func compile(options ...string) (ptx, report []byte, err error) {
	source, err := os.ReadFile("kernels.cu")
	if err != nil {
		return nil, nil, err
	}
	var program uintptr
	if status := nvrtc.Create(&program, string(source), "kernels.cu", 0, 0, 0); status != 0 {
		return nil, nil, fmt.Errorf("nvrtcCreateProgram returned %d", status)
	}
	defer nvrtc.Destroy(&program)
	var arguments []*byte
	for _, option := range append(options, "-std=c++17", "-I.") {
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
	if report = text(nvrtc.LogSize, nvrtc.Log); status != 0 || bytes.Contains(report, []byte("warning")) {
		return nil, nil, fmt.Errorf("compiling with %q:\n%s", options, report)
	}
	return text(nvrtc.PTXSize, nvrtc.PTX), report, nil
}
