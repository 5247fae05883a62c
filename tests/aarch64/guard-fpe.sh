#!/usr/bin/env bash
# A guarded call keeps its arguments, result and environment. qemu, like most Arm processors, cannot
# trap, so the flags and the rounding mode show that the guard ran.
. "$(dirname "$0")/../support/lib.sh"
. "$root/tests/support/aarch64.sh"

cat >blas.c <<'END'
#include <fenv.h>
typedef struct Wide { long values[20]; } Wide;
volatile double zero;
Wide cublasWide(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, double x) {
  zero = 1 / (1 / zero);
  fesetround(FE_UPWARD);
  return (Wide){{a + b + c + d + e + f + g + h, [18] = 10 * i + j, [19] = 2 * x}};
}
END
cat >main.c <<'END'
#include <fenv.h>
typedef struct Wide { long values[20]; } Wide;
Wide cublasWide(long, long, long, long, long, long, long, long, long, long, double);
int main(void) {
  feraiseexcept(FE_UNDERFLOW);
  Wide got = cublasWide(1, 2, 3, 4, 5, 6, 7, 8, 9, 3, 2.5);
  if (got.values[0] != 36 || got.values[18] != 93 || got.values[19] != 5) return 1;
  return fetestexcept(FE_DIVBYZERO | FE_UNDERFLOW) != FE_UNDERFLOW || fegetround() != FE_TONEAREST ? 2 : 0;
}
END
aarch64-linux-gnu-gcc -O2 -fPIC -c blas.c main.c
aarch64-linux-gnu-gcc -shared blas.o -o libcublas.so
ar rc libcublas_static.a blas.o
line=(aarch64-linux-gnu-gcc main.o -L. "-Wl,-rpath,$PWD" -o app)
cuweld "${line[@]}" -lcublas -lm
fails qemu-aarch64 app
for more in -lcublas '-lcublas -no-pie -fuse-ld=gold' '-lcublas_static -static'; do
  # shellcheck disable=SC2086
  cuweld --guard-fpe "${line[@]}" $more -lm
  succeeds qemu-aarch64 app
done
