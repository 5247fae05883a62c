#!/usr/bin/env bash
# Types come from the mangled name or DWARF, and alignments from the types or the PTX.
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

sample sample.o -c -arch=sm_90
sample bare.cubin -cubin -arch=sm_90
sample debug.cubin -cubin -arch=sm_90 -G
sample host.o -c -g -gencode arch=compute_90,code=sm_90
sample sample.ptx -ptx -arch=sm_90
each() { query "[.kernels[0].layout.parameters[].$1]" --kernel "$2" "$3"; }
smallest() { query '.kernels[0].layout.smallest.total' --kernel "$1" "$2"; }

same "$(each type generic bare.cubin)" '["char","shapes::Both<int, char>","void (*)(int, int)","float3","short","double"]'
same "$(each alignment generic bare.cubin)" '[1,null,8,4,2,8]'
same "$(smallest generic bare.cubin) $(smallest floats bare.cubin)" 'null 32'
same "$(each alignment generic sample.o) $(smallest generic sample.o)" '[1,4,8,4,2,8] 39'
same "$(each offset generic sample.ptx)" "$(each offset generic sample.o)"
same "$(each size large bare.cubin)" '[1,5000]'

succeeds cuweld inspect --kernel plain bare.cubin
says 'unknown  #                 unknown' 'smallest order: unknown'

# The parameters start 16 bytes past a multiple of 32, so 16 bytes fit ahead of `wide`.
same "$(each offset plain sample.o) $(smallest plain sample.o)" '[0,8,24,48,112,128] 107'
for file in debug.cubin host.o; do
  same "$(each type plain $file)" '["char","Pair","Mode","Wide","float4","int const*"]'
done
same "$(each name plain debug.cubin)" '["c","pair","mode","wide","v","p"]'
same "$(each alignment plain debug.cubin)" '[1,8,2,32,16,8]'
same "$(each alignment plain host.o)" '[1,null,2,null,16,8]'
