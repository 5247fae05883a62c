#!/usr/bin/env bash
# Each of nvcc's silent losses, in a program with its symbols and without.
# shellcheck source=tests/support/inspect.sh
. "$(dirname "$0")/../support/inspect.sh"

# loses KERNEL CAUSE OBJECT...
loses() {
  link_with_host app "${@:3}"
  strip app -o stripped
  for file in app stripped; do
    fails cuweld inspect --gpu 90 $file
    says 'LOST IN THE LINK' "$2"
    same "$(outcomes 90 --kernel "$1" $file)" "$1=lost"
  done
}
first
second -arch=sm_90

nvcc -arch=sm_75 -dlink first.o second.o -o link.o 2>/dev/null
loses launched 'the link was for sm_75, and the module has only sm_90' main.o first.o second.o link.o

ld -r first.o second.o -o both.o
nvcc -arch=sm_90 -dlink both.o -o link.o
loses other 'ld -r' main.o both.o link.o
same "$(query '[.gpus[0] | .ok, .lost[].source]' --gpu 90 stripped)" '[false,"second.cu"]'
loses other 'ld -r' main.o both.o link.o -Wl,--gc-sections

nvcc -arch=sm_90 -dlink first.o second.o -o link.o
echo 'void by_host(int *); extern "C" int cudaFuncGetAttributes(void *, void *);
int main() { return cudaFuncGetAttributes(nullptr, (void *)by_host); }' >user.cc
loses by_host 'was not shown the host code' -O2 user.cc first.o second.o link.o
same "$(outcomes 90 stripped)" 'by_host=lost idle=dropped launched=native other=native unused=dropped'

# The host code that uses the kernel may be in another file of the folder, with no device code of its own.
mkdir folder
dc exported <<<'__attribute__((visibility("default"))) __global__ void by_host(int *) {}
__global__ void used() {} void launch() { used<<<1, 1>>>(); }'
nvcc -arch=sm_90 -dlink -Xcompiler -fPIC exported.o -o pic.o
g++ -shared exported.o pic.o -o folder/libkernels.so
succeeds cuweld inspect --gpu 90 folder
g++ -shared -fPIC user.cc -o folder/libuser.so
fails cuweld inspect --gpu 90 folder
says 'LOST IN THE LINK' 'by_host(int*)`, used by `libuser.so`' 'was not shown the host code'
echo '{ local: *; };' >hide.map
g++ -shared exported.o pic.o -Wl,--version-script=hide.map -o folder/libkernels.so
succeeds cuweld inspect --gpu 90 folder

loses launched 'never device-linked' -shared first.o second.o

second -gencode arch=compute_80,code=sm_80
nvcc -arch=sm_90 -dlink first.o second.o -o link.o 2>/dev/null
loses other 'the module has only sm_80' main.o first.o second.o link.o
