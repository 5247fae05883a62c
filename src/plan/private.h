// What the files of the `plan` room share, and no other room may call.
#pragma once
#include "plan/plan.h"

// ---- graph.c ----

// Any node of this name: a definition, file-local ones too, or else the undefined name.
SymbolNode *graph_find(const SymbolGraph *graph, const char *name);

// A state variable that is defined again, by the node's `rival`.
bool is_duplicated_state(const SymbolGraph *graph, const SymbolNode *node);

// A module whose symbols are unknown joins the others of its circle, but for the device runtime.
void join_unknown(const SymbolGraph *graph, ModuleGroups groups);
// By all of these.
ModuleGroups graph_groups(const SymbolGraph *graph);

typedef VEC(Modules) Parts;
Parts groups_parts(const SymbolGraph *graph,
                   ModuleGroups groups); // Each group's modules, in their order

// ---- plan.c ----

// LTO-IR with no host object, such as cuFFT's, which is for the oldest GPU so that it can serve
// any.
bool is_loose_ltoir(const Module *module);

// ---- arches.c ----

// The architectures of the device links that an image replaces.
typedef struct OldArches {
  Arches arches;
  bool is_wish;      // No link was made yet, so they are not out of date
  Modules newcomers; // The image's modules that were in none of those links
} OldArches;

// The image with its `arches`. They are those that the user asked for, or else the old
// links', or else those that the modules were built for. `sharing` may be NULL. Reports an error if
// there is none, or if a kernel that host code launches is left with none.
Image with_arches(Context *ctx, const PlanRequest *request, const Sharing *sharing, Image image,
                  const OldArches *old);
// Reports each architecture that the user asked for and that none of the images has.
void report_unmet_arches(Context *ctx, const PlanRequest *request, const Images *images);

// ---- cub.c ----

// The image's virtual architecture for each of its real ones, in words: "80, 90".
const char *image_virtual_arches(Context *ctx, const Image *image);
// An error where a shared library's code is involved, since only cuweld joins that. Else a warning.
void report_misled_cub(Context *ctx, const Image *image, const Sharing *sharing);

// ---- gaps.c ----

// The image's architectures, less those on which the lack of a module would leave no kernel.
Arches arches_with_kernels(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                           const Image *image);
// The image with its `gaps`. A note says which kernels lose an architecture that their file has.
Image with_gaps(Context *ctx, const PlanRequest *request, Image image);
// The title of a kernel or variable that host code uses, and that has none of the image's
// architectures, with its file. Or NULL.
const char *find_stranded(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                          const Image *image);
// Adds the code whose symbols would show more gaps.
void want_symbols_of_gaps(Arena *arena, const PlanRequest *request, const Image *image,
                          UnreadCodeList *unread);
// Whether a module with these symbols defines a kernel, as it may if they are NULL.
bool may_have_kernels(const Cubin *symbols);

// ---- inherit.c ----

// Divides the modules among images, each with its `options` and `arches`.
Images images_by_inherited(Context *ctx, const PlanRequest *request, const Sharing *sharing,
                           const Modules *modules);

// ---- lto.c ----

// Why one run of LTO would not give each of the modules that have LTO-IR what its own machine code
// has, or NULL.
const char *lto_obstacle(Arena *arena, const Modules *modules);
// The image with its `lto` and `apart` set.
Image with_lto_options(Context *ctx, const PlanRequest *request, Image image);

// ---- partial_lto.c ----
// A link that is only partly LTO cannot inline a large library of LTO-IR, and may take minutes.

// Warns if the image has such a library beside modules that are outside its run of LTO. The warning
// is marked to be shown before the link starts.
void warn_of_partial_lto(Context *ctx, const Image *image);

// ---- share.c ----
// Device code that crosses shared libraries.

// All that our images must hold: our own modules, then those of libraries.
Modules plan_sharing(Context *ctx, const PlanRequest *request, Sharing *sharing);

// ---- sight.c ----

// The symbols of one of a module's entries, or NULL.
const Cubin *entry_symbols(Context *ctx, const PlanRequest *request, const Module *module,
                           const FatbinEntry *entry);
// Those of as many of its architectures as have been read, or NULL.
const Cubin *module_symbols(Arena *arena, const PlanRequest *request, const Module *module);

// Each adds to `unread` what would have to be compiled for the function above to give symbols.
void want_entry_symbols(Arena *arena, const PlanRequest *request, UnreadCode wanted,
                        UnreadCodeList *unread);
void want_module_symbols(Arena *arena, const PlanRequest *request, const Module *module,
                         UnreadCodeList *unread);

// ---- split.c ----

// Images that hold the modules of `whole`, each for those of its architectures that it has code
// for.
Images split_image(Context *ctx, const PlanRequest *request, const Image *whole);

// ---- strategy.c ----

// The PTX path may still find that it has nothing to gain.
Image with_optimized_strategy(Context *ctx, Image image);
