#!/usr/bin/env bash
. "$(dirname "$0")/../support/modules.sh"

mkdir tmp
TMPDIR=$PWD/tmp succeeds cuweld doctor
says "in $(realpath "$CUDA_HOME"), from CUDA_HOME" 'host linker  /' "cache        $CUWELD_CACHE_DIR" 'trial link   ok' 'trial -O     ok'
if has_gpu; then says 'GPU          sm_' 'trial run    ok'; else says 'GPU          none' 'note: found no GPU'; fi
same "$(ls -A tmp)" ''

mkdir empty
touch file
CUWELD_CACHE_DIR=file/cache fails cuweld doctor --cuda-home empty no-such-g++
says 'toolkit      none' 'trial link   no' 'pip install' 'cannot run no-such-g++' 'set CUWELD_CACHE_DIR'
fails env PATH="$build/bin" cuweld doctor
says 'apt install g++' 'apt install binutils'

# Everything is found, and only a real link shows the fault.
printf '#!/bin/sh\necho "the disk is on fire" >&2\nexit 1\n' >empty/nvcc
chmod +x empty/nvcc
counting_toolkit :
cp empty/nvcc counting/bin
fails cuweld doctor
says 'trial link   no' 'the disk is on fire'
