#!/usr/bin/env bash
# shellcheck disable=SC2016
. "$(dirname "$0")/../support/modules.sh"

basics
cuweld dlink ker.o dev.o -o link.o
runtime=(-L"$(cuda_lib)" -lcudart_static)
state() { find o -printf '%p %y %n %l\n' | sort; grep -rlx old o || true; [ ! -s printed ] || echo printed; }
for linker in "${linkers[@]}"; do
  for before in : 'echo old >o/app' 'echo old >o/app; ln o/app o/twin' 'ln -s /proc/self/fd/1 o/app' 'ln -s absent o/app' \
    'echo old >o/file; ln -s file o/app' ': >o/file; ln -s file o/app'; do
    # Plain and with cuweld: a link that works, and one that fails for a symbol.
    for pair in 'dev.o link.o:dev.o' :; do
      # A linker that fails has by then written through a link to nothing, where cuweld has not begun.
      [[ $pair != : || $before != *'ln -s'* || $before == 'echo old'* ]] || continue
      rm -rf o; mkdir o; eval "$before"
      # shellcheck disable=SC2086
      g++ -fuse-ld="$linker" main.o ker.o ${pair%:*} "${runtime[@]}" -o o/app >printed 2>/dev/null || true
      state >plain
      rm -rf o; mkdir o; eval "$before"
      # shellcheck disable=SC2086
      cuweld g++ -fuse-ld="$linker" main.o ker.o ${pair#*:} "${runtime[@]}" -o o/app >printed 2>/dev/null || true
      diff plain <(state) || die "$linker, after $before, with $pair"
    done
  done
  host versioned <<<'void g(void) {} __asm__(".symver g, f@@ONE");'
  echo 'ONE { global: *; };' >one.map
  cuweld g++ -fuse-ld="$linker" -shared dev.o -o libdev.so 2>/dev/null
  cuweld g++ -fuse-ld="$linker" main.o ker.o dev.o versioned.o -rdynamic -Wl,--version-script=one.map -o app
  ! grep -aqF .cuweld- libdev.so app || die "$linker recorded the draft's name"
done

ln -s /proc/self/fd/1 stdout
cuweld dlink ker.o dev.o -o stdout >piped.o
cmp piped.o link.o
[ -L stdout ]
