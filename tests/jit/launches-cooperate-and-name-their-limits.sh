#!/usr/bin/env bash
# With a GPU the kernels run and check themselves. Without one, driver.c stands in.
. "$(dirname "$0")/../support/jit.sh"

if has_gpu; then
  [ "$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -n 1 | cut -d. -f1)" -ge 9 ] || skip "no clusters"
else
  gcc -shared -fPIC -isystem "$(cuda_lib)/../include" "$root/tests/jit/driver.c" -o libcuda.so.1
  export LD_LIBRARY_PATH=$PWD${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
fi
cat >k.cu <<'END'
#include <cooperative_groups.h>
#include <cstdio>
namespace cg = cooperative_groups;
__device__ int arrived;
__global__ void together(int) {
  atomicAdd(&arrived, 1);
  cg::this_grid().sync();
  if (!cg::this_grid().thread_rank()) std::printf("launched %d blocks of %d together\n", arrived / blockDim.x, blockDim.x);
}
__global__ void clustered(int) {
  __shared__ unsigned rank;
  auto cluster = cg::this_cluster();
  rank = cluster.block_rank();
  cluster.sync();
  if (!blockIdx.x && !threadIdx.x)
    printf("launched %d blocks of %d in clusters of %d,1,1\n", gridDim.x, blockDim.x,
           1 + *cluster.map_shared_rank(&rank, cluster.num_blocks() - 1));
  cluster.sync();
}
__global__ void __launch_bounds__(64) bounded(int) {}
__global__ void __cluster_dims__(2, 1, 1) paired(int) {}
END
cat >main.c <<'END'
#include <cuda_runtime_api.h>
#include <cuweld.h>
#include <stdio.h>
static cuweld_link *link;
static int wrong;
static void launch(const char *name, int mark, cuweld_launch how) {
  how.struct_size = sizeof how;
  how.arguments = (void *[]){&mark};
  wrong |= cuweld_link_launch_with(link, name, &how) != (mark < 0 ? CUWELD_ERROR_GPU : CUWELD_OK);
  fputs(cuweld_link_log(link), stdout);
}
#define LAUNCH(name, mark, ...) launch(name, mark, (cuweld_launch){.grid = __VA_ARGS__})
int main(void) {
  link = cuweld_link_create(NULL);
  cuweld_link_add_source_file(link, "k.cu", NULL);
  cuweld_link_finish(link);
  LAUNCH("bounded", -1, {1}, .block = {128});
  LAUNCH("clustered", -1, {1}, .block = {64, 32});
  LAUNCH("clustered", -1, {1}, .block = {1, 1, 65});
  LAUNCH("bounded", -1, {1, 70000}, .block = {1});
  LAUNCH("bounded", -1, {0}, .block = {1});
  LAUNCH("bounded", -1, {1}, .block = {1}, .shared_bytes = 1 << 20);
  LAUNCH("together", -1, {100000}, .block = {1024}, .cooperative = 1);
  LAUNCH("clustered", -1, {6}, .block = {1}, .cluster = {4});
  LAUNCH("clustered", -1, {64}, .block = {1}, .cluster = {64});
  LAUNCH("paired", -1, {3}, .block = {1});
  LAUNCH("paired", -1, {4}, .block = {1}, .cluster = {4});
  LAUNCH("together", 0, {8}, .block = {32}, .cooperative = 1);
  LAUNCH("clustered", 0, {8}, .block = {32}, .cluster = {4});
  LAUNCH("clustered", 0, {16}, .block = {32}, .cluster = {16});
  if (SYNCHRONIZE) wrong |= cudaDeviceSynchronize();
  cuweld_link_free(link);
  return wrong;
}
END
synchronize=$(has_gpu && echo 1 || echo 0)
build_with_library gcc app main.c "-DSYNCHRONIZE=$synchronize"
succeeds ./app
launched=('launched 8 blocks of 32 together' 'launched 8 blocks of 32 in clusters of 4,1,1')
says "${launched[@]}" 'launched 16 blocks of 32 in clusters of 16,1,1' \
  'a block has 128 threads, and the kernel allows 64' 'a block has 2048 threads, and this GPU allows 1024' \
  "the block's z is 65, and this GPU allows 1 to 64" "the grid's y is 70000, and this GPU allows 1 to 65535" \
  "the grid's x is 0" 'asks for 1048576 bytes of shared memory' 'a cooperative grid has 100000 blocks' \
  '6 x 1 x 1 blocks does not divide into clusters of 4 x 1 x 1' 'a cluster has 64 blocks' \
  '3 x 1 x 1 blocks does not divide into clusters of 2 x 1 x 1' '__cluster_dims__ are 2 x 1 x 1'

# The machines with a GPU need not have a Fortran compiler.
if has_gpu && ! command -v gfortran >/dev/null; then exit 0; fi
need gfortran
cat >main.F90 <<'END'
program main
  use cuweld
  use, intrinsic :: iso_c_binding
  interface
    integer(c_int) function cudaDeviceSynchronize() bind(c, name='cudaDeviceSynchronize')
      import
    end function
  end interface
  type(cuweld_link) :: link
  integer(c_int), target :: mark = 0
  link = cuweld_link_create()
  if (cuweld_link_add_source_file(link, 'k.cu') /= CUWELD_OK) error stop
  if (cuweld_link_finish(link) /= CUWELD_OK) error stop
  if (cuweld_link_launch(link, 'together', [8, 1, 1], [32, 1, 1], 0_c_size_t, c_null_ptr, [c_loc(mark)], &
                         cooperative=.true.) /= CUWELD_OK) error stop
  if (cuweld_link_launch(link, 'clustered', [8, 1, 1], [32, 1, 1], 0_c_size_t, c_null_ptr, [c_loc(mark)], &
                         cluster=[4, 1, 1]) /= CUWELD_OK) error stop
#if SYNCHRONIZE
  if (cudaDeviceSynchronize() /= 0) error stop
#endif
  call cuweld_link_free(link)
end program
END
build_with_library gfortran fortran "-DSYNCHRONIZE=$synchronize" "$build/include/cuweld.f90" main.F90
succeeds ./fortran
says "${launched[@]}"
