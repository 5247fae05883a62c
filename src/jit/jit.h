// What other rooms may call of the `jit` room.
#pragma once
#include "cache/cache.h"
#include "elf/elf.h"
#include "options/options.h"
#include "toolkit/toolkit.h"

#include <cuweld.h>
#include <fenv.h>

// ---- entry.c ----

// The bytes start at a multiple of 8, as cubins and fatbins must.
void entry_add_span(Buffer *entry, Span span);
void entry_add_strings(Buffer *entry, const Strings *strings);
Span entry_read_span(Reader *entry);
Strings entry_read_strings(Arena *arena, Reader *entry);
// These end an entry.
void entry_add_diagnostics(Buffer *entry, const Diagnostics *diagnostics);
Diagnostics entry_read_diagnostics(Arena *arena, Reader *entry);

// ---- headers.c ----

typedef struct Headers {
  Strings paths;
  Digest digest; // As headers_digest gave when they were scanned
} Headers;

// ---- link.c ----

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
// Adds a header, or replaces the one of that name. It borrows both strings.
void link_set_header(cuweld_link *link, const char *name, const char *text);

// ---- call.c ----

typedef enum CallKind {
  CALL_BUILD, // Before the link is finished. Its failure is the link's
  CALL_ASK,   // At any time. Its failure leaves the link as it was
  CALL_USE,   // As CALL_ASK, once the link is finished
} CallKind;

// The whole body of an entry point. `work` is an expression that is false after reporting an error.
// It runs with floating-point traps off, since NVRTC dies under them, and the caller's environment
// is then put back. Running out of memory comes back here.
#define CALL(link, kind, work)                                                                     \
  if (!(link)) return CUWELD_ERROR_MEMORY;                                                         \
  if ((link)->status != CUWELD_OK) return (link)->status;                                          \
  call_enter(link);                                                                                \
  if (setjmp((link)->exhausted)) return call_exhausted(link);                                      \
  return call_leave((link), (kind), call_is_timely((link), (kind), __func__) && (work))

void call_enter(cuweld_link *link);
bool call_is_timely(cuweld_link *link, CallKind kind, const char *function);
cuweld_status call_leave(cuweld_link *link, CallKind kind, bool ok);
cuweld_status call_exhausted(cuweld_link *link);

// False, after reporting it, if `pointer` is NULL.
bool call_needs(cuweld_link *link, const void *pointer, const char *function, const char *name);
#define NEEDS(link, pointer) call_needs((link), (const void *)(pointer), __func__, #pointer)

// Copies a caller's struct, which starts with its size, into ours of `size` bytes. Fields that an
// older caller lacks are zero; those of a newer one must be.
bool call_read_struct(cuweld_link *link, const char *type, const void *given, void *ours,
                      size_t size);
bool call_parse_arch(cuweld_link *link, const char *text, Arch *arch);

// ---- inputs.c ----

bool inputs_add_data(cuweld_link *link, const char *name, Span bytes);
