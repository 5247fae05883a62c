# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

dc steps <<'END'
struct Row { int cells[32]; };
__device__ int squares(int n) {
  int table[600];
#pragma unroll 1
  for (int i = 0; i < 600; i++) table[i] = i * i + n;
  return table[n % 600];
}
__device__ int pick(Row row, int n) { row.cells[n & 31]++; return row.cells[n * 5 & 31]; }
END
dc main <<'END'
struct Row { int cells[32]; };
__device__ int squares(int n), pick(Row row, int n);
__device__ int out;
extern "C" __global__ void walk(Row row, int n) { out = squares(pick(row, squares(pick(row, squares(n))))); }
int main() {
  Row row;
  int got = 0;
  for (int i = 0; i < 32; i++) row.cells[i] = i;
  walk<<<1, 1>>>(row, 2); // 6, 30, 930, 10, 110
  return cudaMemcpyFromSymbol(&got, out, sizeof got) || got != 110;
}
END
optimized main.o steps.o
image ptx '5 calls inlined'
works ./app
machine_code walk
grep -qE 'R1, R1, (-0x960|0xfffff6a0)' out || die "the frame is not that of one table, 2,400 bytes"
