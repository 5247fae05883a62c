#!/usr/bin/env bash
# Files that share only function addresses load and unload as they would with no join.
. "$(dirname "$0")/../support/nvcc_libraries.sh"

# side NAME STEP: each has a function pointer of one type, and a destructor that launches a kernel.
side() {
  dc "$1" <<END
#include "run.cuh"
#include <cstdio>
#include <cstdlib>
__device__ __noinline__ int step_$1(int x) { return x + $2; }
__global__ void $1(int *out) { int (*volatile f)(int) = step_$1; *out = f(42 - $2); }
extern "C" int run_$1() { RUN($1); }
static struct Last_$1 { ~Last_$1() {
  if (FILE *log = fopen(getenv("STANDIN_LOG") ? getenv("STANDIN_LOG") : "/dev/null", "a"))
    fputs("destroy $1\n", log), fclose(log);
} } last_$1;
END
}
ending() { grep -E '^(destroy|unload)' registered | xargs; }
side core 1
side plug 2
loader
library core core.o -lcudart
library plug plug.o -Wl,--as-needed -lcore -lcudart
readelf -d libplug.so >out
says_not libcore.so
library plug plug.o -Wl,--no-as-needed -lcore -lcudart
readelf -d libplug.so >out
says_not NODELETE

# Loaded together they share an image, and go together.
works ./loader +./libplug.so run_plug run_core - +./libcore.so run_core
same "$(ending)" 'destroy plug destroy core unload 1 destroy core unload 2'
works ./loader +./libplug.so +./libcore.so run_core
one_image core plug
has_registered 'image 1 sm_90'

# A late one stays apart, and goes by itself. A call could cross, so it says so.
works ./loader +./libcore.so run_core +./libplug.so run_plug - run_core
says 'warning: ./libplug.so keeps its device code apart'
apart core plug
same "$(ending)" 'destroy plug unload 2 destroy core unload 1'

# A running plug-in gives way to a later one that shares state, and that it cannot be joined with.
dc state <<<'__device__ int total; __device__ int own(int x) { return x; } __device__ int (*hook)(int) = own;
__global__ void calls(int *p) { *p = hook(total); }'
dc sharer <<<'extern __device__ int total; __device__ int step_plug(int) { return total; }'
library state state.o -lcudart
library first plug.o -Wl,--no-as-needed -lstate -lcudart
library sharer sharer.o -lstate -lcudart
works ./loader +./libfirst.so +./libsharer.so - run_plug
apart plug calls

# The library's destructors run while the program's image is still there.
main_of run_core run_plug
program main.o plug.o -lcore -lcudart
one_image core plug
same "$(ending)" 'destroy plug destroy core unload 1'

# A rebuilt library is joined at load if that is harmless, and else left apart.
side core 3
library core core.o -lcudart
works ./app
has_registered 'image 1 joined 2'
dc other <<<'__device__ int step_plug(int) { return 0; } __device__ int (*pointer)(int) = step_plug;'
library core core.o other.o -lcudart
works ./app
says 'warning: ./app keeps its device code apart'
apart core plug

# A call with no other target joins a running library while that can be done.
virtual_pair
library maker maker.o -lcudart
library caller caller.o -lmaker -lcudart
works ./loader +./libmaker.so +./libcaller.so
one_image make measure
! has_gpu || exit 0
echo 'int cuCtxGetCurrent(void *p) { return 0; }' | gcc -shared -fPIC -xc - -Wl,-soname,libcuda.so.1 -o driver.so
works ./loader +./driver.so +./libmaker.so +./libcaller.so
says 'warning: ./libcaller.so keeps its device code apart'
apart make measure
