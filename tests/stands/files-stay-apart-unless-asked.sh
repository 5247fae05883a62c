#!/usr/bin/env bash
. "$(dirname "$0")/../support/stands.sh"

# own NAME TYPE: it calls a function of its own through a pointer, and has a header's variables.
own() {
  dc "$1" <<END
#include "run.cuh"
template <class T> __device__ T counter;
inline __device__ const int table[2] = {20, 20};
__device__ __noinline__ int step_$1($2 x) { return x + 22; }
__global__ void $1(int *out) { int (*volatile f)($2) = step_$1; *out = f(table[*out & 1]); ${3:-} }
extern "C" int run_$1() { RUN($1); }
END
  dlink "$1-link.o" "$1.o"
}
shared() { whole_line -shared one.o one-link.o -o libone.so; cuweld "${line[@]}"; }
main_of run_one run_two

own one int
own two long
shared
stands_quietly main.o two.o two-link.o -lone
stands_quietly main.o two.o two-link.o one.o one-link.o

own one int 'counter<int>++;'
own two int 'counter<int>++;'
shared
for other in -lone 'one.o one-link.o'; do
  # shellcheck disable=SC2086
  stands main.o two.o two-link.o $other
  says 'can answer an indirect call' 'own copy of the device variable `counter<int>`'
  same "$(grep -c '^cuweld: ' out) $(grep -c -- --join out)" '2 2'
  whole_line main.o two.o two-link.o
  read -ra more <<<"$other"
  CUWELD_RELINK=1 links "${line[@]:1}" "${more[@]}" -lcudart
  has_registered 'kernel _Z3(one|two)Pi 1' 'kernel _Z3(one|two)Pi 2'
  CUWELD_JOIN=1 links_quietly "${line[@]:1}" "${more[@]}" -lcudart
  one_image _Z3one _Z3two
done
