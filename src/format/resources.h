// What a kernel takes of the GPU, and where its parameters lie.
#pragma once
#include "format/cubin.h"

// All are bytes but the first.
typedef enum Resource {
  RESOURCE_REGISTERS,
  RESOURCE_STACK,
  RESOURCE_SHARED,
  RESOURCE_CONSTANT, // Bank 0: the driver's words and the parameters
  RESOURCE_LOCAL,
  RESOURCE_PARAMETERS,
  RESOURCE_CODE,
  RESOURCE_FRAME,              // The kernel's own part of the stack
  RESOURCE_SHARED_RESERVED,    // The system's part of RESOURCE_SHARED
  RESOURCE_CONSTANT_LITERALS,  // The kernel's other banks, which the compiler fills
  RESOURCE_CONSTANT_VARIABLES, // The cubin's __constant__ data, which its kernels share
  RESOURCE_COUNT,
} Resource;

enum { AMOUNT_UNKNOWN = -1 };

typedef struct Parameter {
  uint64_t offset, size;
  uint64_t alignment;      // 0 if unknown
  const char *type, *name; // NULL if unknown
} Parameter;

typedef VEC(Parameter) Parameters;

typedef struct Kernel {
  const char *name;
  int64_t amounts[RESOURCE_COUNT];
  bool has_bounds; // It states how large its blocks may be
  Parameters parameters;
  // Where the parameters start in bank 0. It is the sum of this and an offset that is aligned.
  uint64_t parameter_base;
} Kernel;

typedef VEC(Kernel) Kernels;

// Needs only cubin_read_header.
bool cubin_kernels(Context *ctx, const Cubin *cubin, Kernels *kernels);

// The first offset from `end` on at which a parameter of this alignment may lie.
uint64_t parameter_offset(uint64_t base, uint64_t end, uint64_t alignment);
// The end of the last one: no padding follows it.
uint64_t parameters_size(const Parameters *parameters);
