// clang-linker-wrapper stands between clang and the host linker under --offload-link. It links the
// device code of clang's new offload driver, and no other, before cuweld would be reached. So
// cuweld takes its place wherever it can do all that the wrapper would.
#pragma once
#include "base/process.h"

typedef struct WrappedLink {
  Strings argv;          // The host linker and its line; empty if the wrapper must run
  const char *cuda_path; // From --cuda-path, or NULL
} WrappedLink;

// `wrapper` runs the real one with no arguments. Nothing is reported: the wrapper judges what
// cuweld cannot read.
WrappedLink offload_wrapper_read(Context *ctx, const Command *wrapper, const Strings *arguments);
