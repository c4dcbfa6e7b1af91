package driver

import (
	"fmt"
	"unsafe"
)

// The C types. A test has the compiler compare the tables and constants of
// this package with NVIDIA's headers.
type (
	result = int32   // CUresult or cublasStatus_t
	handle = uintptr // any of the opaque pointers
)

// Values of the driver's enums.
const (
	errorStubLibrary        = 34
	errorNoDevice           = 100
	attributeProcessors     = 16
	attributeMajor          = 75
	attributeMinor          = 76
	attributeSharedOptIn    = 97
	functionMaxDynamicShare = 8
	jitErrorLog             = 5
	jitErrorLogSize         = 6
	streamNonBlocking       = 1
	captureThreadLocal      = 1
)

// driverAPI is the functions of libcuda, by the versioned names that cuda.h's macros give them.
type driverAPI struct {
	GetVersion   func(version *int32) result           `c:"cuDriverGetVersion"`
	Init         func(flags uint32) result             `c:"cuInit"`
	GetErrorName func(code result, name **byte) result `c:"cuGetErrorName"`
	GetErrorText func(code result, text **byte) result `c:"cuGetErrorString"`

	DeviceCount     func(count *int32) result                          `c:"cuDeviceGetCount"`
	Device          func(device *int32, index int32) result            `c:"cuDeviceGet"`
	DeviceName      func(name *byte, size, device int32) result        `c:"cuDeviceGetName"`
	DeviceMemory    func(bytes *uint64, device int32) result           `c:"cuDeviceTotalMem_v2"`
	DeviceAttribute func(value *int32, attribute, device int32) result `c:"cuDeviceGetAttribute"`

	Retain func(context *handle, device int32) result `c:"cuDevicePrimaryCtxRetain"`
	Push   func(context handle) result                `c:"cuCtxPushCurrent_v2"`
	Pop    func(context *handle) result               `c:"cuCtxPopCurrent_v2"`

	LoadModule func(module *handle, image unsafe.Pointer, count uint32, options *int32, values *uintptr) result `c:"cuModuleLoadDataEx"`

	GetFunction  func(function *handle, module handle, name *byte) result `c:"cuModuleGetFunction"`
	SetAttribute func(function handle, attribute, value int32) result     `c:"cuFuncSetAttribute"`

	Launch func(
		function handle, gridX, gridY, gridZ, blockX, blockY, blockZ, shared uint32,
		stream handle, args, extra *unsafe.Pointer,
	) result `c:"cuLaunchKernel"`

	MemoryInfo func(free, total *uint64) result                                          `c:"cuMemGetInfo_v2"`
	Allocate   func(p *Pointer, bytes uint64) result                                     `c:"cuMemAlloc_v2"`
	Free       func(p Pointer) result                                                    `c:"cuMemFree_v2"`
	Upload     func(to Pointer, from unsafe.Pointer, bytes uint64, stream handle) result `c:"cuMemcpyHtoDAsync_v2"`
	Download   func(to unsafe.Pointer, from Pointer, bytes uint64, stream handle) result `c:"cuMemcpyDtoHAsync_v2"`
	Set        func(p Pointer, value uint32, words uint64, stream handle) result         `c:"cuMemsetD32Async"`

	AllocatePinned func(p *unsafe.Pointer, bytes uint64) result `c:"cuMemAllocHost_v2"`
	FreePinned     func(p unsafe.Pointer) result                `c:"cuMemFreeHost"`

	CreateEvent  func(event *handle, flags uint32) result              `c:"cuEventCreate"`
	RecordEvent  func(event, stream handle) result                     `c:"cuEventRecord"`
	WaitEvent    func(event handle) result                             `c:"cuEventSynchronize"`
	Elapsed      func(milliseconds *float32, start, end handle) result `c:"cuEventElapsedTime"`
	DestroyEvent func(event handle) result                             `c:"cuEventDestroy_v2"`

	CreateStream  func(stream *handle, flags uint32) result `c:"cuStreamCreate"`
	WaitStream    func(stream handle) result                `c:"cuStreamSynchronize"`
	DestroyStream func(stream handle) result                `c:"cuStreamDestroy_v2"`

	BeginCapture func(stream handle, mode int32) result                `c:"cuStreamBeginCapture_v2"`
	EndCapture   func(stream handle, graph *handle) result             `c:"cuStreamEndCapture"`
	Instantiate  func(exec *handle, graph handle, flags uint64) result `c:"cuGraphInstantiateWithFlags"`
	LaunchGraph  func(exec, stream handle) result                      `c:"cuGraphLaunch"`
	DestroyGraph func(graph handle) result                             `c:"cuGraphDestroy"`
	DestroyExec  func(exec handle) result                              `c:"cuGraphExecDestroy"`
}

// check turns a result into an error that says what was being done, in the driver's words.
func (api *driverAPI) check(doing string, code result) error {
	if code == 0 {
		return nil
	}
	var name, text *byte
	if api.GetErrorName(code, &name) != 0 || api.GetErrorText(code, &text) != 0 {
		return fmt.Errorf("%s: CUDA error %d", doing, code)
	}
	return fmt.Errorf("%s: %s (%s)", doing, goString(text), goString(name))
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func goString(c *byte) string {
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(c), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(c, n))
}
