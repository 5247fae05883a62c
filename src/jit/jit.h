// The `jit` room is libcuweld, the C interface of include/cuweld.h. It compiles sources to LTO-IR
// with NVRTC, hands them and any compiled inputs to the `device` room, keeps the cubin in the
// cache, and loads it on the GPU.
//
// A cuweld_link holds all the state of one such link. api.c and results.c have the public
// functions, and finish.c is where the work starts. This header is for the `fft` room, which
// defines one more public function, cuweld_link_add_fft.
#pragma once
#include "cache/cache.h"
#include "elf/elf.h"
#include "options/options.h"
#include "toolkit/toolkit.h"

#include <cuweld.h>
#include <fenv.h>

// ---- The state of a link (link.c, inputs.c) ----

// Every path at which a source may find a header.
typedef struct HeaderPaths {
  Strings paths;
  Digest digest; // What headers_digest gave for them when the source was scanned
} HeaderPaths;

// What compiling a source, or linking, has made. The cache stores this.
typedef struct BuildOutput {
  Span code;
  Strings lowered;      // The mangled name for each expression of cuweld_link_add_name
  const char *log;      // What NVRTC said
  Diagnostics messages; // The warnings and notes of the device link
  unsigned version;     // The version of the library that made the code, as 131 for 13.1
} BuildOutput;

typedef struct Source {
  const char *name, *text;
  Strings options, expressions;
  Digest key;    // The cache key, which covers everything that `output` depends on
  bool keyed;    // `key` is set, and still true
  bool alone;    // The link has no other input, so caching the cubin is enough
  bool compiled; // NVRTC has run on it in this process
  HeaderPaths headers;
  Codegen codegen;    // Its options that change code, set when it is linked
  BuildOutput output; // Its LTO-IR, once it has been compiled
} Source;

// One module of a file or of bytes that the caller added.
typedef struct CompiledInput {
  Module *module;
  const HostSymbols *host; // The symbols of the host object that holds it, or NULL
  bool optional;           // It is in an archive's member that has not been needed yet
} CompiledInput;

struct cuweld_link {
  Context *ctx;
  Cache cache;
  const char *cuda_home;
  Arch arch;          // Its number is 0 until the caller gives it or the device is asked
  bool is_for_device; // The caller gave no architecture, so `arch` is the current device's
  NvLibraries libraries;

  VEC(Source *) sources;
  Strings header_names, header_texts;
  VEC(CompiledInput) inputs;
  Strings options, required;
  struct LinkFfts *ffts;

  BuildOutput output; // The cubin, once the link is finished
  bool cached;
  const Cubin *cubin;
  Map symbols; // From each name that has been looked up to its DeviceSymbol
  Gpu *gpu;

  cuweld_status status; // Once this is not CUWELD_OK, the link has failed for good
  size_t kept;          // How many diagnostics stay in the log. Any more are a failed last call's
  Buffer log;
  jmp_buf exhausted;
  fenv_t caller_environment;
};

// Sets `arch` from the current device, unless the link already has one.
bool link_settle_arch(cuweld_link *link);
// Adds a header in memory, or replaces the one of that name. The strings are not copied.
void link_set_header(cuweld_link *link, const char *name, const char *text);
// Adds the modules of a compiled input of any kind. Their bytes are copied.
bool inputs_add_data(cuweld_link *link, const char *name, Span bytes);

// ---- Writing a public function (call.c) ----

typedef enum CallKind {
  CALL_BUILD, // Allowed before the link is finished. If it fails, the link has failed
  CALL_ASK,   // Allowed at any time. If it fails, the link stays as it was
  CALL_USE,   // Allowed once the link is finished. If it fails, the link stays as it was
} CallKind;

// The whole body of a public function. `work` is an expression that is false after reporting an
// error. It runs with floating-point traps off, since NVRTC dies under them, and the caller's
// environment is then put back. If memory runs out, the arena jumps back to here.
#define CALL(link, kind, work)                                                                     \
  if (!(link)) return CUWELD_ERROR_MEMORY;                                                         \
  if ((link)->status != CUWELD_OK) return (link)->status;                                          \
  call_enter(link);                                                                                \
  if (setjmp((link)->exhausted)) return call_exhausted(link);                                      \
  return call_leave((link), (kind), call_is_timely((link), (kind), __func__) && (work))

// The steps of CALL. call_is_timely reports a call that its kind does not allow now.
void call_enter(cuweld_link *link);
bool call_is_timely(cuweld_link *link, CallKind kind, const char *function);
cuweld_status call_leave(cuweld_link *link, CallKind kind, bool ok);
cuweld_status call_exhausted(cuweld_link *link);

// Reports an argument that is NULL, and then returns false.
bool call_needs(cuweld_link *link, const void *pointer, const char *function, const char *name);
#define NEEDS(link, pointer) call_needs((link), (const void *)(pointer), __func__, #pointer)

// Copies a caller's struct, which starts with its own size, into `ours`, which has `size` bytes.
// Fields that an older caller lacks become zero. A newer caller's further fields must be zero.
bool call_read_struct(cuweld_link *link, const char *type, const void *given, void *ours,
                      size_t size);
// Parses an architecture that the caller gave. If `text` is NULL or empty, `arch` stays as it is.
bool call_parse_arch(cuweld_link *link, const char *text, Arch *arch);

// ---- The fields of cache entries (entry.c) ----

// The bytes are put at a multiple of 8, as cubins and fatbins must be.
void entry_add_span(Buffer *entry, Span span);
Span entry_read_span(Reader *entry);
// Diagnostics have no count, so they must be the last field of an entry.
void entry_add_diagnostics(Buffer *entry, const Diagnostics *diagnostics);
Diagnostics entry_read_diagnostics(Arena *arena, Reader *entry);
