#!/usr/bin/env bash
# When a library is rebuilt, a weak variable or a function address joins it to its user only if it
# did so in the user's link.
. "$(dirname "$0")/../support/libraries.sh"

cat >common.h <<'END'
#include "run.cuh"
template <class T> __device__ T count;
extern __device__ int (*hook)(int);
END
# The build makes each of these device links.
built_library() { # NAME OBJECT...
  nvcc -arch=sm_90 -Xcompiler -fPIC -cudadevrt none -dlink "${@:2}" -o "$1-link.o"
  library "$@" "$1-link.o" -lcudart
}
edition() {
  dc pure -DSTEP="$1" <<<'__device__ int pure(int x) { return x + STEP; }'
  dc counts -DSTEP="$1" <<'END'
#include "common.h"
__global__ void library_counts(int *out) { *out = count<int> += STEP; }
END
  dc calls -DSTEP="$1" <<'END'
#include "run.cuh"
__global__ void library_calls(int (*function)(int), int *out) { *out = function(STEP); }
END
  built_library plain pure.o counts.o
  built_library caller calls.o
}
image_of() { awk -v name="$1" '$1 == "kernel" && index($2, name) { image = $3 } END { print image }' registered; }
dc user <<'END'
#include "common.h"
__device__ int pure(int);
__global__ void user_counts(int *out) { *out = pure(count<int>++) > 0 ? 42 : 0; }
extern "C" int run_user() { RUN(user_counts); }
END
dc answers <<'END'
#include "common.h"
__device__ int answer(int x) { return x; }
__device__ int (*hook)(int) = answer;
__global__ void user_answers(int *out) { *out = 42; }
extern "C" int run_user() { RUN(user_answers); }
END
main_of run_user

edition 1
link=(g++ main.o -L. "-Wl,-rpath,\$ORIGIN,--no-as-needed" -lcudart)
succeeds cuweld "${link[@]}" user.o -lplain -o apart
succeeds cuweld --join "${link[@]}" user.o -lplain -o joined
# Only the program can answer the library's indirect call.
succeeds cuweld "${link[@]}" answers.o -lcaller -o answering
for step in 1 2; do
  edition $step
  works ./apart
  [ "$(image_of user_counts)" != "$(image_of library_counts)" ] || die "edition $step joined the files"
  works ./joined
  one_image user_counts library_counts
  works ./answering
  one_image user_answers library_calls
done
has_registered 'image . joined 2'
