#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

need clang lld mold
dev
host main <<<'int f(void); int main(void) { return f(); }'
host f <<<'int f(void) { return 0; }'
ar rcs libf.a f.o dev.o # The link takes no CUDA member
for compiler in gcc clang; do
  for linker in "${linkers[@]}"; do
    for mode in -pie -shared; do
      $compiler -fuse-ld="$linker" $mode main.o libf.a -o wrapped && mv wrapped plain
      cuweld --cuda-home /nowhere $compiler -fuse-ld="$linker" $mode main.o libf.a -o wrapped
      cmp plain wrapped
    done
  done
done

fails gcc main.o -lnothing
mv out expected
fails cuweld gcc main.o -lnothing
cmp out expected
