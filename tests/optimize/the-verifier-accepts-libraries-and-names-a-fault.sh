# shellcheck shell=bash
# shellcheck source=tests/optimize/support/common.sh
. "$(dirname "$0")/support/common.sh"

# The misalignment shows once a pass has made the store name its slot.
ptx_file faulty <<'END'
.entry kernel() { .local .align 4 .b8 slot[8]; .reg .b64 a; mov.u64 a, slot; st.local.u32 [a+2], 1; ret; }
END
fails "$tools/ptx" pass simplify faulty.ptx
says "after the pass \`simplify\`, in \`kernel\`" "it is misaligned"

# No instruction or modifier of the toolkit's own headers is unknown, and each pass is sound on them.
use_toolkit 13.1
cat >libraries.cu <<'END'
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <mma.h>
namespace cg = cooperative_groups;
using namespace nvcuda::wmma;
__global__ void multiply(half *in, float *out) {
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, col_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  fill_fragment(c, 0);
  load_matrix_sync(a, in, 16), load_matrix_sync(b, in, 16), mma_sync(c, a, b, c);
  store_matrix_sync(out, c, 16, mem_row_major);
}
__global__ void gather(float *data, __nv_bfloat16 *brief, __nv_fp8_e4m3 *tiny, cudaTextureObject_t texture) {
  __shared__ float tile[256];
  auto block = cg::this_thread_block();
  cg::memcpy_async(block, tile, data, sizeof tile), cg::wait(block);
  *data = cg::reduce(cg::tiled_partition<32>(block), (int)tile[3], cg::plus<int>());
  cg::this_grid().sync(), cg::this_cluster().sync();
  *brief = hsqrt(brief[1] * brief[2]);
  *tiny = __nv_fp8_e4m3(lgamma((double)data[1]) + sinf(data[2]) + tex2D<float>(texture, 0.5f, 0.5f));
}
END
nvcc_memo libraries.ptx libraries.cu -ptx -rdc=true -lineinfo -arch=sm_90
"$tools/ptx" pass '*' libraries.ptx >improved.ptx 2>out
says_not 'left alone'
ptxas -c -arch=sm_90 improved.ptx
