# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

use_toolkit_with nvdisasm
dc cell -lineinfo <<'END'
static __device__ __forceinline__ void put(int *to, int value) {
  *to = value;
}
__device__ void fill(int *to, int value) {
  put(to, value * 3);
}
END
dc row -lineinfo <<'END'
__device__ void fill(int *to, int value);

__device__ void fill_row(int *to, int *other, int value) {
  *other = 2;
  __syncwarp();
  fill(to, value);
}
END
dc main -lineinfo <<'END'
__device__ void fill_row(int *to, int *other, int value);
static __device__ __forceinline__ void start(int *to, int *other) {
  fill_row(to, other, threadIdx.x);
}
extern "C" __global__ void walk(int *to, int *other, int *last) {
  start(to, other);
  *last = 1;
}
int main() {}
END

# The functions that the kernel's line table names, as a debugger would look them up.
inlined_names() {
  readelf -p .debug_str "$1" >names 2>/dev/null
  readelf --debug-dump=rawline "$1" 2>/dev/null | sed -n '/\tmain.cu$/,/^ *Offset:/p' |
    sed -n 's/.*opcode 144.*\[ .. \(.*\)\]/\1/p' | grep -vx 00 | while read -ra bytes; do
      offset=0
      for i in "${!bytes[@]}"; do offset=$((offset | (0x${bytes[i]} & 127) << 7 * i)); done
      sed -n "s/^ *\[ *$(printf %x $offset)\] *//p" names
    done | c++filt -p | sed 's/.*:://' | sort -u | xargs
}

for xnvlink in '' --suppress-stack-size-warning; do # An option for nvlink rules out a whole program.
  CUWELD_XNVLINK=$xnvlink optimized main.o row.o cell.o
  rm -f ./*.cubin
  succeeds cuobjdump -xelf all app
  cubin=$(grep -l walk ./*.cubin | head -1)
  succeeds nvdisasm -gi -c "$cubin"
  chains=$(sed -E 's|.*//## File "[^"]*/([a-z]+).cu", line ([0-9]+).*|@ \1:\2|' out |
    awk '/^@/ { chain = (open ? chain " " : "") $2; open = 1; next } { open = 0 } / STG/ { print chain }')
  same "$chains" 'row:4 main:3 main:6
cell:2 cell:5 row:6 main:3 main:6
main:7'
  # nvlink joins its inputs' names, so a row's offset must allow for those that come first.
  same "$(inlined_names "$cubin")" '__syncwarp fill fill_row put start'
done
