#!/usr/bin/env bash
. "$(dirname "$0")/../support/arches.sh"

main_of run_one run_two
# relinks IMAGES [OBJECT...]: one.o and two.o have a device link each, and cuweld makes that many images.
relinks() {
  local count=$1 name
  shift
  for name in one two; do cuweld dlink $name.o -o $name-link.o; done
  links main.o one.o two.o one-link.o two-link.o "$@"
  same "$(grep -c '^image' registered)" "$count"
}
export CUWELD_RELINK=1

# Each has its own definition of one name, which host code does not see.
twins() {
  for name in one:1 two:2; do
    kernel "${name%:*}" 90 <<END
#ifdef __CUDA_ARCH__
__device__ __noinline__ int same_name(int x) { return x + ${name#*:}; }
#else
__device__ int same_name(int);
#endif
__device__ __noinline__ int from_${name%:*}(int x) { return x; }
#define VALUE same_name(42 - ${name#*:})
END
  done
}
twins
relinks 2

# New code joins only the link whose symbol it needs, even if no module shows its symbols.
CODE=lto twins
CODE=lto kernel third 90 <<<'__device__ int from_two(int);
#define VALUE from_two(42)'
relinks 2
fails cuweld g++ main.o one.o two.o
says '`same_name(int)` is defined more than once'
says_not 'nvlink failed'
main_of run_one run_two run_third
relinks 2 third.o
has_registered 'kernel one 1' 'kernel two 2' 'kernel third 2'

# Each takes the device runtime, which registers with one image.
main_of run_one run_two
for name in one two; do
  kernel $name 90 <<END
__global__ void child_$name(int *out) { *out = 42; }
__device__ int start_$name(int *out) { child_$name<<<1, 1, 0, cudaStreamTailLaunch>>>(out); return 0; }
#define VALUE start_$name(out)
END
done
relinks 1

# A program joins only the library that has its symbol, though neither shows its symbols.
CODE=lto twins
main_of run_one run_two run_third
for name in one two; do
  cuweld dlink $name.o -o $name-link.o
  cuweld g++ -shared $name.o $name-link.o -lcudart -o lib$name.so
done
links main.o third.o -L. -lone -ltwo -lcudart -Wl,-rpath,"$PWD:$(cuda_lib)"
same "$(awk '$1 == "kernel" { print $3 }' registered | sort -u | wc -l)" 2
