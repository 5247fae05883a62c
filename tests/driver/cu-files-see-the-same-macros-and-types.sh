#!/usr/bin/env bash
. "$(dirname "$0")/../support/lib.sh"

need nvcc gfortran
cat >types.h <<'END'
#ifndef N
#define N 1
#endif
enum Small { ONE };
#ifdef __AVX__
#define LANES 8
#else
#define LANES 4
#endif
#if defined __STRICT_ANSI__ || !defined __EXCEPTIONS
#define DIALECT 1
#else
#define DIALECT 0
#endif
#define SHAPE (N + 10 * LANES + 100 * sizeof(Small) + 100000 * ((char)-1 < 0) + 1000000 * DIALECT)
END
echo '#define N 5' >n.h
# The front end works out a template's argument, for the device code too.
cat >side.cu <<'END'
#include "types.h"
template <long shape> __global__ void k() {}
template __global__ void k<SHAPE>();
long cu_shape() { return SHAPE; }
END
printf '#include "types.h"\n#include <stdio.h>\nlong cu_shape();\n%s\n' \
  'int main() { printf("%ld", (long)SHAPE); return cu_shape() != SHAPE; }' >main.cpp
seen=()
while read -ra options; do
  succeeds cuweld --arch 90 g++ "${options[@]}" main.cpp side.cu -o app
  same "$(cat out)" ''
  shape=$(./app)
  cuweld inspect app | grep -qF "k<${shape}l>" || die "the device code differs under ${options[*]}"
  seen+=("$shape")
done <<'END'
-std=gnu++17 -Wshadow -Wl,-z,now
-imacros n.h -std=c++17
--include=n.h -march=sandybridge
-Xpreprocessor -DN=7 -fshort-enums
--define-macro N=3 -funsigned-char -fno-exceptions
END
same "$(printf '%s\n' "${seen[@]}" | sort -u | wc -l)" 5

succeeds cuweld --arch 90 g++ -std=c++17 -fconcepts -fpack-struct=4 -c side.cu
says "warning: -fconcepts" "warning: -fpack-struct=4"
succeeds cuweld --arch 90 gfortran -fdefault-real-8 -fcheck=all -mavx -c side.cu
same "$(cat out)" ''

fails cuweld --arch 90 g++ --fmad=false -c side.cu
says 'g++ has no option --fmad=false' -Xnvcc
fails cuweld g++ --arch 90 -c side.cu -o side.o
says 'put --arch before g++'
fails cuweld --arch 90 g++ --no-such-option -c side.cu
says --no-such-option
