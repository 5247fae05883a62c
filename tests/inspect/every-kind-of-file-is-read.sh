#!/usr/bin/env bash
# What is inside each kind of file, with no toolkit in reach.
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

first
second -arch=sm_90
dc needy -include cstdio <<<'extern __device__ int counter; __device__ int step(int); __global__ void needy() { printf("%d", step(counter)); }'
dc opaque -gencode arch=compute_90,code=lto_90 <<<'__device__ int step(int x) { return x; }'
sample sample.o -c -arch=sm_90
sample bare.cubin -cubin -arch=sm_90
sample sample.ptx -ptx -arch=sm_90
nvcc_memo needy.ptx needy.cu -ptx -rdc=true -arch=sm_90 -include cstdio
objcopy -O binary -j __nv_relfatbin first.o first.fatbin
nvcc -arch=sm_90 -dlink first.o second.o -o link.o
link_with_host app main.o first.o second.o link.o -s
link_with_host lib.so -shared first.o second.o
ar rc lib.a main.o first.o second.o link.o
ar rcT thin.a needy.o sample.o

same "$(env -i "$(command -v cuweld)" inspect --json main.o first.o sample.o link.o app lib.so lib.a thin.a first.fatbin bare.cubin sample.ptx |
  jq -r '.schema, .version, (.files[] | "\(.kind) \(.relocatable) \(.device_linked) \([.code[].arch] | join(",") | sub("^$"; "-"))")')" 'cuweld-inspect
1
object false false -
object true false sm_90,compute_90
object false false sm_90,compute_90
object false true sm_90
program true true sm_90,compute_90
shared library true false sm_90,compute_90
archive true true sm_90,compute_90
archive true false sm_90,compute_90
fatbin true false sm_90,compute_90
cubin false false sm_90
PTX null false compute_90'
same "$(query '.code[0].stored' bare.cubin)" "$(stat -c %s bare.cubin)"
same "$(query '[.units[].source]' app)" '[null,"first.cu","second.cu"]'
for file in needy.o needy.ptx; do
  same "$(query '.units[0] | [.defines[].name, "|", .needs[].name] | join(" ")' $file)" 'needy() | step(int) counter'
done
succeeds cuweld inspect opaque.o thin.a
says 'defines unknown' 'needs   unknown' lto_90 'needs   function step(int)' 'needy() in needy.o'
