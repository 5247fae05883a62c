#!/usr/bin/env bash
# Objects of either offload driver link alone, and call and are called by nvcc's.
. "$(dirname "$0")/../support/lib.sh"
. "$root/tests/support/clang.sh"

write_mixed_sources
for version in 19 22; do
  use_clang $version
  for name in main part leaf; do
    nvcc_memo $name-nvcc.o $name.cu -dc -arch=sm_90 -Xcompiler -fPIC
    clang_dc old $name.cu $name-old.o
    clang_dc new $name.cu $name-new.o
  done
  for mix in 'old old old' 'new new new' 'new nvcc new' 'nvcc new nvcc' 'old nvcc new' 'nvcc old new'; do
    read -r main part leaf <<<"$mix"
    succeeds cuweld g++ "main-$main.o" "part-$part.o" "leaf-$leaf.o" -o app
    same "$(cat out)" ''
    mixed_program_works ./app
  done
done

succeeds cuweld inspect part-new.o
says 'part.cu' sm_90
succeeds cuweld inspect --kernels part-new.o app
says 'step' 'add<2>'
succeeds cuweld explain g++ main-new.o part-nvcc.o leaf-new.o
says main-new.o leaf-new.o
fails cuweld explain --commands g++ main-new.o part-nvcc.o leaf-new.o
says "clang's new offload driver"

# No kernel of clang's is taken for one that nothing launches.
for driver in old new; do
  fails cuweld g++ "main-$driver.o" "part-$driver.o" -o app
  says 'device function `offset(int)` is undefined'
done
