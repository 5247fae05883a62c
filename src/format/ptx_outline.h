// What PTX text declares at its top level. Bodies are passed over.
#pragma once
#include "format/resources.h"

typedef struct PtxOutline {
  DeviceSymbols symbols; // With only name, kind, space, binding, defined and calls_indirectly
  Kernels kernels;       // With only their parameters
  uint64_t stopped;      // After a failure: where the declaration that has no end starts
} PtxOutline;

// Also takes a cubin's .nv_debug_ptx_txt, whose lines end in NULs.
bool ptx_outline_read(Arena *arena, Span text, PtxOutline *outline);
