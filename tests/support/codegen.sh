# shellcheck shell=bash disable=SC2120
# For the tests of options that change generated code.
# shellcheck source=tests/support/lib.sh
[ -n "${work:-}" ] || . "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# sass FILE [KERNEL]: disassembles the file's machine code into the file `out`.
sass() {
  local folder=$CUDA_HOME/bin
  [ -x "$folder/cuobjdump" ] || folder=$CUWELD_TOOLS/cuda-13.1/bin
  [ -x "$folder/cuobjdump" ] || skip "no cuobjdump"
  PATH=$folder:$PATH succeeds cuobjdump -sass ${2:+-fun "$2"} "$1"
  says EXIT
}

# These sources show whether a multiply and an add were fused. (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24
# when they are, and 0 when the product is rounded first.
product_source='__device__ float sum(const float *p) { return p[0] * p[0] + p[1]; }'
caller_source='__device__ float sum(const float *);
__device__ float values[3] = {1.000244140625f, -1.00048828125f, -1};
extern "C" __global__ void k() { values[2] = sum(values); }'

# product [OPTION...] and caller [OPTION...]: compile the two objects of a program that succeeds
# only if the sum was not fused.
product() { dc product "$@" <<<"$product_source"; }
caller() {
  dc caller "$@" <<<"$caller_source
int main() { float got[3] = {0, 0, -1}; k<<<1, 1>>>(); cudaMemcpyFromSymbol(got, values, sizeof got); return got[2] != 0; }"
}

# unfused WORD...: checks that `cuweld WORD... caller.o product.o` does not fuse the sum. What the
# link printed is left in the files `said` and `out`.
unfused() {
  succeeds cuweld "$@" caller.o product.o -o app
  cp out said
  sass app
  says FMUL
  says_not FFMA
  works ./app
  cp said out
}
