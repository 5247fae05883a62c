# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

cat >library.h <<'END'
typedef int Step(int);
__device__ int next_ticket(), add_to_total(int), block_sum(int), from_table(int);
__device__ Step *chosen_step();
__device__ const char *word();
inline __device__ __noinline__ int next_turn() { static int turn; return ++turn; }
template <class T> __device__ T weak_count;
struct Seen { int ticket, total, turn, sum, table, stepped; Step *step; const char *word; };
// Each file's kernel is in a part of its own, with a copy of all these functions.
#define VISIT(name, own) \
  __global__ void name##_kernel(Seen *seen) { \
    int sum = block_sum(threadIdx.x); \
    if (threadIdx.x) return; \
    *seen = {next_ticket(), add_to_total(10), next_turn(), sum, from_table(weak_count<int>++), 0, chosen_step(), word()}; \
    seen->stepped = ((Step *volatile *)&seen->step)[0](own); \
  } \
  void name(Seen *seen) { name##_kernel<<<1, 32>>>(seen); }
END
dc library <<'END'
#include "library.h"
static __device__ int total = 100;
static __constant__ int table[3];
static __device__ int doubled(int x) { return 2 * x + total; }
__device__ int next_ticket() { static int ticket = 6; return ++ticket; }
__device__ int add_to_total(int x) { return total += x; }
__device__ int from_table(int at) { return table[at]; }
__device__ Step *chosen_step() { return doubled; }
__device__ const char *word() { return "word"; }
__device__ int block_sum(int x) {
  __shared__ int values[32];
  values[threadIdx.x] = x;
  __syncthreads();
  return values[31] + values[1];
}
void fill_table() { int values[3] = {50, 60, 70}; cudaMemcpyToSymbol(table, values, sizeof values); }
int read_total() { int now = 0; cudaMemcpyFromSymbol(&now, total, sizeof now); return now; }
END
dc first <<'END'
#include "library.h"
static __device__ int total = 1; // Not the library's
VISIT(first, total++)
END
dc main <<'END'
#include "library.h"
VISIT(second, 2)
void first(Seen *), fill_table();
int read_total();
int main() {
  Seen *seen, got[2] = {};
  cudaMalloc(&seen, sizeof got);
  fill_table();
  first(seen);
  second(seen + 1);
  cudaMemcpy(got, seen, sizeof got, cudaMemcpyDeviceToHost);
  for (int i = 0; i < 2; i++)
    if (got[i].ticket != 7 + i || got[i].total != 110 + 10 * i || got[i].turn != 1 + i || got[i].sum != 32 ||
        got[i].table != 50 + 10 * i || got[i].stepped != 112 + 12 * i)
      return 1 + i;
  return got[0].step != got[1].step || got[0].word != got[1].word || read_total() != 120 ? 3 : 0;
}
END
optimized main.o first.o library.o
image ptx 'calls inlined.*assembled in [0-9]+ parts'
says_not note:
works ./app

cuweld dlink -O -cubin main.o first.o library.o -o linked.cubin
readelf -sW linked.cubin 2>/dev/null | awk 'NF > 7 && $4 != "SECTION" && $(NF - 1) != "UND" {print $NF}' >names
for name in 'next_ticketvE6ticket' 'next_turnvE4turn' 'weak_countIiE' 'library.*_total$' 'first.*_total$' \
  'library.*_table$' 'doubled' '^.str'; do
  same "$name $(grep -c -- "$name" names)" "$name 1"
done
same "$(grep -cE '^_Z[0-9]+(next_ticket|add_to_total|block_sum|from_table|next_turn)' names)" 0
