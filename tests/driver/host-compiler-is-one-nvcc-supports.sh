#!/usr/bin/env bash
# A compiler that is too new for nvcc still links, while an older one serves nvcc.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need nvcc
mkdir new
printf '#!/bin/sh\nexec %s -U__GNUC__ -D__GNUC__=99 "$@"\n' "$(command -v g++)" >new/g++
chmod +x new/g++
echo 'GNUC __GNUC__' >k.cu

PATH=$PWD/new:$PATH succeeds cuweld --arch 90 g++ -E k.cu
says "GNUC $(g++ -dumpversion)"

fails env PATH="$PWD/new" "$build/bin/cuweld" --arch 90 g++ -E k.cu
says "does not support $PWD/new/g++" -ccbin
