# shellcheck shell=bash
# Sourced by the scripts that need programs from conda-forge, which micromamba
# installs once under $ORIENT_TOOLS.

ORIENT_TOOLS=${ORIENT_TOOLS:-$HOME/.cache/orient}

# need NAME PACKAGE... installs the packages into $ORIENT_TOOLS/NAME unless it already has them.
need() {
  local prefix=$ORIENT_TOOLS/$1 verb=create
  shift
  [ "$(cat "$prefix/.packages" 2>/dev/null)" = "$*" ] && return
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install $*; put it on the PATH" >&2
    return 1
  fi
  [ -d "$prefix/conda-meta" ] && verb=install
  micromamba "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
  echo "$*" >"$prefix/.packages"
}

# need_peers installs the Python that orient is compared with and checked by, in $peers.
need_peers() {
  need peers python=3.12 pytorch-cpu scikit-learn scipy onnxruntime onnx onnxscript skl2onnx safetensors ruff mypy
  # shellcheck disable=SC2034
  peers=$ORIENT_TOOLS/peers/bin
}
