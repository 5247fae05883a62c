#!/usr/bin/env bash
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/libraries.sh"

released=$CUWELD_TOOLS/released/build/bin
[ -x "$released/cuweld" ] || { echo "no build of the release, which needs the repository's history"; exit 78; }
old() { PATH=$released:$PATH "$@"; }
base -DSTART=42
sides
loader
main_of run_right run_base
patch() { patchelf --set-rpath "\$ORIGIN:$(cuda_lib):$(printf '/a/long/path/%s:' {1..40})/end" "$@"; }
shares() { works ./app; one_image level right_reads base_reads; }

for runtime in -lcudart -lcudart_static; do
  for linker in "${linkers[@]}"; do
    # An old program, whose library is linked again.
    old library base -fuse-ld="$linker" base.o $runtime
    old program -fuse-ld="$linker" main.o right.o -lbase $runtime
    library base -fuse-ld="$linker" base.o $runtime
    shares
    ! command -v patchelf >/dev/null || { patch libbase.so; shares; }

    # A new program on an old library.
    old library base -fuse-ld="$linker" base.o $runtime
    program -fuse-ld="$linker" main.o right.o -lbase $runtime
    shares
    command -v patchelf >/dev/null || continue
    patch app
    shares
    patch libbase.so
    registers ./app
    if ! grep -q '^kernel' registered || grep -q FAULT registered; then says 'libbase.so was linked by an older cuweld'; fi
  done
done

# An old library cannot join a link at load.
old library base base.o -lcudart
for name in left right; do library $name $name.o -lbase -lcudart; done
stops ./loader +./libleft.so +./libright.so
says 'would split'
program main.o right.o -lbase
base -DSTART=1
old library base base.o -lcudart
stops ./app
says 'libbase.so was rebuilt'
succeeds cuweld inspect --summary app
says 'will stop at load'
