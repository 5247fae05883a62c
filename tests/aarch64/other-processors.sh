#!/usr/bin/env bash
# Another processor's link passes through untouched, or is refused by name if it needs a device link.
. "$(dirname "$0")/../support/lib.sh"
need clang ld.lld

# ppc NAME <<<SOURCE: an object that has the sections and symbols of nvcc's.
ppc() { clang --target=powerpc64le-linux-gnu -w -fPIC -x c -c - -o "$1.o"; }
ppc whole <<'END'
__attribute__((section(".nvFatBinSegment"))) long wrapper[3] = {1};
void _start(void) {}
END
ppc module <<'END'
__attribute__((section(".nvFatBinSegment"))) long __fatbinwrap_1_4_a_cu_2[3] = {1};
void __cudaRegisterLinkedBinary_1_4_a_cu_2(void);
void start_module(void) { __cudaRegisterLinkedBinary_1_4_a_cu_2(); }
END
ppc link <<<'__attribute__((section(".nvFatBinSegment"))) long image[3] = {1}; void __cudaRegisterLinkedBinary_1_4_a_cu_2(void) {}'

for line in whole.o 'whole.o module.o link.o' '-shared module.o'; do
  read -ra words <<<"$line"
  ld.lld "${words[@]}" -o plain
  succeeds cuweld ld.lld "${words[@]}" -o ours
  cmp plain ours
done
says 'warning: module.o needs a device link'
fails cuweld ld.lld whole.o module.o -o ours
says 'module.o needs a device link, which cuweld cannot do for ppc64le'
fails cuweld dlink module.o -o ours.o
says ppc64le
