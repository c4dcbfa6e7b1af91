#!/usr/bin/env bash
# Builds both binaries, stripped, into a folder (default dist):
#   orient           loads the NVIDIA driver at run time, if there is one
#   orient-gorgonia  is linked to it through gorgonia.org/cu
# The second needs gcc and a CUDA 12 toolkit in $CUDA_HOME.
set -euo pipefail
mkdir -p "${1:-dist}"
out=$(cd "${1:-dist}" && pwd)
toolkit=${CUDA_HOME:-/usr/local/cuda}
cd "$(dirname "$0")/.."
if ! grep -qs '^#define CUDA_VERSION 12' "$toolkit/include/cuda.h"; then
  echo "gorgonia.org/cu needs CUDA 12's headers, and $toolkit/include has none; set CUDA_HOME" >&2
  exit 1
fi

CGO_ENABLED=0 go build -ldflags='-s -w' -o "$out/orient" ./cmd/orient
CGO_ENABLED=1 CGO_CFLAGS="-O2 -w -I$toolkit/include" CGO_LDFLAGS="-L$toolkit/lib64/stubs -L$toolkit/lib/stubs" \
  go build -tags gorgoniacu -ldflags='-s -w' -o "$out/orient-gorgonia" ./cmd/orient
