# shellcheck shell=bash disable=SC2119,SC2120
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

calling_file
called_file
optimized main.o step.o
image ptx '3 calls inlined, 1 stack slot moved to registers.*whole program'
says_not note:
works ./app
has_registered '.*walk.*' '.*stride.*' '.*bias.*'
machine_code _Z4walkPi
says_not CALL STL LDL
if has_gpu; then CUDA_FORCE_PTX_JIT=1 ./app; fi

cp app first
optimized main.o step.o
says 'the optimised PTX of a part of main.o: from the cache' 'for sm_90: from the cache'
cmp app first

# A device link that is already on the line is replaced.
cuweld dlink main.o step.o -o linked.o
optimized main.o step.o linked.o
image ptx 'whole program'
works ./app

cuweld dlink -O main.o step.o -o linked.o
g++ main.o step.o linked.o -L"$(cuda_lib)" -lcudart -Wl,-rpath,"$(cuda_lib)" -o app
works ./app
machine_code _Z4walkPi
says_not CALL
