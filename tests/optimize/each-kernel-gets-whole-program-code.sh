# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

dc library <<'END'
__constant__ char odd[3] = {1, 2, 3};
template <class T> __constant__ T weak[2] = {4, 5};
static __constant__ double factors[4];
__device__ __noinline__ double first(const double *list) { return *list; }
__device__ double scaled(double x, int i) { return x / factors[i] + first(factors + 2) + weak<int>[i] + odd[i]; }
void fill() { double values[4] = {1, 2, 30, 4}; cudaMemcpyToSymbol(factors, values, sizeof values); }
END
dc main <<'END'
template <class T> __constant__ T weak[2] = {4, 5};
__constant__ long own[2] = {600, 700};
__device__ double scaled(double, int), result;
__device__ int (*volatile pointer)(int);
void fill();
extern "C" __global__ void direct(double x, int i) {
  __shared__ double fixed[2];
  extern __shared__ double sized_at_launch[];
  fixed[threadIdx.x] = scaled(x, i), sized_at_launch[threadIdx.x] = own[i] + weak<int>[0];
  __syncthreads();
  if (!threadIdx.x) result = fixed[1] + sized_at_launch[1];
}
extern "C" __global__ void indirect(int *out) { *out = pointer(*out); }
int main() {
  double got = 0;
  fill();
  direct<<<1, 2, 16>>>(16, 1);
  cudaMemcpyFromSymbol(&got, result, sizeof got);
  return got != 8 + 30 + 5 + 2 + 700 + 4;
}
END
optimized main.o library.o
image ptx '1 kernel assembled as a whole program'
says_not note: 'constant data has moved'
works ./app
machine_code direct
says CALL.REL # The slow path of the division, which under -dc is a function of its own
says_not CALL.ABS

# The kernel reads each variable where the linked image has it.
cuweld dlink -O -cubin main.o library.o -o linked.cubin
for name in factors own odd; do
  offset=$(readelf -sW linked.cubin 2>/dev/null | awk -v name="$name\$" '$NF ~ name {print $2}')
  offset=$(printf '%#x' "$((16#$offset))")
  [ "$offset" = 0 ] || grep -qE "c\[0x3\]\[(U?R[0-9]+\+)?$offset\]|, ${offset}[ ,]" out || die "$name is not read at $offset"
done

succeeds cuweld explain dlink -O main.o library.o -o linked.o
# shellcheck disable=SC2016
says 'kernel `indirect` does not get whole-program code, since it makes virtual or indirect calls'
