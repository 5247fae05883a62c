// GPUs as people name them: by architecture or by model.
#pragma once
#include "format/arch.h"

// Adds the GPUs of a list such as "80, sm_86; NVIDIA H100 80GB HBM3, rtx4090". Case, dashes
// and the words around a model's name make no difference. `native` only sets `*native`. Returns the
// first item that is not understood whole, or NULL.
const char *gpu_names_parse(Arena *arena, const char *list, Arches *gpus, bool *native);
