# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

use_toolkit 13.1
cat >libraries.cu <<'END'
#include <cub/block/block_radix_sort.cuh>
#include <cuda/atomic>
#include <cuda_fp16.h>
#include <curand_kernel.h>
__global__ void sort(unsigned *keys) {
  unsigned mine[2] = {keys[threadIdx.x], keys[threadIdx.x + 64]};
  cub::BlockRadixSort<unsigned, 64, 2>().Sort(mine);
  cuda::atomic_ref<unsigned>(keys[mine[0]]).fetch_add(mine[1]);
}
__global__ void draw(__half *out, cudaTextureObject_t texture) {
  curandState state;
  curand_init(1, threadIdx.x, 0, &state);
  *out = hexp(__float2half(curand_normal(&state) + tex2D<float>(texture, 0.5f, 0.5f)));
}
END
nvcc_memo libraries.ptx libraries.cu -ptx -rdc=true -lineinfo -arch=sm_90

# Whatever the other tests have compiled so far is tried too, for one architecture each.
mkdir all before after
cp libraries.ptx all
for file in "$CUWELD_TOOLS"/memo/*; do
  [[ ${file##*/} != *.* ]] || continue
  cuobjdump -ptx "$file" 2>/dev/null | sed -n '/^\.version/,/^Fatbin/{/^Fatbin/q;p}' >one.ptx || continue
  [ ! -s one.ptx ] || mv one.ptx "all/$(sha1sum <one.ptx | cut -c-16).ptx"
done

code() { readelf -SW "$1" 2>/dev/null | grep -oE '\.(text|nv\.constant|nv\.global\.init)\S*' | sed 's/^/-x/' | xargs -r readelf "$1" 2>/dev/null; }
count=0
for file in all/*.ptx; do
  cp "$file" before/in.ptx
  target=$(sed -nE 's/^\.target (sm_[0-9]+[af]?).*/\1/p' "$file")
  (cd before && ptxas -c -arch="$target" in.ptx 2>/dev/null) || continue # For an architecture too old
  "$tools/ptx" print "$file" >after/in.ptx
  (cd after && ptxas -c -arch="$target" in.ptx)
  cmp -s before/elf.o after/elf.o || cmp <(code before/elf.o) <(code after/elf.o)
  [ "$file" != all/libraries.ptx ] || [ "$(code after/elf.o | wc -l)" -gt 1000 ]
  count=$((count + 1))
done
[ $count -gt 0 ]
echo "$count files"
