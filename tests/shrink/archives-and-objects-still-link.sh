#!/usr/bin/env bash
. "$(dirname "$0")/../support/shrink.sh"

bulky bulk "${two_gpus[@]}"
whole plain "${two_gpus[@]}"
dev "${two_gpus[@]}"
ker "${two_gpus[@]}"
main_of run_bulk run_plain run_ker
cp plain.o a-member-with-a-long-name.o
echo odd >text
printf x >>text
ar rcs libwhole.a text a-member-with-a-long-name.o bulk.o dev.o ker.o

for gpus in '' --gpu=90; do
  shrinks libwhole.a libsmall.a $gpus
  smaller libsmall.a libwhole.a 250000
  same "$(nm -s libsmall.a 2>/dev/null | grep ' in ')" "$(nm -s libwhole.a 2>/dev/null | grep ' in ')"
  same "$(ar p libsmall.a text)" "$(cat text)"
  links_quietly main.o libsmall.a
  # nvlink loses its way after a member of an odd size.
  ar d libsmall.a text
  nvcc -arch=sm_90 main.o libsmall.a -o app
  works ./app
done

# Several fatbins in one section.
ld -r plain.o bulk.o dev.o ker.o -o all.o
shrinks all.o small.o --gpu 90
same "$(entries small.o __nv_relfatbin)" 'sm_90 | sm_90 | sm_90'
links_quietly main.o small.o

# An archive that holds its device link gives up its modules only under --final.
nvcc -dlink -Xcompiler -fPIC "${two_gpus[@]}" dev.o ker.o -o link.o
ar rcs libvendor.a dev.o ker.o link.o
main_of run_ker
shrinks libvendor.a libsmall.a
ar p libsmall.a ker.o >member.o
same "$(entries member.o __nv_relfatbin)" 'compute_90 sm_80 sm_90'
shrinks libvendor.a libsmall.a --final
ar p libsmall.a ker.o >member.o
same "$(entries member.o __nv_relfatbin)" compute_90
g++ main.o libsmall.a -L"$(cuda_lib)" -lcudart_static -o app
works ./app
links main.o libsmall.a
has_registered 'image 1 sm_80 sm_90'
dc user <<<'__device__ int twice(int); __global__ void user(int *out) { *out = twice(1); } void use() { user<<<1, 1>>>(0); }'
fails cuweld g++ main.o user.o libsmall.a -o app
says 'libsmall.a(dev.o) was shrunk with --final'

# cuweld's own device link stays current.
cuweld dlink dev.o ker.o -o link.o
ar rcs libvendor.a link.o
shrinks libvendor.a libsmall.a
succeeds cuweld explain g++ main.o libsmall.a -o app
says 'kept the device link'

ar rcsT thin.a plain.o
shrinks thin.a small.a
says 'thin archive'
