# shellcheck shell=bash disable=SC2016
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

cat >mix.cu <<'END'
__device__ unsigned mix(unsigned *words, int count, unsigned key) {
#pragma unroll
  for (int i = 0; i < count; i++) key = words[i] = words[i] * key + i;
  return key;
}
END
nvcc_memo mix.o mix.cu -dc -gencode arch=compute_90,code=lto_90
cat >main.cu <<'END'
__device__ unsigned mix(unsigned *words, int count, unsigned key);
#ifdef RECURSIVE
__device__ unsigned down(unsigned n) { return n < 2 ? n : down(n - 1) * down(n - 2) + 1; }
#else
#define down(n) n
#endif
extern "C" __global__ void BOUNDS kernel(unsigned *out, int rounds) {
  unsigned words[COUNT], key = threadIdx.x;
#pragma unroll
  for (int i = 0; i < COUNT; i++) words[i] = key + i;
#pragma unroll 1
  for (int i = 0; i < rounds; i++) key = mix(words, COUNT, key);
  out[threadIdx.x] = key + down(rounds);
}
int main() {
  unsigned *out;
  cudaMalloc(&out, 4096);
  kernel<<<1, THREADS>>>(out, 3);
  return cudaGetLastError() || cudaDeviceSynchronize();
}
END
export CUWELD_ARCH=90
small=(-DCOUNT=4 -DTHREADS=1024 -DBOUNDS=)
kernel_has() { cuweld inspect --json --kernels app | grep -qE "\"$1\": *$2\b" || die "the kernel's $1 is not $2"; }

cuweld -O g++ "${small[@]}" -c main.cu
optimized main.o mix.o
says_not note:
kernel_has stack 0
works ./app

# Beside ordinary code, the LTO-IR is not used.
optimized "${small[@]}" main.cu mix.cu
image ptx inlined

# Blocks stay as large as without -O.
optimized -DCOUNT=100 -DTHREADS=1024 -DBOUNDS= main.cu mix.o
says 'LTO is held to 64 registers' 'kernel `kernel`'
kernel_has registers 64
works ./app
optimized -DCOUNT=100 -DTHREADS=128 '-DBOUNDS=__launch_bounds__(128)' main.cu mix.o
says_not note:
kernel_has stack 0
works ./app

optimized "${small[@]}" -DRECURSIVE main.cu mix.o
says 'the plain link is used' 'might need more stack' --dlto
works ./app

# nvcc makes no LTO-IR of these.
cuweld -O -Xnvcc -G g++ "${small[@]}" -c main.cu
cuweld -O -Xnvcc -rdc=false g++ -c mix.cu -o whole.o
