// One run of nvlink, and what its messages mean.
#pragma once
#include "link/toolbox.h"

// One module's code for the architecture being linked.
typedef struct LinkPiece {
  const char *name;
  FatbinEntry entry;
  bool is_device_runtime;
} LinkPiece;

typedef struct NvlinkRequest {
  Arch arch;
  VEC(LinkPiece) pieces;
  const Strings *only_kernels; // NULL to keep them all
} NvlinkRequest;

bool nvlink_job(Toolbox *toolbox, const NvlinkRequest *request, ToolJob *job);

typedef struct RegisterFault {
  const char *kernel, *callee;
  unsigned allowed, needed;
} RegisterFault;

// What the runs of a link said, each thing once however many architectures said it.
typedef struct NvlinkFindings {
  bool failed;
  bool duplicates, constant_overflow;
  bool used_device_runtime; // An LTO link took it from libcudadevrt.a by itself
  Strings undefined, unknown_stacks;
  VEC(RegisterFault) registers;
  Strings explained; // Error lines of the kinds above
  Strings errors, warnings,
      remarks; // Lines that cuweld does not know, with our files' names in them
} NvlinkFindings;

void nvlink_read_log(Arena *arena, const NvlinkRequest *request, const ToolJob *job,
                     NvlinkFindings *findings);
