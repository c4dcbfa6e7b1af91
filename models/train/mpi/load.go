//go:build linux || darwin

package mpi

import (
	"fmt"
	"runtime"

	"github.com/ebitengine/purego"
)

// libraryName has had the same number from Open MPI 3 to 5.
var libraryName = map[string]string{"linux": "libmpi.so.40", "darwin": "libmpi.40.dylib"}[runtime.GOOS]

func load() (*library, error) {
	// Open MPI's plugins look for its symbols in the global scope.
	handle, err := purego.Dlopen(libraryName, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, err
	}
	var lib library
	for name, into := range map[string]any{
		"ompi_mpi_comm_world": &lib.world, "ompi_mpi_float": &lib.float, "ompi_mpi_op_sum": &lib.sum,
		"ompi_mpi_info_null": &lib.infoNull, "ompi_mpi_errors_return": &lib.errorsReturn,
		"MPI_Init_thread": &lib.initThread, "MPI_Comm_set_errhandler": &lib.setErrhandler, "MPI_Comm_split_type": &lib.splitType,
		"MPI_Comm_rank": &lib.rank, "MPI_Comm_size": &lib.size, "MPI_Allreduce": &lib.allreduce,
		"MPI_Error_string": &lib.errorString, "MPI_Finalize": &lib.finalize,
	} {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return nil, fmt.Errorf("%s lacks %s", libraryName, name)
		}
		if variable, ok := into.(*uintptr); ok {
			*variable = address
		} else {
			purego.RegisterFunc(into, address)
		}
	}
	return &lib, nil
}
