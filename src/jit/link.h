// The `jit` room is libcuweld, the C interface of include/cuweld.h. It compiles sources to LTO-IR
// with NVRTC, hands them and any compiled inputs to the `device` room, keeps the cubin in the
// cache, and loads it. This file is what one cuweld_link holds.
#pragma once
#include "cache/cache.h"
#include "elf/host_symbols.h"
#include "jit/headers.h"
#include "options/codegen.h"
#include "toolkit/gpu.h"
#include "toolkit/libraries.h"

#include <cuweld.h>
#include <fenv.h>

// What compiling or linking makes, and what the cache stores.
typedef struct Product {
  Span code;
  Strings lowered;      // One for each name expression
  const char *log;      // NVRTC's
  Diagnostics messages; // The device link's
  unsigned version;     // Of the library that made it
} Product;

typedef struct Source {
  const char *name, *text;
  Strings options, expressions;
  Digest key; // Of all that its product depends on, once `keyed`
  bool keyed;
  bool alone;    // It is all that is linked, so storing the cubin is enough
  bool compiled; // NVRTC has run on it
  Headers headers;
  Codegen codegen; // Once it is being linked
  Product product; // LTO-IR, once it has been compiled
} Source;

typedef struct CompiledInput {
  Module *module;
  const HostSymbols *host; // Of its object, or NULL
  bool optional;           // An archive's member that has not been needed yet
} CompiledInput;

struct cuweld_link {
  Context *ctx;
  Cache cache;
  const char *cuda_home;
  Arch arch;          // Its number is 0 until it is given or the device is asked
  bool is_for_device; // The device was asked
  NvLibraries libraries;

  VEC(Source *) sources;
  Strings header_names, header_texts;
  VEC(CompiledInput) inputs;
  Strings options, required;
  struct LinkFfts *ffts;

  Product product; // The cubin, once the link is finished
  bool cached;
  const Cubin *cubin;
  Map symbols; // From each name that has been looked up to its DeviceSymbol
  Gpu *gpu;

  cuweld_status status; // Once it is not CUWELD_OK, the link has failed for good
  size_t kept;          // Later diagnostics belong to the latest call alone
  Buffer log;
  jmp_buf exhausted;
  fenv_t caller_environment;
};

// Settles `arch`, from the current device if none was given.
bool link_settle_arch(cuweld_link *link);
bool link_open_gpu(cuweld_link *link);
// Makes sure that `libraries` has those of the mask `wanted`.
bool link_find_libraries(cuweld_link *link, unsigned wanted);
// Adds a header, or replaces the one of that name. It borrows both strings.
void link_set_header(cuweld_link *link, const char *name, const char *text);
// Starts a cache key with what every product of the link depends on.
Digest link_key(const cuweld_link *link, const char *purpose, NvLibrary maker);

bool product_get(Cache *cache, Digest key, Product *product);
void product_put(Cache *cache, Digest key, const Product *product);
