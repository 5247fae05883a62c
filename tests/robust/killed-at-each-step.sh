#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

need strace
dlink --no-cache
mv made/link.o right.o
# LeakSanitizer does not work in a traced process.
export ASAN_OPTIONS=detect_leaks=0
calls=write,pwrite64,rename,mkdir,unlink,rmdir,wait4

# The signal comes before each system call that changes a file, with a cold cache.
strace -qq -o calls -e trace=$calls cuweld dlink ker.o libdev.a -o made/link.o
mapfile -t steps < <(awk -F'(' '/^[a-z]/ { print $1 ":when=" ++seen[$1] }' calls)
[ ${#steps[@]} -ge 15 ]
for signal in KILL INT; do
  for step in "${steps[@]}"; do
    rm -rf .cache tmp/* made
    mkdir made
    fails timeout 60 strace -qq -o /dev/null -e trace=$calls -e "inject=$step:signal=$signal" \
      cuweld dlink ker.o libdev.a -o made/link.o 2>/dev/null
    [ ! -e made/link.o ] || cmp made/link.o right.o
    [ $signal = KILL ] || same "$(ls -A tmp; find . -name '.cuweld-*')" ''
    dlink
    cmp made/link.o right.o
  done
done
leaves link.o
