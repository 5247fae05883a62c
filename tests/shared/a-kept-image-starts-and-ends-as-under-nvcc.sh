#!/usr/bin/env bash
# A library around the build's own image registers and unregisters it at the same moments as under
# nvcc, among its constructors and destructors, and dlclose unloads it.
. "$(dirname "$0")/../support/libraries.sh"

cat >trace.h <<'END'
#include <cstdio>
#include <cstdlib>
struct Trace {
  const char *name;
  void say(const char *what) {
    if (FILE *log = fopen(getenv("STANDIN_LOG") ? getenv("STANDIN_LOG") : "/dev/null", "a"))
      fprintf(log, "%s %s\n", what, name), fclose(log);
  }
  Trace(const char *name) : name(name) { say("construct"); }
  ~Trace() { say("destroy"); }
};
END
for name in one two three; do
  dc $name <<END
#include "trace.h"
static Trace trace("$name");
template <class T> __device__ T count;
__device__ int $name(int x) { return x + count<int>++; }
__device__ int (*pointer_$name)(int) = $name;
__global__ void kernel_$name(int *out) { *out = pointer_$name(1); }
END
done
loader
nvcc -arch=sm_90 -Xcompiler -fPIC -cudadevrt none -dlink one.o two.o -o first.o
nvcc -arch=sm_90 -Xcompiler -fPIC -cudadevrt none -dlink three.o -o second.o
# The library has two device links, and a plug-in beside it has one of its modules again.
for maker in env cuweld; do
  mkdir $maker
  $maker g++ -shared one.o three.o two.o first.o second.o -L"$(cuda_lib)" -Wl,-rpath,"$(cuda_lib)" -lcudart -o $maker/both.so
  $maker g++ -shared three.o second.o -L"$(cuda_lib)" -Wl,-rpath,"$(cuda_lib)" -lcudart -o $maker/other.so
  works ./loader +$maker/both.so - +$maker/both.so +$maker/other.so - - +$maker/other.so
  cp registered $maker/log
done
succeeds readelf -SW cuweld/both.so
says .note.cuweld
same "$(grep -c 'construct one' env/log)" 2
diff env/log cuweld/log
