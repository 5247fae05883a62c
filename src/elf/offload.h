// clang's new offload driver puts an object's device code in a section that linkers throw away. It
// is a run of containers, each with one image: code for one language and one architecture.
#pragma once
#include "base/context.h"

#define OFFLOAD_SECTION ".llvm.offloading"
// With the host's -flto the containers are the value of this variable.
#define OFFLOAD_VARIABLE "llvm.embedded.object"

typedef struct OffloadImage {
  bool is_cuda;     // Else it is OpenMP's, HIP's or SYCL's
  const char *arch; // "sm_90", or "" if the container does not say
  Span bytes;
  uint64_t offset; // In its file, for messages
} OffloadImage;

typedef struct Offload {
  VEC(OffloadImage) images;
  bool has_unknown; // A container of another version ended the reading
} Offload;

// Adds the images of the containers in `bytes`, which lie at `offset` in the file.
bool offload_read(Context *ctx, const char *name, Span bytes, uint64_t offset, Offload *offload);
// The same, for an object that is LLVM bitcode.
bool offload_read_bitcode(Context *ctx, const char *name, Span bitcode, Offload *offload);
// A quick look at an object or at bitcode, which reports no damage.
bool offload_is_in(Span bytes);
