// The options of a device link that was made earlier, as far as its object tells them.
#pragma once
#include "format/fatbin.h"
#include "options/link.h"

// `cuweld dlink` writes its options into this section, which host linkers drop.
#define OPTIONS_SECTION ".cuweld.options"

typedef struct RecordedOptions {
  LinkOptions options;
  bool is_stated;      // By cuweld. Else they are read from the images
  bool drops_kernels;  // The link may lack some
  bool took_bare_lto;  // It took LTO-IR that is in no fatbin, and of which it holds no copy
  bool is_placeholder; // No link was made, and these are what its line asked for
  Strings lost;        // Recorded options that cuweld does not know, and so cannot give again
} RecordedOptions;

const char *recorded_options_text(Arena *arena, const RecordedOptions *recorded);
// `stated` is the section's contents, and may be empty. False after reporting a damaged image.
bool recorded_options_read(Context *ctx, Span stated, const Fatbins *images,
                           RecordedOptions *recorded);
// Whether a link that was made with `had` has all that `wanted` asks for.
bool options_satisfy(const LinkOptions *had, const LinkOptions *wanted);
// `options`, and whatever more `older` asks for.
LinkOptions options_inherit(Arena *arena, LinkOptions options, const LinkOptions *older);
