// Builds the plan's images.
#pragma once
#include "link/nvlink.h"
#include "plan/plan.h"

// Sets each image's fatbin, unless `findings->failed`. False after an error of another kind.
bool build_images(Toolbox *toolbox, Plan *plan, NvlinkFindings *findings);
// The request that links an image's modules as they are.
NvlinkRequest image_request(Arena *arena, const Plan *plan, const Image *image, Arch arch);
// Whether -Xnvlink says which kernels to keep.
bool user_chose_kernels(const Toolbox *toolbox);
// Checks that the cubins, one for each of the image's architectures, lost nothing, and packs them.
bool image_pack(Context *ctx, const Plan *plan, Image *image, const Span *cubins,
                bool may_lose_code);
