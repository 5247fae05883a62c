#!/usr/bin/env bash
# Each round makes up a link and a run of tools, and shrinks the file somewhere in that run. All that
# works without shrinking must work with it. CUWELD_SEED and CUWELD_ROUNDS choose the rounds.
. "$(dirname "$0")/../support/shrink.sh"

new_patchelf=$CUWELD_TOOLS/packagers/bin/patchelf
need patchelf llvm-strip "$new_patchelf"
walker
cat >extra.c <<'END'
#include <stdlib.h>
#include <string.h>
char zeros[ZEROS];
void *use(char *text) { return strcpy(realloc(getenv(text), strlen(text) + atoi(text)), text); }
END
gcc -g -fPIC -c walker.c
gcc -g -fPIC -c walker.c -Dmain=walk_main -o library.o
for size in 8 400000; do gcc -fPIC -c extra.c -DZEROS=$size -o extra$size.o; done
gcc -xc - -o load <<<'#include <dlfcn.h>
int main() { return ((int (*)(void))dlsym(dlopen("./file", RTLD_NOW), "walk_main"))(); }'
interpreter=$(patchelf --print-interpreter load)
long="\$ORIGIN:$(printf '/a/long/path/%s:' {1..300})/end"
edits=("--set-rpath /x/y" "--set-rpath ${long:0:600}" "--set-rpath $long" "--add-needed libm.so.6" --remove-rpath
  "--set-soname libx.so" "--set-interpreter /.$interpreter" "--replace-needed libc.so.6 $(gcc -print-file-name=libc.so.6)")
steps=('strip -s' 'strip -g' strip llvm-strip llvm-strip split_debug "${edits[@]/#/patchelf }" "${edits[@]/#/$new_patchelf }")

split_debug() { objcopy --only-keep-debug "$1" debug && objcopy --strip-all --add-gnu-debuglink=debug "$1"; }
pick() { picked=${*:1 + RANDOM % $#:1}; }
prints() { [ "$(if [ "$kind" = -shared ]; then ./load; else ./file; fi)" = "$1$1$1" ]; }
build_id_is_in_first_page() { (($(readelf -SW file | sed -n 's/.*\.note\.gnu\.build-id *NOTE *[0-9a-f]* \([0-9a-f]*\) .*/0x\1/p') < 4096)); }

shrink_it() {
  local had_id=true
  build_id_is_in_first_page || had_id=false
  cuweld shrink --gpu 90 --in-place file >out 2>&1 && { ! $had_id || build_id_is_in_first_page; }
}

# works_with PLACE: runs the chosen steps, and shrinks before the one of this number.
works_with() {
  local expected='sm80 sm90 ptx90 | ' at step
  cp linked file
  for ((at = 0; at <= ${#chosen[@]}; at++)); do
    [ "$1" != $at ] || { shrink_it && expected='sm90 | '; } || return
    read -ra step <<<"${chosen[at]:-true}"
    "${step[@]}" file && prints "$expected" || return
  done
}

first=${CUWELD_SEED:-1} compared=0
for ((seed = first; seed < first + ${CUWELD_ROUNDS:-60}; seed++)); do
  RANDOM=$seed
  linker=${linkers[seed % ${#linkers[@]}]}
  pick -pie -no-pie -shared && kind=$picked
  pick -O2 -O2 -Wl,-z,now -Wl,-z,max-page-size=0x200000 -Wl,--hash-style=both -rdynamic && option=$picked
  pick -O2 extra8.o extra400000.o && extra=$picked
  object=$([ "$kind" = -shared ] && echo library.o || echo walker.o)
  gcc -fuse-ld="$linker" "$kind" "$option" -Wl,--build-id "$object" "$extra" -o linked
  chosen=()
  for ((count = RANDOM % 4; count >= 0; count--)); do pick "${steps[@]}" && chosen+=("$picked"); done
  place=$((RANDOM % 2 ? 0 : RANDOM % (${#chosen[@]} + 1)))
  # Some of these tools break some linkers' files by themselves.
  works_with never >/dev/null 2>&1 || continue
  works_with $place >log 2>&1 || die "seed $seed: $linker $kind $option $extra, shrunk before step $place of: $(printf '%.90s; ' "${chosen[@]}")$(tail -n 3 log)"
  [ $place != 0 ] || says_not 'keeps zeros'
  compared=$((compared + 1))
done
((2 * compared >= ${CUWELD_ROUNDS:-60})) || die "only $compared rounds work without shrinking"
