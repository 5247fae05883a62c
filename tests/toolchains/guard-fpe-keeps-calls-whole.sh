#!/usr/bin/env bash
# A guarded call keeps its arguments, result and environment under each linker. Only CUDA is guarded.
# shellcheck source=tests/support/kernels.sh
. "$(dirname "$0")/../support/kernels.sh"
need ld.gold ld.lld ld.mold
cat >blas.c <<'EOF'
struct Wide { long values[20]; };
volatile double zero;
volatile long double long_zero;
double cublasWide(long a, long b, long c, long d, long e, long f, long g, double x, struct Wide w) {
  zero = 1 / (1 / zero), long_zero = 1 / (1 / long_zero);
  return a + b + c + d + e + f + g + x + w.values[0] + w.values[19];
}
EOF
echo 'extern volatile double nothing; void cublasMine(void) { nothing = 1 / nothing; }' >mine.c
cat >main.c <<'EOF'
#define _GNU_SOURCE
#include <fenv.h>
struct Wide { long values[20]; };
double cublasWide(long, long, long, long, long, long, long, double, struct Wide);
void cublasMine(void);
volatile double nothing;
volatile long double long_nothing;
int main(int count, char **words) {
  feenableexcept(FE_DIVBYZERO);
  feraiseexcept(FE_UNDERFLOW);
  if (cublasWide(1, 2, 3, 4, 5, 6, 7, 0.5, (struct Wide){{100, [19] = 1000}}) != 1128.5) return 1;
  if (fetestexcept(FE_DIVBYZERO | FE_UNDERFLOW) != FE_UNDERFLOW) return 2;
  if (count > 1 && *words[1] == 'm') cublasMine();
  if (count > 1 && *words[1] == 'x') long_nothing = 1 / long_nothing;
}
EOF
gcc -fPIC -c blas.c mine.c main.c
gcc -shared blas.o -o libcublas.so
ar rcs libcublas_static.a blas.o
export LD_LIBRARY_PATH=$PWD
ends_with() { local status=0; "${@:2}" 2>/dev/null || status=$?; same $status "$1"; }
guarded() {
  cuweld --guard-fpe gcc "$@" -L. -lm -o app
  ends_with 0 ./app
  ends_with 136 ./app mine
  ends_with 136 ./app x87
}

cuweld gcc main.o mine.o -L. -lcublas -lm -o plain
ends_with 136 ./plain
for linker in bfd gold lld mold; do
  guarded -fuse-ld=$linker main.o mine.o -lcublas
  guarded -fuse-ld=$linker main.o mine.o -lcublas_static -no-pie
done
guarded -O2 -flto main.c mine.c -lcublas
guarded -static main.o mine.o -lcublas_static
cuweld --guard-fpe gcc -shared main.o mine.o -L. -lcublas -lm -o libmain.so
guarded -lmain
