// Which way an image is linked. Each function returns the image with its strategy and the reason.
#pragma once
#include "plan/plan.h"

#define INDIRECT_CALLS_REASON                                                                      \
  "it makes virtual or indirect calls, which whole-program code can slow"

Image with_plain_strategy(Arena *arena, Image image); // Without -O
// The PTX path may still find that it has nothing to gain.
Image with_optimized_strategy(Context *ctx, Image image);
// NULL if the PTX path can take the module for `arch`, else why not: "has no PTX for sm_80".
const char *ptx_path_obstacle(Arena *arena, const Module *module, Arch arch);
// In relocatable code ptxas ignores setmaxnreg, and may make each wgmma wait for the one before.
bool uses_whole_program_instruction(Span ptx);
bool is_hurt_by_relocation(Context *ctx, const Module *module, Arch arch); // Its PTX has either
// Whether the machine code of a kernel or a function would differ without -dc.
bool function_pays_for_relocation(const DeviceSymbol *function);
bool pays_for_relocation(const Cubin *cubin); // The same for any of a module's. True for NULL
// False for the empty kernel that CUB's headers put into every file.
bool is_users_kernel(const DeviceSymbol *symbol);
bool is_forced_to_ptx(const Image *image); // By --strategy
bool is_nvidias_own(const Module *module); // The device runtime, or cuFFT
// Whether the image's module of this index goes to cuweld's optimiser.
bool takes_ptx_path(Arena *arena, const Image *image, size_t index, Arch arch);
// The maths library's and ptxas's own subroutines, and those that the driver supplies.
bool is_library_function(const char *name);
