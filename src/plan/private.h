// What the files of the `plan` room share, and no other room may call. plan.h defines the terms.
#pragma once
#include "plan/plan.h"

// ---- Questions about a module (plan.c) ----

// Whether the module is nothing but LTO-IR, with no host object. Such code, like cuFFT's, is
// compiled for the oldest GPU so that it can serve any.
bool is_loose_ltoir(const Module *module);

// ---- The graph of device symbols (graph.c) ----

// Returns any node of this name: a definition, which may be file-local, or else the undefined name.
// Returns NULL if there is none.
SymbolNode *graph_find(const SymbolGraph *graph, const char *name);

// Whether the node is a state variable that is in use, and that its `next_definition` defines
// again.
bool is_duplicated_state(const SymbolGraph *graph, const SymbolNode *node);

// Joins each module whose symbols are unknown with all the others of its join group, except the
// device runtime.
void join_unknown(const SymbolGraph *graph, ModuleGroups groups);
// Returns the groups of modules that must share an image because one uses another's symbol, or by
// join_by_weak_variables, join_by_addresses or join_unknown.
ModuleGroups graph_groups(const SymbolGraph *graph);

typedef VEC(Modules) ModuleLists;
// Returns the modules of each group, in the graph's order.
ModuleLists groups_modules(const SymbolGraph *graph, ModuleGroups groups);

// ---- Symbols that are learnt by compiling (known_symbols.c) ----

// Returns the symbols of one of a module's entries, or NULL if they are not known.
const Cubin *entry_symbols(Context *ctx, const PlanRequest *request, const Module *module,
                           const FatbinEntry *entry);
// Returns a module's symbols, for as many of its architectures as have been read. Returns NULL if
// none are known.
const Cubin *module_symbols(Arena *arena, const PlanRequest *request, const Module *module);

// These two add to `unread` what would have to be compiled for entry_symbols and module_symbols to
// give a result.
void want_entry_symbols(Arena *arena, const PlanRequest *request, UnreadCode wanted,
                        UnreadCodeList *unread);
void want_module_symbols(Arena *arena, const PlanRequest *request, const Module *module,
                         UnreadCodeList *unread);

// ---- Device code that crosses shared libraries (share.c) ----

// Decides which modules of the libraries are copied or claimed, and fills in `sharing`. Returns all
// the modules that the images must hold: the output's own, and then those of libraries.
Modules plan_sharing(Context *ctx, const PlanRequest *request, Sharing *sharing);

// ---- Images that replace old links (old_link_images.c) ----

// Divides the modules into images as the old links had them, and gives each image its `options` and
// `arches`. With no old link there is one image.
Images images_by_inherited(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                           const Modules *modules);

// ---- Choosing architectures (arches.c) ----

// The architectures of the device links that an image replaces.
typedef struct OldArches {
  Arches arches;
  bool is_pending;   // None of those links was ever made, so these are not out of date
  Modules newcomers; // The image's modules that were in none of those links
} OldArches;

// Returns the image with its `arches` set. They are those that the user asked for, or else those of
// the old links, or else those that the modules were built for. `sharing` may be NULL. It reports
// an error if the image gets no architecture, or if a kernel that host code launches gets none.
Image with_arches(Context *ctx, const PlanRequest *request, const Sharing *sharing, Image image,
                  const OldArches *old);
// Reports each architecture that the user asked for and that none of the images has.
void report_unmet_arches(Context *ctx, const PlanRequest *request, const Images *images);

// ---- Splitting an image (split.c) ----

// Divides the modules of `whole` into images, each with its strategy, and with those architectures
// of `whole` that it has code for. Most links get one image.
Images split_image(Context *ctx, const PlanRequest *request, const Image *whole);

// ---- Choosing a strategy (strategy.c) ----

// Returns the image with the strategy that it has without -O.
Image with_plain_strategy(Arena *arena, Image image);
// Returns the image with the strategy that -O chooses for it. If that is the PTX path, the
// optimiser may still find that it has nothing to gain.
Image with_optimized_strategy(Context *ctx, Image image);

// ---- Link-time optimisation (lto.c, partial_lto.c) ----

// Returns why one run of LTO cannot give every module with LTO-IR the options that its machine code
// was compiled with. Returns NULL if it can.
const char *lto_obstacle(Arena *arena, const Modules *modules);
// Returns the image with `lto` and `apart` set: the options of its run of LTO, and the modules that
// stay out of it.
Image with_lto_options(Context *ctx, const PlanRequest *request, Image image);

// Warns if the image has a large library of LTO-IR beside modules that are outside its run of LTO.
// Such a link cannot inline the library and may take minutes, so the warning is marked to be shown
// before the link starts.
void warn_of_partial_lto(Context *ctx, const Image *image);

// ---- Architectures that some modules lack (gaps.c) ----

// Returns the image's architectures, less those on which the lack of a module would leave no
// kernel.
Arches arches_with_kernels(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                           const Image *image);
// Returns the image with its `gaps` set. A note says which kernels lose an architecture that their
// file was compiled for.
Image with_gaps(Context *ctx, const PlanRequest *request, Image image);
// Looks for a kernel or variable that host code uses, and that is left with none of the image's
// architectures. Returns its title and its file for a message, or NULL if there is none.
const char *find_stranded(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                          const Image *image);
// Adds to `unread` the code whose symbols might show more gaps.
void want_symbols_of_gaps(Arena *arena, const PlanRequest *request, const Image *image,
                          UnreadCodeList *unread);
// Whether a module with these symbols defines a kernel. It is true if `symbols` is NULL.
bool may_have_kernels(const Cubin *symbols);

// ---- CUB's virtual architecture (cub.c) ----

// Returns the virtual architecture that the image would get for each of its real ones, as text:
// "80, 90".
const char *image_virtual_arches(Context *ctx, const Image *image);
// Reports an image for which misleads_cub holds. That is an error if a shared library's module is
// involved, since the plain tools would not have joined it. Otherwise it is a warning.
void report_misled_cub(Context *ctx, const Image *image, const Sharing *sharing);
