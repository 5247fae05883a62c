#!/usr/bin/env bash
# CUDA code that only clang can link is refused by name, and other languages' code is left alone.
. "$(dirname "$0")/../support/lib.sh"
. "$root/tests/support/clang.sh"

use_clang 22
write_mixed_sources
for name in main part leaf; do clang_dc new $name.cu $name.o; done
for name in part leaf; do clang_dc new $name.cu $name-bitcode.o -foffload-lto; done

# patched FROM TO OFFSET BYTE: changes a byte of the first container.
patched() {
  cp "$1" "$2"
  printf '%b' "$4" | dd of="$2" bs=1 conv=notrunc status=none \
    seek=$(($(LC_ALL=C grep -obUaP '\x10\xff\x10\xad' "$1" | head -1 | cut -d: -f1) + $3))
}
patched part.o part-future.o 4 '\x63'
patched part.o part-cut.o 11 '\x7f'
objcopy --wildcard --localize-symbol='.offloading.*' part.o part-local.o
ar rc libpart.a part-bitcode.o
ar rc libleaf.a leaf-bitcode.o

refused() { fails cuweld "${@:2}" -o app && says "$1" && [ ! -e app ]; }
refused 'part-bitcode.o: it is LLVM bitcode' g++ main.o part-bitcode.o leaf.o
says offload-link
refused 'part-bitcode.o: it is LLVM bitcode' g++ -shared part-bitcode.o
refused 'part-bitcode.o: it is LLVM bitcode' dlink part-bitcode.o
refused 'libpart.a(part-bitcode.o): it is LLVM bitcode' g++ main.o libpart.a leaf.o
refused 'libleaf.a(leaf-bitcode.o): it is LLVM bitcode' g++ main.o part.o libleaf.a
refused 'part-future.o: its container is of a version' g++ main.o part-future.o leaf.o
refused 'part-cut.o is damaged' g++ main.o part-cut.o leaf.o
refused 'part-local.o: the symbols' g++ main.o part-local.o leaf.o
succeeds cuweld inspect part-bitcode.o
says 'LLVM bitcode'

# A member that the link does not take loses nothing.
succeeds cuweld g++ main.o part.o leaf.o libpart.a -o app
same "$(cat out)" ''

# These need nothing from cuweld: a CUDA source with no device code, and OpenMP's offload code.
echo 'int main() { return 0; }' >host.cu
clang_dc new host.cu host.o
cat >omp.c <<'END'
int main(void) {
  int x = 1;
#pragma omp target map(x)
  x = 0;
  return x;
}
END
"$clang" -x c -fopenmp --offload-arch=sm_90 --cuda-path=kit -nogpulib -w -fPIC -c omp.c
patched omp.o omp-future.o 4 '\x63'
for object in host.o omp.o omp-future.o; do
  g++ -shared $object -o plain.so
  succeeds cuweld g++ -shared $object -o ours.so
  cmp plain.so ours.so
  same "$(cat out)" ''
done
