#!/usr/bin/env bash
. "$(dirname "$0")/../support/libraries.sh"

three=(-gencode 'arch=compute_80,code=sm_80' -gencode 'arch=compute_89,code=sm_89' -gencode 'arch=compute_90,code=sm_90')
bytes() { stat -c %s "$1"; }
cat >many.cu <<'END'
#include "run.cuh"
template <int N> __global__ void wave(double *p) { *p = sin(*p * N) + p[N]; }
template <int N> void launch() { wave<N><<<1, 1>>>(0); if constexpr (N > 1) launch<N - 1>(); }
void (*every)() = launch<16>;
__global__ void answer(int *out) { *out = 42; }
extern "C" int run_answer() { RUN(answer); }
END
nvcc_memo many.o many.cu -std=c++17 -dc -Xcompiler -fPIC "${three[@]}"
nvcc_memo whole.o many.cu -std=c++17 -c -Xcompiler -fPIC "${three[@]}"
ar rcs libwhole.a whole.o
main_of run_answer

# It gives what `cuweld shrink` makes of the plain output.
for linker in "${linkers[@]}"; do
  for inputs in 'main.o many.o' 'main.o libwhole.a -lcudart' '-shared whole.o -lcudart'; do
    read -ra line <<<"-fuse-ld=$linker $inputs"
    cuweld g++ "${line[@]}" -o during 2>/dev/null
    mv during plain
    cuweld shrink plain -o after >/dev/null
    cuweld --shrink g++ "${line[@]}" -o during 2>/dev/null
    cmp during after
    (($(bytes during) < $(bytes plain))) || die "$linker $inputs: no smaller"
    if [[ $inputs == *many.o ]]; then works ./during; elif [[ $inputs == main* ]] && has_gpu; then ./during; fi
  done
done

# A shrunk library still serves later links, and links at load.
CUWELD_SHRINK=1 diamond
loader
works ./loader +./libleft.so +./libright.so - run_left +./libright.so run_right

# A link with no device code is the plain one.
echo 'int main(void) { return 0; }' | host empty
succeeds cuweld --shrink gcc empty.o -o during
same "$(cat out)" ''
gcc empty.o -o plain
cmp plain during
