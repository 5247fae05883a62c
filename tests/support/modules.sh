# shellcheck shell=bash
# The modules that most link tests use. Each function compiles NAME.o, and passes its arguments to nvcc.
# shellcheck source=tests/support/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# The linkers that are installed. If one is not, link/every-compiler-and-linker says so by being
# skipped.
linkers=()
for linker in bfd gold lld mold; do ! command -v "ld.$linker" >/dev/null || linkers+=("$linker"); done

cat >run.cuh <<'END'
// Launches a kernel of one thread, and gives what it stored, or -1.
#define RUN(kernel)                                                                \
  int *out, result = -1;                                                           \
  if (cudaMalloc(&out, sizeof *out)) return -1;                                    \
  kernel<<<1, 1>>>(out);                                                           \
  if (!cudaGetLastError()) cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost); \
  return result
END

# dev.o defines a device function and a device variable. No host code needs it.
dev() {
  dc dev "$@" <<'END'
__device__ int bias = 2;
__device__ int twice(int x) { return 2 * x; }
END
}

# ker.o has a kernel that uses both. Its run_ker() returns 42.
ker() {
  dc ker "$@" <<'END'
#include "run.cuh"
extern __device__ int bias;
__device__ int twice(int);
__global__ void ker(int *out) { *out = twice(20) + bias; }
extern "C" int run_ker() { RUN(ker); }
END
}

# solo.o has a kernel that needs no other module. Its run_solo() returns 42.
solo() {
  dc solo "$@" <<'END'
#include "run.cuh"
__global__ void solo(int *out) { *out = 42; }
extern "C" int run_solo() { RUN(solo); }
END
}

# host NAME [OPTION...] <<<SOURCE: compiles a C source to NAME.o.
host() { gcc -fPIC "${@:2}" -xc -c - -o "$1.o"; }

# main_of FUNCTION...: compiles main.o, whose `main` succeeds if each function returns 42.
main_of() {
  { printf 'int %s(void);\n' "$@"; printf 'int main(void) { return '; printf '(%s() != 42) | ' "$@"; echo '0; }'; } | host main
}

# Makes the usual inputs: dev.o, ker.o, main.o, and libdev.a, which holds dev.o.
basics() { dev; ker; main_of run_ker; ar rcs libdev.a dev.o; }

# links ARGUMENT...: checks that `cuweld g++` links ./app from the arguments, and that it works.
# What the link printed is left in the files `said` and `out`.
links() {
  rm -f app
  succeeds cuweld g++ "$@" -o app
  cp out said
  works ./app
  cp said out
}

# links_quietly ARGUMENT...: does as `links`, and also checks that the link printed nothing.
links_quietly() { links "$@"; [ ! -s said ] || die "unwanted: $(cat said)"; }

# counting_toolkit [COMMAND]: makes CUDA_HOME a toolkit whose nvlink adds a line to the file `runs`
# each time, and first runs the shell command if one is given.
counting_toolkit() {
  mkdir -p counting/bin
  ln -s "$(cuda_lib)" counting/lib
  ln -s "$CUDA_HOME/bin/ptxas" counting/bin
  printf '#!/bin/sh\necho run >>"%s/runs"\n%s\nexec "%s/bin/nvlink" "$@"\n' "$PWD" "${1:-}" "$CUDA_HOME" >counting/bin/nvlink
  chmod +x counting/bin/nvlink
  : >runs
  export CUDA_HOME=$PWD/counting
}
