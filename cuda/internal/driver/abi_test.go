//go:build standin

package driver

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// The code of a C type is its size, plus 1000 for each pointer to it and 200 for
// floating point. Handles, which Go holds as integers, are 8.
const preamble = `
#include <cuda.h>
#include <cublas_v2.h>
#include <string_view>
#include <type_traits>
#include <utility>
template <class T> constexpr int code() {
  using To = std::remove_cv_t<std::remove_pointer_t<T>>;
  if constexpr (!std::is_pointer_v<T>) return sizeof(T) + 200 * std::is_floating_point_v<T>;
  else if constexpr (std::is_class_v<To> || std::is_void_v<To>) return 8;
  else return 1000 + code<To>();
}
// Go passes a matrix on the card as an integer.
constexpr bool fits(int c, int go) { return c == go || (c == 1204 && go == 8); }
template <int... Go, class R, class... Args> constexpr bool matches(R (*)(Args...)) {
  constexpr int c[] = {code<R>(), code<Args>()...}, go[] = {Go...};
  bool all = sizeof(c) == sizeof(go);
  for (unsigned i = 0; all && i < sizeof...(Go); i++) all = fits(c[i], go[i]);
  return all;
}
#define QUOTE(name) #name
#define EXPANDED(name) std::string_view(QUOTE(name))
`

func code(t reflect.Type) int {
	switch t.Kind() {
	case reflect.Pointer:
		return 1000 + code(t.Elem())
	case reflect.Float32, reflect.Float64:
		return 200 + int(t.Size())
	}
	return int(t.Size())
}

// assertions requires each function to have the header's signature, and the version that its plain name means there.
func assertions(table any) (source string) {
	for field := range reflect.TypeOf(table).Fields() {
		name, codes := field.Tag.Get("c"), fmt.Sprint(code(field.Type.Out(0)))
		for in := range field.Type.Ins() {
			codes += fmt.Sprint(", ", code(in))
		}
		plain := regexp.MustCompile(`_v\d$`).ReplaceAllString(name, "")
		source += fmt.Sprintf("static_assert(matches<%s>(%s));\nstatic_assert(EXPANDED(%s) == %q);\n", codes, name, plain, name)
	}
	return source
}

func compile(source string) error {
	cxx := exec.Command("g++", "-std=c++17", "-fsyntax-only", "-I", filepath.Join(os.Getenv("CUDA_HOME"), "include"), "-x", "c++", "-")
	cxx.Stdin = strings.NewReader(preamble + source)
	if log, err := cxx.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, log)
	}
	return nil
}

func TestBindingsMatchTheHeaders(t *testing.T) {
	source := assertions(driverAPI{}) + assertions(blasAPI{})
	for name, value := range map[string]int{
		"CUDA_ERROR_STUB_LIBRARY":                               errorStubLibrary,
		"CUDA_ERROR_NO_DEVICE":                                  errorNoDevice,
		"CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT":              attributeProcessors,
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR":          attributeMajor,
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR":          attributeMinor,
		"CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": attributeSharedOptIn,
		"CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES":       functionMaxDynamicShare,
		"CU_JIT_ERROR_LOG_BUFFER":                               jitErrorLog,
		"CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES":                    jitErrorLogSize,
		"CU_STREAM_NON_BLOCKING":                                streamNonBlocking,
		"CU_STREAM_CAPTURE_MODE_THREAD_LOCAL":                   captureThreadLocal,
		"CUBLAS_OP_N":                                           blasPlain,
		"CUBLAS_OP_T":                                           blasTransposed,
		"CUBLAS_DEFAULT_MATH":                                   blasDefaultMath,
		"CUBLAS_TF32_TENSOR_OP_MATH":                            blasTF32Math,
	} {
		source += fmt.Sprintf("static_assert(%s == %d);\n", name, value)
	}
	if err := compile(source); err != nil {
		t.Error(err)
	}

	type wrong struct {
		Narrow      func(p *uint32, bytes uint64) result `c:"cuMemAlloc_v2"`
		Short       func(stream *handle) result          `c:"cuStreamCreate"`
		Unversioned func(p Pointer) result               `c:"cuMemFree"`
	}
	if err := compile(assertions(wrong{})); strings.Count(fmt.Sprint(err), "static assertion failed") != 3 {
		t.Errorf("three wrong bindings gave: %v", err)
	}
}

// The stubs that NVIDIA ships for linking export what the real libraries do.
func TestNVIDIALibrariesHaveEverySymbol(t *testing.T) {
	for name, table := range map[string]any{"libcuda.so": driverAPI{}, "libcublas.so": blasAPI{}} {
		symbols, err := exec.Command("nm", "-D", filepath.Join(os.Getenv("CUDA_HOME"), "lib", "stubs", name)).Output()
		if err != nil {
			t.Fatal(err)
		}
		for field := range reflect.TypeOf(table).Fields() {
			if !regexp.MustCompile(" T " + field.Tag.Get("c") + `\b`).Match(symbols) {
				t.Errorf("%s has no %s", name, field.Tag.Get("c"))
			}
		}
	}
}
