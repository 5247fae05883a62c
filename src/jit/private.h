// What the files of the `jit` room share, in the order in which a link uses them. Unless a comment
// says otherwise, a function that returns false has reported an error.
#pragma once
#include "jit/jit.h"

// ---- The state of a link (link.c, inputs.c, entry.c) ----

// Starts the driver, unless the link has already done so.
bool link_open_gpu(cuweld_link *link);
// Makes sure that the link's `libraries` has those of `wanted`, a mask of 1 << NvLibrary.
bool link_find_libraries(cuweld_link *link, unsigned wanted);
// Starts a cache key with what every output of the link depends on: cuweld's version, the
// architecture, and the library that makes the output.
Digest link_key(const cuweld_link *link, const char *purpose, NvLibrary maker);
// Adds the modules of a compiled file of any kind.
bool inputs_add_file(cuweld_link *link, const char *path);

// Reads an output from the cache. Returns false on a miss, which is no error.
bool output_recall(Cache *cache, Digest key, BuildOutput *output);
void output_remember(Cache *cache, Digest key, const BuildOutput *output);
void entry_add_strings(Buffer *entry, const Strings *strings);
Strings entry_read_strings(Arena *arena, Reader *entry);

// ---- Finishing a link (finish.c) ----

// Compiles and links, or finds the cubin in the cache, and sets the link's `output`.
bool link_finish(cuweld_link *link);
// Sets one source's `output`. This needs only NVRTC, and not nvJitLink.
bool link_compile_alone(cuweld_link *link, Source *source);

// ---- Compiling a source (source.c, headers.c) ----

// Sets the source's `key`, if the cache is on. A source whose headers cannot be listed is compiled
// for that, and its key then covers the resulting code.
bool source_make_key(cuweld_link *link, Source *source);
// Sets the source's `output`, from the cache if possible. If a header changed during the compile,
// `keyed` is cleared, so that nothing is stored under the key.
bool source_compile(cuweld_link *link, Source *source);
// Compiles the source to a relocatable cubin, which unlike LTO-IR shows its symbols. The result is
// empty if the compile fails.
Span source_cubin(cuweld_link *link, const Source *source);

// Lists the paths at which a compile may find a header. Returns false, and reports nothing, if the
// compile depends on more than can be listed, as when a macro names a header or the time is used.
// `toolkit_folders` hold NVIDIA's headers, whose macros are trusted to name only each other.
bool headers_scan(Context *ctx, const Compilation *compilation, const Strings *toolkit_folders,
                  HeaderPaths *headers);
// Returns a digest of what is now at these paths: the contents of the user's files, and the size
// and time of the toolkit's, which are too many to read.
Digest headers_digest(Context *ctx, const Strings *paths, const Strings *toolkit_folders);

// ---- The standard headers of C and C++ (standard.c) ----

typedef struct StandardHeader {
  const char *name, *text;
} StandardHeader;

typedef VEC(StandardHeader) StandardHeaders;

StandardHeaders standard_headers(Arena *arena);
// Compiles as nvrtc_compile does. If NVRTC finds no file for a standard header, it runs again with
// all of them, last on the include path. So a source that needs none sees none, and the user's own
// headers come first.
bool standard_compile(Context *ctx, const NvLibraries *libraries, Compilation *compilation);
// Gives `error` a fix if NVRTC's log tells of a missing header, or of host code.
void standard_suggest(Context *ctx, Diagnostic *error, const char *log);

// ---- The device link (resolve.c) ----

// Links the sources, which must have been compiled, with the other inputs. Sets the output's `code`
// and `messages`.
bool resolve_and_link(cuweld_link *link, BuildOutput *output);
// Returns the architecture that the link tries first. The device link adds an `a` or `f` suffix
// later if the code needs one.
Arch resolve_target(const cuweld_link *link);

// ---- Finding kernels and variables (names.c) ----

// Whether `name` is the symbol's lowered (mangled) name, or its name in the source, with or without
// its parameters. Spaces do not count.
bool symbol_answers_to(Arena *arena, const DeviceSymbol *symbol, const char *name);
// Returns the symbol of the finished link that has this name, or NULL after reporting that none or
// several do.
const DeviceSymbol *link_find_symbol(cuweld_link *link, const char *name);
// Returns the lowered name for an expression that was given to cuweld_link_add_name, or NULL for
// any other text. The link must be finished.
const char *link_lowered_expression(const cuweld_link *link, const char *expression);
