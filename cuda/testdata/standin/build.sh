#!/usr/bin/env bash
# Builds the stand-in libraries from PTX: build.sh OUT [PTX], with NVIDIA's headers in $CUDA_HOME/include.
# The PTX is the shipped file unless another is given. Objects in OUT that are newer than their sources are kept.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
ptx=$(realpath "${2:-$here/../../internal/kernels/kernels.ptx}")
include=$(realpath "${CUDA_HOME:?set CUDA_HOME to a CUDA 12 toolkit}/include")
mkdir -p "$1"
cd "$1"

# Only the kernels' own fma instructions may round once for two operations.
cxx=(g++ -std=c++20 -fPIC -fno-strict-aliasing -ffp-contract=off -fno-math-errno -Wall -Wextra -Werror -isystem "$include")
for part in arithmetic memory machine cublas translate driver stream check; do
  case $part in
  arithmetic | memory | machine | cublas) speed=(-O2 -march=native -mprefer-vector-width=512) ;;
  translate) speed=(-O1) ;;
  *) speed=(-O0) ;;
  esac
  if [ ! -e $part.o ] || [ -n "$(find "$here/$part.cpp" "$here"/*.h "$here/build.sh" -newer $part.o)" ]; then
    "${cxx[@]}" "${speed[@]}" -c "$here/$part.cpp" -o $part.o
  fi
done
printf '.section .rodata\n.globl standin_ptx\nstandin_ptx: .incbin "%s"\n.byte 0\n' "$ptx" | as --noexecstack -o ptx.o

g++ -o check {check,ptx,translate,arithmetic,memory}.o
./check
g++ -shared -Wl,-soname,libcuda.so.1 -Wl,-Bsymbolic -o libcuda.so.1 {ptx,translate,arithmetic,memory,machine,driver,stream}.o
g++ -shared -Wl,-soname,libcublas.so.12 -o libcublas.so.12 cublas.o libcuda.so.1
