#!/usr/bin/env bash
# Code among a file's data, code with no kernel, and code that the host's -flto hides.
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

# holder FILE...: lib.so, with these files among its data.
holder() {
  printf '.section .rodata\n.balign 8\n.incbin "%s"\n.byte 0\n' "$@" | gcc -shared -xassembler - -o lib.so -z noexecstack
}
echo '__global__ void k(int *p) { *p = 1; }' >k.cu
echo '__global__ void j(int *p) { *p = 1; }' >j.cu
nvcc_memo k80.fatbin k.cu -fatbin -gencode arch=compute_80,code=sm_80
nvcc_memo k90.cubin k.cu -cubin -arch=sm_90
nvcc_memo j90.ptx j.cu -ptx -arch=sm_90
for each in 'k80.fatbin 80 90' 'k90.cubin 90 80' 'j90.ptx 120 80'; do
  read -r file good bad <<<"$each"
  holder "$file"
  succeeds cuweld inspect --gpu "$good" lib.so
  says "runs on sm_$good"
  fails cuweld inspect --gpu "$bad" lib.so
done

# A file that loads its own code chooses among the builds of a kernel, but not among kernels.
holder k80.fatbin k90.cubin
succeeds cuweld inspect --gpu 80,90 lib.so
says '1 kernel meant for other GPUs'
holder k80.fatbin j90.ptx
same "$(outcomes 80 lib.so)" 'j=none k=native'

dc functions -gencode arch=compute_80,code=sm_80 <<<'__device__ int twice(int x) { return 2 * x; }'
succeeds cuweld inspect --gpu 86 functions.o
fails cuweld inspect --gpu 90 functions.o
says 'the functions and variables of functions.o'

nvcc_memo hidden.o k.cu -c -arch=sm_90 -Xcompiler -flto
gcc -flto -c -xc - -o host.o <<<'int f(void) { return 1; }'
ar rcs libhidden.a hidden.o
for file in hidden.o libhidden.a; do
  fails cuweld inspect --gpu 80 $file
  says 'COULD NOT BE CHECKED' -flto
done
succeeds cuweld inspect --gpu 80 host.o
