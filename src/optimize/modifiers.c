// The modifiers that the passes are known to be right for. A newer PTX may give an old instruction
// a new meaning through a modifier, as .cc and .async once did, so any other makes it unknown.
#include "optimize/private.h"

#include <string.h>

// Of the instructions whose operands the passes follow.
static const char followed[] =
    "uni idx to v2 v4 v8 lo hi wide sat relu ftz approx full rn rna rs rz rm rp rni rzi rmi rpi "
    "satfinite pack NaN xorsign abs oob bf16 bf16x2 tf32 f32x2 s16x2 u16x2 s8x4 u8x4 s2 u2 s4 u4 "
    "e2m1x2 e2m3x2 e3m2x2 e4m3x2 e5m2x2 ue8m0x2 e2m1x4 e2m3x4 e3m2x4 e4m3x4 e5m2x4 "
    "eq ne lt le gt ge ls hs equ neu ltu leu gtu geu num nan and or xor "
    "finite infinite number notanumber normal subnormal shiftamt clamp wrap l r "
    "f4e b4e rc8 ecl ecr rc16 "
    "weak volatile relaxed acquire release acq_rel mmio cta cluster gpu sys "
    "add inc dec min max cas exch noftz nc ca cg cs lu cv wb wt unified "
    "shared::cta shared::cluster param::entry param::func "
    "L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last L1::no_allocate "
    "L2::evict_normal L2::evict_unchanged L2::evict_first L2::evict_last L2::cache_hint "
    "L2::64B L2::128B L2::256B";

// Further ones of the instructions that stay where they are, and may touch anything.
static const char opaque[] =
    "cc sync aligned arrive arrive_drop wait red popc warp gl sc proxy alias async async::* "
    "sync_restrict::* op_restrict mbarrier mbarrier::* mbarrier_init tensormap tensormap::* "
    "all any ballot up down bfly init inval test_wait try_wait parity pending_count expect_tx "
    "complete_tx noComplete noinc bulk bulk_group tensor reduce prefetch commit_group wait_group "
    "wait_all read cp_mask multicast::* tile tile::* im2col im2col::* im2col_no_offs cta_group::* "
    "L1 L2 fractional range cvt mask launch_dependents try_cancel query_cancel is_canceled "
    "get_first_ctaid get_first_ctaid::* ld ld_reduce st acc::* replace cp_fenceproxy b1024 "
    "global_address global_dim global_stride box_dim element_stride elemtype rank "
    "interleave_layout swizzle_mode swizzle_atomicity fill_mode "
    "1d 2d 3d 4d 5d a1d a2d cube acube 2dms a2dms base level grad trap zero p g b a c d "
    "width height depth channel_data_type channel_order normalized_coords array_size "
    "num_mipmap_levels num_samples memory_layout force_unnormalized_coords filter_mode "
    "addr_mode_0 addr_mode_1 addr_mode_2 texref samplerref surfref po shr7 shr15 "
    "load store mma mma_async fence row col trans sp sp::* ws kind::* block_scale scale_vec::* "
    "block16 block32 collector::* ashift b1 e2m1 e2m3 e3m2 e4m3 e5m2 ue8m0 ue4m3 b8x16 b6x16_p32 "
    "b4x16_p64 x1 x2 x4 x8 x16 x32 x64 x128 alloc dealloc relinquish_alloc_permit commit cp shift "
    "fence::* wait::* pack::* unpack::* warpx2::* warpx4 16x32bx2 16x64b 16x128b 16x256b 32x32b "
    "4x256b 32x128b 64x128b 128x128b 128x256b";

// Such as m64n256k16.
static bool is_matrix_shape(const char *name) {
  return name[0] == 'm' && strspn(name + 1, "0123456789") && !name[strspn(name, "mnk0123456789")];
}

bool ptx_modifier_is_known(PtxOperation operation, const char *name) {
  if (ptx_type_named(name) || ptx_space_named(name) || str_listed(name, followed)) return true;
  return operation == PTX_EFFECT && (is_matrix_shape(name) || str_listed(name, opaque));
}
