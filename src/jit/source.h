// CUDA sources, which become LTO-IR. These need the link's architecture and NVRTC to be known.
#pragma once
#include "jit/link.h"

// Sets `key`. NVRTC runs only for a source whose headers cannot be listed.
bool source_make_key(cuweld_link *link, Source *source);
// Sets `product`, from the cache if it can. Afterwards `keyed` is false if a header changed
// meanwhile, so that nothing may be stored under the key.
bool source_compile(cuweld_link *link, Source *source);
// The source as a relocatable cubin, which unlike LTO-IR shows its symbols. Empty on failure.
Span source_cubin(cuweld_link *link, const Source *source);
