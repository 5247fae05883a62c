#!/usr/bin/env bash
# Without -dc, CUDA 13 makes a template kernel's host stub local.
. "$(dirname "$0")/../support/modules.sh"
[[ $(nvcc --version) != *'release 12'* ]] || use_toolkit 13.1

whole() { cat >"$1.cu"; nvcc_memo "$1.o" "$1.cu" -c -w -arch=sm_90 -Xcompiler -fPIC "${@:2}"; }
whole def -O2 <<'END'
template <class T> __global__ void fill(T *out) { *out = 42; }
template __global__ void fill<int>(int *);
namespace space { template <int N> __global__ void put(int *out) { *out = N; } }
template __global__ void space::put<42>(int *);
template <class T> static __global__ void own(T *out) { *out = 42; }
template __global__ void own<int>(int *);
namespace {
template <class T> __global__ void unnamed(T *out) { *out = 42; }
template __global__ void unnamed<int>(int *);
}
END
whole use <<'END'
#include "run.cuh"
template <class T> __global__ void fill(T *);
extern "C" int run_fill() { RUN(fill<int>); }
END
# This reference is not hidden, so a shared library links without the stub.
whole outside <<'END'
#include "run.cuh"
namespace space { template <int N> __global__ void put(int *out) { *out = N; } }
extern template __global__ void space::put<42>(int *);
extern "C" int run_put() { RUN(space::put<42>); }
END
main_of run_fill run_put
cp def.o before.o
cp def.o twin.o
ar rcs libdef.a def.o twin.o

# launches ARGUMENT...: the global name of fill<int> is that of a stub which is registered.
launches() {
  succeeds cuweld "$@" -o app
  [ "$(nm app | awk '$3 ~ /^_ZL?4fillIiEvPT_$/ { print $1 }' | uniq -d)" ] || die "no global stub in $*"
  if has_gpu; then ./app; fi
}

launches g++ main.o use.o outside.o def.o
says 'use.o launches the template kernel `void fill<int>(int*)` of def.o' 'and 1 more'
same "$(grep -c 'cuweld:' out)" 1
for linker in "${linkers[@]}"; do launches g++ -fuse-ld="$linker" -L. -ldef main.o use.o outside.o; done
launches nvcc -arch=sm_90 main.o use.o outside.o libdef.a
succeeds cuweld g++ -shared outside.o libdef.a -o libput.so
launches g++ main.o use.o def.o "$PWD/libput.so"
cmp def.o before.o

# Nothing else with device code need be on the line.
g++ -xc++ -c - -o plain.o <<<'template <class T> void fill(T *); int main(int n, char **) { if (n > 1) fill(&n); }'
launches g++ plain.o libdef.a

for kernel in own unnamed; do
  g++ -xc++ -c - -o plain.o <<<"template <class T> void $kernel(T *); int main(int n, char **) { $kernel(&n); }"
  fails cuweld g++ plain.o def.o -o app
  says "undefined reference to \`void $kernel<int>"
  says_not cuweld:
done

# A shared library cannot be changed, and the linker's words name the user's files, not the copies.
cuweld g++ -shared def.o -o libdef.so
fails cuweld g++ main.o use.o outside.o ./libdef.so -o app
says 'whose host stub is local to that library' '-static-global-template-stub=false'
echo 'int absent(void); int use(void) { return absent(); }' | host lacks
ld -r def.o lacks.o -o both.o
fails cuweld g++ main.o use.o outside.o both.o -o app
says ' both.o: in function' absent
