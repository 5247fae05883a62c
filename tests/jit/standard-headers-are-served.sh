#!/usr/bin/env bash
. "$(dirname "$0")/../support/jit.sh"

printf '#include <%s>\n' algorithm array assert.h cassert cfloat climits cmath complex cstdarg cstddef cstdint \
  cstdio cstdlib cstring ctime initializer_list limits math.h new stdbool.h stdint.h stdio.h tuple type_traits \
  utility >k.cu
cat >>k.cu <<'END'
struct Pair { std::uint8_t a; int64_t b; };
static_assert(offsetof(Pair, b) == 8 && INT32_MAX == std::numeric_limits<int>::max(), "");
static_assert(FLT_MAX == std::numeric_limits<float>::max() && FLT_MIN == std::numeric_limits<float>::min(), "");
static_assert(DBL_MAX == std::numeric_limits<double>::max() && DBL_MIN == std::numeric_limits<double>::min(), "");
static_assert(FLT_EPSILON == std::numeric_limits<float>::epsilon() && INFINITY > DBL_MAX, "");
static_assert(DBL_EPSILON == std::numeric_limits<double>::epsilon(), "");
static_assert(std::is_same<decltype(std::sqrt(2.f)), float>::value, "");
static_assert(std::is_same<decltype(std::sqrt(2) * fmax(2.f, 2.0)), double>::value, "");
__global__ void k(float *p, int i) {
  std::array<float, 2> v = {p[0], NAN};
  auto [x, y] = std::make_tuple(1, 2.f);
  std::swap(v[0], v[1]);
  assert(!std::isnan(v[1]));
  std::complex<float> z(p[0], M_PI);
  p[0] = std::max(v[1], std::abs(std::exp(z))) + std::pow(2.f, z).real() + abs(sqrt(z)) + std::abs(i) + x + y;
  std::printf("%f\n", HUGE_VAL);
}
END
mkdir tmp
all_compile() {
  TMPDIR=$PWD/tmp jit source k.cu -lineinfo finish cubin k.cubin
  says_not cuweld:
  same "$(ls -A tmp)" ''
  fails grep -aF "$PWD/tmp" k.cubin
}
all_compile
jit source k.cu -lineinfo finish
says 'cache hit'

# The user's own come first, wherever they are, and a new one is a miss.
mkdir own src
printf '#include <cstdint>\n#include "math.h"\n#include <limits.h>\n__global__ void k(uint8_t *) {}\n' >src/k.cu
echo '#warning beside' >src/math.h
jit source src/k.cu -Iown finish
says beside
echo '#warning on the path' >own/limits.h
jit source src/k.cu -Iown finish
says beside 'on the path'

# So is a change of libcu++.
mkdir -p own/cuda/std
echo '#error newer' >own/cuda/std/cstdint
jit_fails 5 source src/k.cu -Iown finish
says newer

printf '#if __has_include(<cstdint>)\n#error served\n#endif\ntypedef long int64_t;\n__global__ void k() {}\n' >bare.cu
jit source bare.cu finish
printf '#define NDEBUG\n#include <cassert>\n__global__ void k() { assert(undeclared); }\n' >quiet.cu
jit source quiet.cu finish

# gets_fix SOURCE TEXT
gets_fix() {
  echo "$1" >bad.cu
  jit_fails 5 source bad.cu finish
  grep -q "fix: .*$2" out || die "no fix with $2 in $(cat out)"
}
gets_fix '#include <iostream>' '#ifndef __CUDACC_RTC__'
gets_fix '#include "physics.h"' -IFOLDER
gets_fix '#include "cuweld_fft.cuh"' cuweld_link_add_fft
gets_fix 'int helper() { return 1; }' -default-device

use_toolkit newest
all_compile
mkdir -p bare/lib
ln -s "$CUDA_HOME"/lib/libnv* bare/lib
CUWELD_CUDA_HOME=bare gets_fix '#include <cstdint>' 'cuda-toolkit\[cccl\]'
use_toolkit 12.9
all_compile
