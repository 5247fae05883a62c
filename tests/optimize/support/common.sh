# shellcheck shell=bash disable=SC2119,SC2120
# What the tests of -O share.
# shellcheck source=tests/support/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../support/lib.sh"

# with_nvrtc SCRIPT ARGUMENT...: runs a script of this folder that makes PTX with NVRTC.
with_nvrtc() {
  need python3 g++
  use_toolkit_with libnvrtc.so
  CUDA_LIB=$(cuda_lib) TOOLS=$tools PYTHONDONTWRITEBYTECODE=1 "$root/tests/optimize/support/$1" "${@:2}"
}

# programs MODE FIRST COUNT [ARCH]: see programs.py.
programs() { with_nvrtc programs.py "$@"; }

# calling_file [OPTION...] and called_file [OPTION...]: a program whose kernel passes a struct to another file.
calling_file() {
  dc main "$@" <<'END'
struct Pair { int a, b; };
__device__ void advance(Pair &pair);
extern __device__ int stride;
static __device__ int bias = 4;
__global__ void __launch_bounds__(128) walk(int *out) {
  Pair pair = {(int)threadIdx.x, 1};
  for (int i = 0; i < 3; i++) advance(pair);
  *out = pair.a + pair.b + bias;
}
int main() {
  int *out, result = 0, two = 2, five = 5;
  cudaMalloc(&out, sizeof result);
  cudaMemcpyToSymbol(stride, &two, sizeof two);
  cudaMemcpyToSymbol(bias, &five, sizeof five);
  walk<<<1, 1>>>(out);
  cudaMemcpy(&result, out, sizeof result, cudaMemcpyDeviceToHost);
  return result != 7 + 8 + 5;
}
END
}

called_file() {
  dc step "$@" <<'END'
struct Pair { int a, b; };
__device__ int stride;
static __constant__ int never_read[2] = {1, 2};
__device__ void advance(Pair &pair) { pair.a += pair.b; pair.b *= stride; }
const void *address_for_the_host() { return never_read; }
END
}

# optimized OPTION_OR_INPUT...: links `app` under -O -v. The log is in the file `out`.
optimized() { succeeds cuweld -O -v g++ "$@" -L"$(cuda_lib)" -lcudart -Wl,-rpath,"$(cuda_lib)" -o app; }

# image STRATEGY PATTERN: the log has such an image, with this in its reason or its modules.
image() { grep -qE "image for [^(]*, $1 \(.*$2" out || { cat out >&2; die "no $1 image with: $2"; }; }

# machine_code KERNEL: what `app` holds for it, in the file `out`.
machine_code() {
  local folder=$CUDA_HOME/bin
  [ -x "$folder/cuobjdump" ] || folder=$CUWELD_TOOLS/cuda-13.1/bin
  [ -x "$folder/cuobjdump" ] || skip "no cuobjdump"
  PATH=$folder:$PATH succeeds cuobjdump -sass -fun "$1" app
  says EXIT
}

# ptx_file NAME <<<BODY: writes NAME.ptx.
ptx_file() { { printf '.version 8.0\n.target sm_90\n.address_size 64\n'; cat; } >"$1.ptx"; }
