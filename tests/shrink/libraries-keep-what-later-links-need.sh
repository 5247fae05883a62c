#!/usr/bin/env bash
. "$(dirname "$0")/../support/shrink.sh"

released=$CUWELD_TOOLS/released/build/bin
base -DSTART=42
sides
loader
whole plain "${two_gpus[@]}"
main_of run_right run_base run_plain
shares() { works ./app; one_image level right_reads base_reads; }

makers=("$build/bin")
[ ! -x "$released/cuweld" ] || makers+=("$released")
for maker in "${makers[@]}"; do
  for linker in "${linkers[@]}"; do
    PATH=$maker:$PATH library base -fuse-ld="$linker" base.o plain.o -lcudart
    PATH=$maker:$PATH program -fuse-ld="$linker" -no-pie main.o right.o plain.o -lbase -lcudart
    cp libbase.so whole.so
    cp app whole
    succeeds cuweld shrink --in-place libbase.so app
    says 'later links and loads need them whole'
    smaller libbase.so whole.so 250000
    smaller app whole 250000
    shares
    PATH=$maker:$PATH program main.o right.o -lbase -lcudart
    shares
  done
done

# Shrunk files link at load.
library base base.o plain.o -lcudart
for name in left right; do library $name $name.o -lbase -lcudart; done
succeeds cuweld shrink --in-place --gpu 90 libbase.so libleft.so libright.so
plug_ins=(./loader +./libleft.so +./libright.so - run_left +./libright.so run_right)
works "${plug_ins[@]}"
has_registered 'image [0-9]+ joined 3'

# After --final, what was linked still runs, and so does a user of the host code.
program main.o right.o -lbase -lcudart
succeeds cuweld shrink --in-place --final libbase.so app
same "$(entries libbase.so __nv_relfatbin)" compute_90
strip libbase.so
shares
main_of run_base
program main.o -lbase
says_not --final
solo
main_of run_base run_solo
program main.o solo.o -lbase
says 'libbase.so was shrunk with --final'

# All else explains itself.
main_of run_right
fails cuweld g++ main.o right.o -L. -lbase -o app
says 'read_level' 'libbase.so was shrunk with --final'
stops "${plug_ins[@]}"
says 'libbase.so was shrunk with --final'
