#!/usr/bin/env bash
. "$(dirname "$0")/../support/shrink.sh"

need patchelf llvm-strip "$CUWELD_TOOLS/packagers/bin/patchelf"
walker
echo 'int walk_main(void); int main(void) { return walk_main(); }' | host user
long="\$ORIGIN:$(printf '/a/long/path/%s:' {1..40})/end"
split_debug() { objcopy --only-keep-debug "$1" debug && objcopy --strip-all --add-gnu-debuglink=debug "$1"; }
quietly() { succeeds "$@"; [ ! -s out ] || die "$* said: $(cat out)"; }
runs() { same "$(if [ "$1" = libwalk.so ]; then ./user; else "./$1"; fi)" 'sm90 | sm90 | sm90 | '; }

for linker in "${linkers[@]}"; do
  gcc -g -fuse-ld="$linker" walker.c -o pie.whole
  gcc -g -fuse-ld="$linker" -no-pie walker.c -o fixed.whole
  gcc -g -fuse-ld="$linker" -shared -fPIC -Dmain=walk_main -Wl,-z,max-page-size=0x200000 walker.c -o libwalk.so.whole
  cp libwalk.so.whole libwalk.so
  gcc user.o -L. -lwalk -Wl,-rpath,\$ORIGIN -o user
  for file in pie fixed libwalk.so; do
    cuweld shrink --gpu 90 $file.whole -o small >/dev/null
    for tool in 'strip -s' llvm-strip split_debug "patchelf --set-rpath $long" "$CUWELD_TOOLS/packagers/bin/patchelf --set-rpath $long"; do
      read -ra tool <<<"$tool"
      cp $file.whole $file
      # Some of these tools break some linkers' files by themselves.
      { "${tool[@]}" $file && if [ $file = libwalk.so ]; then ./user; else ./$file; fi; } >/dev/null 2>&1 || continue
      succeeds cuweld shrink --gpu 90 --in-place $file
      # In a program at a fixed address, patchelf puts .dynamic where the table of segments would grow.
      [[ $file = fixed && ${tool[0]} = *patchelf ]] || says_not 'keeps zeros'
      runs $file
      cp small $file
      quietly "${tool[@]}" $file
      runs $file
      [ $file = libwalk.so ] || smaller $file $file.whole 800000
    done
  done
done
