# shellcheck shell=bash
# Where scripts/setup puts further tools, and which toolkit the tests, demo and benchmarks use.
export CUWELD_TOOLS=${CUWELD_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/cuweld-tools}

if [ ! -x "${CUDA_HOME:-}/bin/nvcc" ]; then
  if command -v nvcc >/dev/null; then
    CUDA_HOME=$(dirname "$(dirname "$(realpath "$(command -v nvcc)")")")
  elif [ -x /usr/local/cuda/bin/nvcc ]; then
    CUDA_HOME=/usr/local/cuda
  else
    CUDA_HOME=$CUWELD_TOOLS/default/nvidia/cu13
  fi
fi
export CUDA_HOME
[ "$(command -v nvcc)" = "$CUDA_HOME/bin/nvcc" ] || export PATH=$CUDA_HOME/bin:$PATH
