#!/usr/bin/env bash
. "$(dirname "$0")/../support/faults.sh"

solo
ar rcs libsolo.a solo.o
build_in() (
  mkdir -p "$1/tmp"
  cp main.o ker.o libdev.a libsolo.a "$1"
  cd "$1"
  export TMPDIR=$PWD/tmp
  cuweld "${@:2}" dlink "$PWD/ker.o" -L"$PWD" -ldev -lsolo -o link.o
  cuweld "${@:2}" g++ "$PWD"/{main.o,ker.o,libdev.a} -o "$PWD/app"
  cuweld "${@:2}" g++ -shared "$PWD"/{ker.o,libdev.a} -u run_solo -L. -lsolo -o "$PWD/libker.so"
  sha1sum link.o app libker.so
)

for way in --strategy=plain --strategy=ptx; do
  cold=$(build_in first $way)
  same "$(build_in 'a second/folder' $way)" "$cold"
  same "$(build_in third $way --no-cache)" "$cold"
done
