# shellcheck shell=bash
# Modules for the tests of shared libraries: a diamond, in which `left` and `right` both use `base`.
# shellcheck source=tests/support/modules.sh
. "$(dirname "${BASH_SOURCE[0]}")/modules.sh"

# library NAME ARGUMENT...: links libNAME.so, which finds other libraries in its own folder.
# program ARGUMENT...: links ./app in the same way, and checks that it works.
library() { cuweld g++ -shared -o "lib$1.so" "${@:2}" -L. -Wl,-rpath,\$ORIGIN; }
program() { links "$@" -L. -Wl,-rpath,\$ORIGIN; }

# base [OPTION...]: compiles base.o, which has the variable `level`.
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

# Compiles left.o, whose kernel sets `level` to 42, and right.o, whose kernel reads it.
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

# diamond [ARGUMENT...]: links libbase.so, libleft.so and libright.so, each with these arguments
# too.
diamond() {
  base
  sides
  library base base.o "$@"
  library left left.o -lbase "$@"
  library right right.o -lbase "$@"
}

# one_image NAME...: checks that each kernel or variable is registered, and all with the same image.
one_image() {
  local images
  for name; do has_registered "(kernel|variable) [^ ]*${name}[^ ]* [0-9]+"; done
  # An image that was unloaded before the last registration has been replaced, and does not count.
  images=$(for name; do grep -E "^(kernel|variable) [^ ]*$name" registered; done | awk '{ print $3 }' | sort -u |
    grep -vxFf <(tac registered | awk '/^(kernel|variable)/ { on = 1 } on && /^unload/ { print $2 }'))
  [ "$(wc -l <<<"$images")" = 1 ] || { cat registered >&2; die "$* are in several images"; }
}

# stops COMMAND...: checks that the program fails with an error of cuweld's, which is left in `out`.
stops() { fails "$@"; says 'cuweld: error:'; }

# Builds the program `./loader STEP...`, which takes these steps in turn: "+FILE" opens a library,
# "-" closes the last one, and NAME calls that library's function, which must return 42.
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
