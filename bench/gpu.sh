#!/usr/bin/env bash
# Every proof that needs a GPU, within 8 minutes: bench/gpu.sh BINARY[.gz] [FOLDER for the logs].
# It needs python3 with PyTorch, and compute-sanitizer; it does not need Go.
# A stage that fails does not stop the later ones, and makes the exit status 1.
set -uo pipefail
here=$(cd "$(dirname "$0")" && pwd)
binary=${1:?usage: bench/gpu.sh BINARY[.gz] [FOLDER]}
logs=${2:-dist/gpu}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
orient=$work/orient
mkdir -p "$logs" && gzip -dcf "$binary" >"$orient" && chmod +x "$orient" || exit 1
: >"$logs/summary.txt"
export PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1 TORCHINDUCTOR_CACHE_DIR=$work/inductor

say() { echo "$@" | tee -a "$logs/summary.txt"; }

# stage NAME END COMMAND... logs a command, and stops it END seconds after the script began.
stage() {
  local name=$1 left=$(($2 - SECONDS)) status
  shift 2
  timeout --kill-after 3 $((left > 0 ? left : 1)) "$@" >"$logs/$name.log" 2>&1
  status=$?
  case $status in
  0) say "ok      $name ($SECONDS s in)" ;;
  124 | 137) say "FAILED  $name: out of time" ;;
  *) say "FAILED  $name: status $status; $name.log ends:"$'\n'"$(tail -n 12 "$logs/$name.log" | cut -c 1-200)" ;;
  esac
}

# Give orient the cuBLAS that PyTorch's wheels bring, if they do.
cublas=$(python3 -c '
import pathlib, sys
print(next((f.parent for p in sys.path for f in pathlib.Path(p).glob("nvidia/*/lib/libcublas.so.*")), ""))')
[ -z "$cublas" ] || export LD_LIBRARY_PATH=$cublas${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

say "$(timeout 60 "$orient" devices --device cuda 2>&1)"
"$orient" devices --device cuda >/dev/null 2>&1 || exit 1

# Nothing is timed yet, so these run together, and torch.compile fills its cache meanwhile.
timeout --kill-after 3 $((170 - SECONDS)) python3 "$here/gpu_peers.py" "$orient" --warm >"$logs/warm.log" 2>&1 &
stage selftest 170 "$orient" selftest --device cuda &
sanitize=(compute-sanitizer --error-exitcode 1 --print-limit 20)
stage memcheck 170 "${sanitize[@]}" --tool memcheck "$orient" selftest --device cuda &
for tool in initcheck synccheck; do
  stage $tool 170 "${sanitize[@]}" --tool $tool "$orient" selftest --device cuda --no-cublas &
done
# racecheck is the slowest by far, so it gets the cases with the most kinds of step.
stage racecheck 170 "${sanitize[@]}" --tool racecheck "$orient" selftest --device cuda --no-cublas --only tied &
wait

stage benchmark 470 python3 "$here/gpu_peers.py" "$orient"
say "$(grep -e '^|' -e '^Samples' "$logs/benchmark.log")"
! grep -q '^FAILED' "$logs/summary.txt"
