#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

use_toolkit_with libcufft_static.a
cp -r "$root/examples/cufft-callback" .
cd cufft-callback
nvcc_memo callbacks.o callbacks.cu -arch=sm_90 -dc

for name in -lcufft_static -l:libcufft_static.a; do
  rm -f app app-dlink
  succeeds cuweld make CUFFT=$name
  succeeds make app-dlink CUFFT=$name
  for program in app app-dlink; do
    works ./$program
    has_registered 'image 1 sm_90' 'variable load_address 1' 'kernel .*callback.* 1'
  done
done
