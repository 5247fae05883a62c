#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

need jq clang
basics
ar rcs libker.a ker.o
echo precious >app
line=(main.o -L. -lker -ldev -o app)

succeeds cuweld explain gcc "${line[@]}"
says 'libker.a(ker.o) defines `run_ker`, which main.o needs' 'libker.a(ker.o) needs the device symbol' \
  'sm_90' 'added -lstdc++' 'With -O'
cuweld explain --json gcc "${line[@]}" >plan
same "$(jq -c '[.schema, .output, .images[0].architectures, .images[0].modules]' plan)" \
  '["cuweld-explain","app",["sm_90"],["libker.a(ker.o)","libdev.a(dev.o)"]]'
cuweld explain --dot gcc "${line[@]}" >out
says digraph '"libker.a(ker.o)" -> "libdev.a(dev.o)"'

for name in twice 'twice(int)' _Z5twicei; do
  succeeds cuweld explain --why "$name" gcc "${line[@]}"
  says '`ker(int*)` -> `twice(int)`' 'defined in libdev.a(dev.o)'
done
succeeds cuweld explain --why run_ker gcc "${line[@]}"
says 'main.o needs'
fails cuweld explain --why nothing gcc "${line[@]}"

succeeds cuweld explain dlink ker.o libdev.a -o app
says 'libdev.a(dev.o) is a relocatable member'
fails cuweld explain clang main.o ker.o -o app
says 'is undefined'
same "$(cat app)" precious
