#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

code() { cuobjdump -sass "$1" | grep -E 'Function|arch =|/\*'; }
for version in 12.9 13.1; do
  use_toolkit $version
  targets=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90a,code=sm_90a' -gencode 'arch=compute_120f,code=sm_120f')
  dev "${targets[@]}"
  ker "${targets[@]}"
  nvcc -dlink "${targets[@]}" ker.o dev.o -o theirs.o
  cuweld dlink --no-compress ker.o dev.o -o ours.o
  [ "$(code ours.o | wc -l)" -gt 100 ]
  same "$(code ours.o)" "$(code theirs.o)"
  main_of run_ker
  links_quietly main.o ker.o dev.o
  has_registered 'image 1 sm_80 sm_90a sm_120f'

  # The image is packed as NVIDIA's own tool packs it.
  cuobjdump -xelf all ours.o >/dev/null
  images=()
  for arch in 80 90a 120f; do images+=("--image3=kind=elf,sm=$arch,file=$(echo ours.*sm_"${arch%[af]}"*.cubin)"); done
  fatbinary -64 -link --create=theirs.fatbin "${images[@]}"
  objcopy -O binary -j .nv_fatbin ours.o ours.fatbin
  cmp ours.fatbin theirs.fatbin
  rm ./*.cubin
done
