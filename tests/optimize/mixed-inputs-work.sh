# shellcheck shell=bash disable=SC2119,SC2120
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

calling_file
called_file -maxrregcount=32 --fmad=false -lineinfo
optimized main.o step.o
image plain 'other ptxas options are kept apart'
works ./app

calling_file -maxrregcount=32 --fmad=false -lineinfo
optimized main.o step.o
image ptx '3 calls inlined'
grep 'bin/ptxas' out | grep -e '--fmad false' | grep -e -maxrregcount=32 | grep -qe --generate-line-info
works ./app

# Where only some architectures have PTX, the others are linked as they are.
both=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_90,code=[sm_90,compute_90]')
calling_file "${both[@]}"
called_file "${both[@]}"
optimized main.o step.o
image ptx '3 calls inlined.*main.o has no PTX for sm_80'
works ./app

calling_file
called_file -dlto
optimized main.o step.o
image ptx '3 calls inlined'
works ./app
called_file -gencode arch=compute_90,code=lto_90
optimized main.o step.o
image lto 'only LTO-IR'
works ./app

# A shared library's module is inlined too, and its variable still exists once.
called_file
cuweld -O g++ -shared step.o -L"$(cuda_lib)" -lcudart -o libstep.so
optimized main.o -L. -lstep -Wl,-rpath,"$PWD"
image ptx '3 calls inlined'
works ./app
