#!/usr/bin/env bash
# Builds the stand-in libraries: build.sh OUT [KERNELS], with NVIDIA's headers in $CUDA_HOME/include.
# Given another folder of kernels, it reuses the objects in $STANDIN_DIR and compiles only those.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
out=$1
include=${CUDA_HOME:?set CUDA_HOME to a CUDA 12 toolkit}/include
# Fibers jump between stacks, which a fortified longjmp forbids.
cxx=(g++ -std=c++17 -fPIC -fno-strict-aliasing -U_FORTIFY_SOURCE -Wall -Wextra -Werror -Wno-unknown-pragmas -isystem "$include")
mkdir -p "$out"

if [[ $# -eq 2 ]]; then
  objects=$STANDIN_DIR
  "${cxx[@]}" -O1 -Wno-error -w -I"$2" -c "$here/kernels.cpp" -o "$out/kernels.o"
else
  objects=$out
  "${cxx[@]}" -O2 -I"$here/../../internal/kernels" -c "$here/kernels.cpp" -o "$out/kernels.o"
  for part in threads driver stream cublas; do
    "${cxx[@]}" -O2 -c "$here/$part.cpp" -o "$out/$part.o"
  done
fi
g++ -shared -Wl,-soname,libcuda.so.1 -Wl,-Bsymbolic -o "$out/libcuda.so.1" "$out/kernels.o" "$objects"/{threads,driver,stream}.o
g++ -shared -Wl,-soname,libcublas.so.12 -o "$out/libcublas.so.12" "$objects/cublas.o" "$out/libcuda.so.1"
