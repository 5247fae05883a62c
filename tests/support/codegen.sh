# shellcheck shell=bash disable=SC2120
# For the tests of options that change generated code.
# shellcheck source=tests/support/lib.sh
[ -n "${work:-}" ] || . "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# sass FILE [KERNEL]: its machine code, in the file `out`.
sass() {
  local folder=$CUDA_HOME/bin
  [ -x "$folder/cuobjdump" ] || folder=$CUWELD_TOOLS/cuda-13.1/bin
  [ -x "$folder/cuobjdump" ] || skip "no cuobjdump"
  PATH=$folder:$PATH succeeds cuobjdump -sass ${2:+-fun "$2"} "$1"
  says EXIT
}

# (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24 when it is fused, and 0 when the product is rounded first.
product_source='__device__ float sum(const float *p) { return p[0] * p[0] + p[1]; }'
caller_source='__device__ float sum(const float *);
__device__ float values[3] = {1.000244140625f, -1.00048828125f, -1};
extern "C" __global__ void k() { values[2] = sum(values); }'

# product [OPTION...] and caller [OPTION...]: a program that succeeds if the sum was not fused.
product() { dc product "$@" <<<"$product_source"; }
caller() {
  dc caller "$@" <<<"$caller_source
int main() { float got[3] = {0, 0, -1}; k<<<1, 1>>>(); cudaMemcpyFromSymbol(got, values, sizeof got); return got[2] != 0; }"
}

# unfused WORD...: `cuweld WORD... caller.o product.o` keeps the product apart. Its messages are in `said`.
unfused() {
  succeeds cuweld "$@" caller.o product.o -o app
  cp out said
  sass app
  says FMUL
  says_not FFMA
  works ./app
  cp said out
}
