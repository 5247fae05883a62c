#!/usr/bin/env bash
# shellcheck disable=SC2046,SC2086
. "$(dirname "$0")/../support/arches.sh"

kernel common 80 90 100 <<<'__device__ int base = 40; __device__ __noinline__ int plus(int x) { return base + x; }
#define VALUE plus(2)'
kernel hopper 90a <<<'__device__ int plus(int);
#define VALUE plus(2)'
kernel blackwell 100f <<<'#define VALUE 42'
kernel ampere 80 <<<'__device__ int counted; __constant__ int given = 42;
#define VALUE given + counted'
main_of run_common run_hopper
files='main.o common.o hopper.o blackwell.o ampere.o'
all_served() { serves ./app '80: ampere common' '90: common hopper' '100: blackwell common'; }

for option in '' -O '--arch 80,90,100'; do
  succeeds cuweld $option g++ $files -o app
  says_not 'left out' warning
  all_served
  same "$(grep -c '^variable base' registered)" 1
done
has_registered 'image 1 sm_80 sm_90a sm_100f'

cuweld dlink $files -o link.o
g++ $files link.o -L"$(cuda_lib)" -lcudart_static -o app
all_served

nvcc $(gen 80 90a 100f) -dlink $files -o link.o 2>/dev/null
cuweld --relink g++ $files link.o -o app
all_served
cuweld --relink env nvcc $(gen 80 90 100) $files -o app
all_served

# With no object, each archive's members keep theirs. Beside an object they add none.
ar rcs libcommon.a common.o
ar rcs libhopper.a hopper.o
cuweld g++ main.o libhopper.a libcommon.a -o app
serves ./app '80: common' '90: common hopper' '100: common'
cuweld g++ main.o hopper.o libcommon.a -o app
serves ./app '90: common hopper'

# A launched kernel must have one of the link's GPUs.
fails cuweld --arch 80,90 g++ $files -o app
says 'kernel `blackwell` in blackwell.o' 'the link is for sm_80, sm_90a'
fails cuweld --relink env nvcc $(gen 80 90) $files -o app
says 'kernel `blackwell` in blackwell.o' -gencode
fails cuweld --arch 80,90,100,120 g++ $files -o app
says 'sm_120 was asked for'

# One program is loaded on a GPU, so it must hold all that the GPU can run.
kernel chip 100a <<<'#define VALUE 42'
kernel ada 86 90 <<<'#define VALUE 42'
ar rcs libada.a ada.o
main_of run_common run_ada
cuweld g++ main.o common.o chip.o libada.a -o app
serves ./app '80: common' '86: ada common' '90: ada common' '100: common'
has_registered 'image 1 sm_80 sm_86 sm_90 sm_100 sm_100a'
same "$(grep -c 'sm_100 lacks chip' registered)" 1

# A managed variable that a GPU lacks costs it only the kernels that use it.
kernel managed 80 <<<'__managed__ int counted = 42;
#define VALUE counted'
kernel user 80 90 <<<'extern __managed__ int counted;
#define VALUE counted'
main_of run_common
succeeds cuweld g++ main.o common.o managed.o user.o -o app
says 'sm_90 is left out for kernel `user`'
