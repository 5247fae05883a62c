# shellcheck shell=bash
# Modules for the tests of shared libraries: a diamond, in which `left` and `right` both use `base`.
# shellcheck source=tests/support/modules.sh
. "$(dirname "${BASH_SOURCE[0]}")/modules.sh"

# library NAME ARGUMENT...: links libNAME.so, which finds its neighbours.
library() { cuweld g++ -shared -o "lib$1.so" "${@:2}" -L. -Wl,-rpath,\$ORIGIN; }
program() { links "$@" -L. -Wl,-rpath,\$ORIGIN; }

base() {
  dc base "$@" <<'END'
#include "run.cuh"
#ifndef START
#define START 0
#endif
__device__ int level = START;
__device__ int read_level() { return level; }
__device__ int pure(int x) { return x + 1; }
__global__ void base_reads(int *out) { *out = level; }
extern "C" int run_base() { RUN(base_reads); }
END
}

sides() {
  dc left <<'END'
#include "run.cuh"
extern __device__ int level;
__global__ void left_sets(int *out) { *out = level = 42; }
extern "C" int run_left() { RUN(left_sets); }
END
  dc right <<'END'
#include "run.cuh"
__device__ int read_level();
__global__ void right_reads(int *out) { *out = read_level(); }
extern "C" int run_right() { RUN(right_reads); }
END
}

# diamond [ARGUMENT...]: the three libraries, each linked with these arguments too.
diamond() {
  base
  sides
  library base base.o "$@"
  library left left.o -lbase "$@"
  library right right.o -lbase "$@"
}

# one_image NAME...: each kernel or variable is registered, and all with the same image.
one_image() {
  local images
  for name; do has_registered "(kernel|variable) [^ ]*${name}[^ ]* [0-9]+"; done
  # An image that is unloaded before the last registration was replaced.
  images=$(for name; do grep -E "^(kernel|variable) [^ ]*$name" registered; done | awk '{ print $3 }' | sort -u |
    grep -vxFf <(tac registered | awk '/^(kernel|variable)/ { on = 1 } on && /^unload/ { print $2 }'))
  [ "$(wc -l <<<"$images")" = 1 ] || { cat registered >&2; die "$* are in several images"; }
}

# stops COMMAND...: it ends with cuweld's message, in `out`, before it can use a GPU.
stops() { fails "$@"; says 'cuweld: error:'; }

# ./loader STEP...: "+FILE" opens a library, "-" closes the last one, and NAME calls its function.
loader() {
  gcc -xc - -o loader <<'END'
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv) {
  void *open[16], **top = open;
  int wrong = 0;
  while (*++argv) {
    if (**argv == '+' && !(*++top = dlopen(*argv + 1, RTLD_NOW))) return puts(dlerror()), 2;
    if (**argv == '-') dlclose(*top--);
    if (**argv != '+' && **argv != '-') wrong |= ((int (*)(void))dlsym(*top, *argv))() != 42;
  }
  return wrong;
}
END
}
