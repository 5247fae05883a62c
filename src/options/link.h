// The `options` room turns words into typed data, so that no later phase reads a line again and no
// option is lost on the way. It knows three things: what the user asked of a link (this file), what
// changes generated code (codegen.h), and nvcc's own options (nvcc_table.h).
#pragma once
#include "format/arch.h"

// What `cuweld dlink` writes.
typedef enum DeviceProduct {
  PRODUCT_OBJECT, // For a host link: the images, with the code that registers them
  PRODUCT_FATBIN,
  PRODUCT_CUBIN,
  PRODUCT_PTX,
} DeviceProduct;

// How tightly the images of the links that this one replaces were packed.
typedef struct OldPacking {
  uint64_t packed, unpacked; // Bytes
  bool has_zstd;
} OldPacking;

#define COMPRESS_MODES "default|none|speed|balance|size"

typedef struct LinkOptions {
  const char *cuda_home; // Or NULL, to search
  Arches arches;         // Empty to take them from the inputs
  Strings nvlink;        // From -Xnvlink
  Strings ptxas;         // From -Xptxas: for the code that LTO or -O makes in the link
  bool no_cache;
  const char *jobs; // From -j, or NULL
  bool relink, keep_links;
  bool join; // Function addresses and weak variables join the build's device links too
  bool adds_no_libraries;
  bool optimize;
  const char *strategy; // "auto", "lto", "ptx", "plain" or NULL. Any of them implies `optimize`
  const char *launcher; // A command to put in front of each run of ptxas, or NULL
  const char *compress_mode; // One of COMPRESS_MODES, or NULL for the default
  OldPacking old_packing;
  bool shrink;
  bool is_final;      // No later link or load may need the output's modules. It implies `shrink`
  const char *tuning; // The path of a tuning file, or NULL
  bool guard_fpe;
  bool lto; // nvcc's -dlto: use LTO-IR wherever a module has it
  DeviceProduct product;
} LinkOptions;

static inline bool options_optimize(const LinkOptions *options) {
  return options->optimize || options->strategy;
}

// Whether cuweld writes a program or shared library again once the real linker has made it.
static inline bool options_rewrite_output(const LinkOptions *options) {
  return options->shrink || options->tuning;
}

// Whether the user has asked for something that the build's own device link would not give, so
// that cuweld makes that link even where it works.
static inline bool options_take_links(const LinkOptions *options) {
  return options->relink || options->join || options_optimize(options) || options->lto ||
         options->arches.count || options->nvlink.count || options->ptxas.count ||
         options->compress_mode;
}
