#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

main_of run_ker
gen() { for arch; do echo "-gencode=arch=compute_$arch,code=sm_$arch"; done; }
# mixes "DEV'S OPTIONS" "KER'S OPTIONS" IMAGE
mixes() {
  # shellcheck disable=SC2086
  { dev $1; ker $2; }
  succeeds cuweld g++ main.o ker.o dev.o -o app
  cp out said
  if [[ $3 == *sm_90* ]]; then works ./app; else registers ./app; fi
  has_registered "image 1 $3"
  ! grep FAULT registered || die "faults"
  cp said out
}

mixes -arch=sm_80 -arch=sm_90 sm_90
says 'note: sm_80 is left out' 'ker.o: sm_90'
mixes "$(gen 80 90)" -arch=sm_80 'sm_80 sm_90'
mixes -arch=sm_90a -arch=sm_90 sm_90a
[ ! -s out ]
mixes "$(gen 80)" "$(gen 86)" sm_86
mixes "$(gen 100f)" "$(gen 103)" sm_103f

dev "$(gen 80)"
ker
fails cuweld g++ main.o ker.o dev.o
says 'no architecture in common' 'dev.o: sm_80' 'ker.o: sm_90, compute_90'
