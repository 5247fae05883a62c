#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

dlink --no-cache
mv made/link.o right.o
cp ker.o ker.kept
cp libdev.a libdev.kept
restore() { cp ker.kept ker.o; cp libdev.kept libdev.a; }
changes=('truncate -s 0 ker.o' 'truncate -s 100 libdev.a' 'dd if=dev.o of=ker.o conv=notrunc status=none'
  'cp dev.o new; mv new ker.o' 'rm libdev.a')

for change in "${changes[@]}"; do
  linker_that "'$(command -v ld.bfd)' \"\$@\"; $change; exit"
  fails app -B linker
  says 'changed while it was in use'
  restore
  leaves
done

counting_toolkit "(cd '$PWD'; . ./change)"
for change in "${changes[@]}"; do
  rm -rf .cache
  echo "$change" >change
  fails dlink
  says 'changed while it was in use'
  restore
  leaves
  : >change
  dlink
  cmp made/link.o right.o
  rm made/link.o
done
