#!/usr/bin/env bash
. "$(dirname "$0")/../support/stands.sh"

basics
dlink link.o ker.o dev.o
dlink optimised-stub.o -O3 dev.o ker.o
ar rcs liball.a ker.o dev.o link.o
ld -r ker.o dev.o -o merged.o
ld -r ker.o dev.o link.o -o whole.o
objcopy -G run_ker whole.o local.o
for linker in "${linkers[@]}"; do
  stands_quietly -fuse-ld="$linker" main.o ker.o dev.o link.o
  stands_quietly -fuse-ld="$linker" main.o liball.a
done
for inputs in 'ker.o dev.o optimised-stub.o' 'merged.o link.o' whole.o; do
  # shellcheck disable=SC2086
  CUWELD_NO_CACHE=1 CUWELD_VERBOSE=1 stands main.o $inputs
  says 'kept the device link in' 'nvlink'
  says_not unchecked
done
works ./app

# The linker's own words come through, once.
host warns <<<'__asm__(".section .gnu.warning.noted\n.string \"a word of warning\"\n.text"); void noted(void) {}'
host user <<<'void noted(void); void user(void) { noted(); }'
stands main.o ker.o dev.o link.o user.o warns.o
same "$(grep -c 'a word of warning' out)" 1

# So do its errors, where cuweld has nothing to mend.
host lacking <<<'void absent(void); void lacking(void) { absent(); }'
whole_line main.o ker.o dev.o link.o lacking.o -o app
fails "${line[@]}"
mv out plain.out
fails cuweld "${line[@]}"
cmp out plain.out

# A failure that cuweld mends is not shown.
links_quietly main.o ker.o dev.o link.o

CUWELD_VERBOSE=1 stands main.o local.o
says 'unchecked: its modules were made local'
