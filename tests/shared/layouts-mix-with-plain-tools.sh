#!/usr/bin/env bash
# A library with no device link, a "final" one that holds only that, and programs with their own.
. "$(dirname "$0")/../support/libraries.sh"

base -DSTART=42
sides
solo
main_of run_base run_right
cp main.o both.o
main_of run_base
runtime=(-L"$(cuda_lib)" -lcudart -L. "-Wl,-rpath,$PWD:$(cuda_lib)")
step() { "$@" 2>said; ! grep -E 'warning|error' said || die "$*"; }
for dlink in 'nvcc -dlink' 'cuweld dlink'; do
  $dlink -arch=sm_90 -Xcompiler -fPIC base.o -o final.o
  $dlink -arch=sm_90 base.o right.o -o link.o
  for linker in bfd "${linkers[-1]}"; do
    for users in 'env env env' 'cuweld env env' 'env cuweld env' 'env env cuweld' 'cuweld env cuweld' 'cuweld cuweld env' 'cuweld cuweld cuweld'; do
      read -r middle final user <<<"$users"
      cxx=(g++ -fuse-ld="$linker")
      step "$middle" "${cxx[@]}" -shared base.o "${runtime[@]}" -o libbase.so
      step "$final" "${cxx[@]}" -shared final.o -lbase "${runtime[@]}" -o libfinal.so
      step "$user" "${cxx[@]}" main.o -Wl,--no-as-needed -lbase -lfinal "${runtime[@]}" -o app
      works ./app
      one_image level base_reads
      step "$user" "${cxx[@]}" both.o right.o link.o -lbase "${runtime[@]}" -o app
      works ./app
      one_image level base_reads right_reads
    done
  done
done

# A program under cuweld needs no device link of its own for such a library.
g++ -shared base.o "${runtime[@]}" -o libbase.so
program both.o right.o -lbase -lcudart
one_image level base_reads right_reads

# A library that nvcc linked keeps its own copy of a module, in either order.
nvcc -arch=sm_90 -shared -cudart shared solo.o -o libtheirs.so
library ours solo.o -lcudart
main_of run_solo
for order in '-lours -ltheirs' '-ltheirs -lours'; do
  # shellcheck disable=SC2086
  g++ main.o -Wl,--no-as-needed $order "${runtime[@]}" -o app
  works ./app
  has_registered 'kernel _Z4soloPi 1' 'kernel _Z4soloPi 2'
done
