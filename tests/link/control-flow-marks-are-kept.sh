#!/usr/bin/env bash
# A linker marks its output as fit for control-flow protection only if every object is marked. So
# each object that cuweld adds has the marks, and a landing pad wherever it may be called by address.
. "$(dirname "$0")/../support/modules.sh"

[ "$(uname -m)" = x86_64 ] || skip "not x86-64"
dev -Xcompiler -fcf-protection=full
ker -Xcompiler -fcf-protection=full
# Not every system's start-up files have the marks, so this takes their place.
host start -fcf-protection=full <<'END'
__attribute__((visibility("hidden"))) void *__dso_handle;
int __cxa_atexit(void (*)(void), void *, void *);
int atexit(void (*function)(void)) { return __cxa_atexit(function, 0, &__dso_handle); }
END
for linker in "${linkers[@]}"; do
  succeeds cuweld --guard-fpe g++ -fuse-ld="$linker" -shared -nostartfiles ker.o dev.o start.o -L"$(cuda_lib)" -lcudart -o lib.so
  succeeds readelf -n lib.so
  says 'IBT, SHSTK'
done
for name in start register register_again register_shadow open_image close_image guard_call; do
  address=0x$(nm lib.so | awk -v name=cuweld_$name '$3 == name { print $1 }')
  succeeds objdump -d --start-address=$((address)) --stop-address=$((address + 4)) lib.so
  says endbr64
done
