#!/usr/bin/env bash
. "$(dirname "$0")/../support/shrink.sh"

walker
kept='sm90 | sm90 | sm90 | '
echo 'int walk_main(void); int main(void) { return walk_main(); }' | host user
for linker in "${linkers[@]}"; do
  for style in -pie -no-pie -static -static-pie '-pie -Wl,-z,max-page-size=0x200000' \
    '-pie -Wl,-z,pack-relative-relocs' '-pie -Wl,--pack-dyn-relocs=relr' '-pie -Wl,--build-id=none,--hash-style=sysv -s'; do
    read -ra options <<<"$style"
    # Not every linker knows every option.
    { gcc -O2 -fuse-ld="$linker" "${options[@]}" walker.c -o app && (./app); } >/dev/null 2>&1 || continue
    shrinks app small --gpu 90
    # In a static program only the notes could make room, and the build ID must stay in the first page.
    if [ "$style" = -static ] && grep -q 'keeps zeros' out; then gzip -k app small && smaller small.gz app.gz && rm ./*.gz; else smaller small app 900000; fi
    same "$(./small)" "$kept"
  done
  gcc -O2 -fuse-ld="$linker" -shared -fPIC -Dmain=walk_main walker.c -o libwalk.so
  gcc user.o -L. -lwalk -Wl,-rpath,\$ORIGIN -o user
  succeeds cuweld shrink --in-place libwalk.so
  same "$(./user)" 'sm80 sm90 ptx90 | sm80 sm90 ptx90 | sm80 sm90 ptx90 | '
  succeeds cuweld shrink --in-place libwalk.so --gpu 90
  same "$(./user)" "$kept"
  gcc -fuse-ld="$linker" user.o -L. -lwalk -Wl,-rpath,\$ORIGIN -o user
  same "$(./user)" "$kept"
done
