// What the files of the `jit` room share, and no other room may call.
#pragma once
#include "jit/jit.h"

// ---- headers.c ----

// False if the result depends on more than can be listed: a macro names a header, or the time is
// used. `toolkit_folders` hold NVIDIA's headers, whose macros name only each other.
bool headers_scan(Context *ctx, const Compilation *compilation, const Strings *toolkit_folders,
                  Headers *headers);
// The state of these paths: the contents of the user's files, and the stamps of the toolkit's,
// which are many.
Digest headers_digest(Context *ctx, const Strings *paths, const Strings *toolkit_folders);

// ---- standard.c ----

typedef struct StandardHeader {
  const char *name, *text;
} StandardHeader;

typedef VEC(StandardHeader) StandardHeaders;

StandardHeaders standard_headers(Arena *arena);
// As nvrtc_compile. If NVRTC finds no file for a standard header, it runs again with them all, last
// on the include path. So a source that needs none sees none, and a user's own come first.
bool standard_compile(Context *ctx, const NvLibraries *libraries, Compilation *compilation);
// Gives `error` a fix if NVRTC's log tells of a missing header, or of host code.
void standard_suggest(Context *ctx, Diagnostic *error, const char *log);

// ---- link.c ----

// Makes sure that `libraries` has those of the mask `wanted`.
bool link_find_libraries(cuweld_link *link, unsigned wanted);
// Starts a cache key with what every product of the link depends on.
Digest link_key(const cuweld_link *link, const char *purpose, NvLibrary maker);

bool product_get(Cache *cache, Digest key, Product *product);
void product_put(Cache *cache, Digest key, const Product *product);

// ---- finish.c ----

// Sets the link's `product`.
bool link_finish(cuweld_link *link);
// Sets one source's `product`, with no use of nvJitLink.
bool link_compile_alone(cuweld_link *link, Source *source);

// ---- inputs.c ----

bool inputs_add_file(cuweld_link *link, const char *path);

// ---- names.c ----

// Whether `name` is the symbol's lowered name, or its name in the source, with or without its
// parameters. Spaces do not count.
bool symbol_answers_to(Arena *arena, const DeviceSymbol *symbol, const char *name);
// The symbol of the finished link that has this name. NULL after reporting that none or several do.
const DeviceSymbol *link_find_symbol(cuweld_link *link, const char *name);
// NVRTC's lowered name for an expression of the finished link, or NULL.
const char *link_lowered_expression(const cuweld_link *link, const char *expression);
const Cubin *link_cubin(cuweld_link *link);

// ---- resolve.c ----

// The sources must have been compiled. Sets the product's `code`, and the `messages` that go with
// it.
bool resolve_and_link(cuweld_link *link, Product *product);
// The architecture that the link starts from. It gets a suffix later if the code needs one.
Arch resolve_target(const cuweld_link *link);

// ---- source.c ----

// Sets `key`. NVRTC runs only for a source whose headers cannot be listed.
bool source_make_key(cuweld_link *link, Source *source);
// Sets `product`, from the cache if it can. Afterwards `keyed` is false if a header changed
// meanwhile, so that nothing may be stored under the key.
bool source_compile(cuweld_link *link, Source *source);
// The source as a relocatable cubin, which unlike LTO-IR shows its symbols. Empty on failure.
Span source_cubin(cuweld_link *link, const Source *source);
