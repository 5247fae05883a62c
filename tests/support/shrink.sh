# shellcheck shell=bash
# What the tests of `cuweld shrink` share.
# shellcheck source=tests/support/libraries.sh
. "$(dirname "${BASH_SOURCE[0]}")/libraries.sh"

two_gpus=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90,code=[sm_90,compute_90]')

# bulky_source NAME: prints a source with so much data that shrinking it frees whole pages. Its
# run_NAME() returns 42.
bulky_source() {
  echo '#include "run.cuh"'
  echo "__device__ int $1_table[40000] = {42, $(seq -s, 3 7 30000)};"
  echo "__global__ void $1(int *out) { *out = $1_table[threadIdx.x]; }"
  echo "extern \"C\" int run_$1() { RUN($1); }"
}

# bulky NAME [OPTION...]: compiles that source to NAME.o with -dc. `whole` does so without -dc.
bulky() { bulky_source "$1" | dc "$@"; }
whole() {
  bulky_source "$1" >"$1.cu"
  nvcc_memo "$1.o" "$1.cu" -c -Xcompiler -fPIC "${@:2}"
}

size_of() { stat -Lc %s "$1"; }
# smaller NEW OLD [BYTES]: checks that the file NEW is smaller than OLD, by at least that many
# bytes.
smaller() { [ $(($(size_of "$1") + ${3:-1})) -le "$(size_of "$2")" ] || die "$1 has $(size_of "$1") bytes, and $2 $(size_of "$2")"; }

# shrinks INPUT OUTPUT [OPTION...]: checks that `cuweld shrink` succeeds, and that a second run
# changes nothing. What the first run printed is left in `out`.
shrinks() {
  succeeds cuweld shrink "$1" -o "$2" "${@:3}"
  cuweld shrink "$2" -o again "${@:3}" >/dev/null 2>&1
  cmp "$2" again
}

# entries FILE SECTION: prints each fatbin's entries, as "sm_80 compute_90 | sm_90". With a third
# argument it prints how they are packed instead.
entries() { python3 "$root/tests/support/fatbins.py" "$@"; }

wheels() { python3 "$root/tests/support/wheels.py" "$@"; }

# Writes walker.c, a program with no CUDA runtime that follows its wrappers and prints the entries
# of their fatbins, one.fatbin to three.fatbin. Under -DNAMED=NAME its code also names that fatbin
# directly, with no wrapper.
walker() {
  bulky_source bulk >bulk.cu
  nvcc_memo one.fatbin bulk.cu -fatbin "${two_gpus[@]}" --no-compress
  cp one.fatbin two.fatbin
  cp one.fatbin three.fatbin
  cat >walker.c <<'END'
#include <stdio.h>
#define FATBIN(name)                                                                              \
  __asm__(".pushsection .nv_fatbin, \"a\"\n.balign 8\n" #name ": .incbin \"" #name ".fatbin\"\n"   \
          ".popsection");                                                                         \
  extern const unsigned name[] __attribute__((visibility("hidden")))
FATBIN(one);
FATBIN(two);
FATBIN(three);
struct Wrapper { unsigned magic, version; const unsigned *volatile fatbin, *list; };
__attribute__((section(".nvFatBinSegment"), aligned(8))) static struct Wrapper wrappers[] = {
    {0x466243b1, 1, one}, {0x466243b1, 1, two}, {0x466243b1, 1, three}};
__attribute__((noipa)) static void walk(const unsigned *fatbin) {
  if (fatbin[0] != 0xba55ed50) printf("LOST");
  else for (const unsigned *at = fatbin + 4; at < fatbin + 4 + fatbin[2] / 4; at += (at[1] + at[2]) / 4)
    printf("%s%u ", (at[0] & 0xffff) == 1 ? "ptx" : "sm", at[7]);
  printf("| ");
}
int main(void) {
  for (int i = 0; i < 3; i++) walk(wrappers[i].fatbin);
#ifdef NAMED
  walk(NAMED);
#endif
  return 0;
}
END
}
