#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

cp -r "$root/examples/constant-table" .
cd constant-table
for name in main table masses; do nvcc_memo $name.o $name.cu -arch=sm_90 -dc; done
fails make LDFLAGS="-L$(cuda_lib)"
says __cudaRegisterLinkedBinary
succeeds cuweld make -j2
works ./app
has_registered 'image 1 sm_90' 'variable density 1' 'kernel _Z14library_massesfPf 1' 'kernel _Z14program_massesfPf 1'
