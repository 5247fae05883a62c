// GPUs as people name them: by architecture or by model.
#pragma once
#include "format/arch.h"

typedef struct GpuList {
  Arches gpus;
  Arches with_ptx;                 // Those of them that were followed by "+PTX"
  bool has_native, native_has_ptx; // It names the GPUs of this machine, which are not yet added
} GpuList;

// Adds the GPUs of a list such as "80, sm_86+PTX; NVIDIA H100 80GB HBM3, rtx4090". Case, dashes
// and the words around a model's name make no difference. Returns the first item that is not
// understood whole, or NULL.
const char *gpu_names_parse(Arena *arena, const char *text, GpuList *list);

// Under some versions of CUDA, a GPU takes the code that is meant for another number.
typedef struct GpuAlias {
  unsigned gpu, other;
  bool is_second_choice; // Machine code of its own number comes first under every version
  const char *condition;
} GpuAlias;

const GpuAlias *gpu_alias(unsigned gpu); // Or NULL
