// Makes the one note that a link gives about -O. It tells only what the user can act on: calls
// across files that other options would have inlined, and kernels that were held back. `explain`
// has the rest. The calls are read from the finished machine code, so the note is true whatever
// strategy made that code.
#include "whole/private.h"

#include <string.h>

enum { LINES_SHOWN = 3 };

// A reason that calls across files were not inlined, with what the user can do about it.
typedef struct CallCause {
  const char *why, *fix;
  Image *image;             // The first image in which it leaves a call
  const SymbolNode *callee; // The first function whose calls it leaves
  size_t callees;           // How many functions it leaves calls of
} CallCause;

// The search of a link's images for calls across files that the user could have inlined.
typedef struct CallSearch {
  Context *ctx;
  Image *image;
  VEC(CallCause *) causes;
  Map reasons; // By its `why`: a cause
  Map callees; // The names of the functions that have been counted
} CallSearch;

// One architecture of an image.
typedef struct ImageCode {
  const Image *image;
  Arch arch;
  const SymbolGraph *graph;
  const Map *by_name; // The graph's kernels and functions, by the names that a CallNode has
} ImageCode;

static CallCause cause_in_module(Arena *arena, const Module *module, Arch arch) {
  const char *obstacle = ptx_path_obstacle(arena, module, arch);
  if (!obstacle) return (CallCause){0};
  const char *virtual = arch_name(arena, "compute_", arch);
  return (CallCause){.why = str_format(arena, "%s %s", module->name, obstacle),
                     .fix = module_is_debug(module)
                                ? "compile with -lineinfo in place of -G"
                                : str_format(arena,
                                             "compile again under `cuweld -O`, which keeps the PTX "
                                             "unless sccache runs nvcc, or "
                                             "add -gencode arch=%s,code=%s",
                                             virtual, virtual)};
}

static const char *options_of(Arena *arena, const Image *image, const Module *module) {
  Codegen line = codegen_of_ptxas(arena, &image->options->ptxas);
  Codegen codegen = codegen_under(arena, codegen_of_module(arena, module), &line);
  Strings words = codegen_ptxas_words(arena, &codegen);
  return words.count ? strings_join(arena, &words, " ") : "none";
}

static bool is_in_lto(Arena *arena, const ImageCode *code, const SymbolNode *node) {
  return image_uses_lto(code->image, node->module_index, code->arch) &&
         !takes_ptx_path(arena, code->image, node->module_index, code->arch);
}

static CallCause cause_under_lto(Arena *arena, const ImageCode *code, const SymbolNode *caller,
                                 const SymbolNode *callee) {
  const Module *outside = is_in_lto(arena, code, caller) ? callee->module : caller->module;
  // A module that has LTO-IR was kept apart for its options, and that has a note of its own.
  if (!outside || module_entry(outside, CODE_LTO, code->arch)) return (CallCause){0};
  return (CallCause){.why = str_format(arena,
                                       "one side of the call is linked as LTO-IR, and %s has none",
                                       outside->name),
                     .fix = "compile both sides with -dlto"};
}

// Returns why a call was not inlined, if the user can change that. Any other call stays for a
// reason in the code itself, which the image's remarks give, and then the cause has no `why`.
static CallCause cause_of(Arena *arena, const ImageCode *code, const SymbolNode *caller,
                          const SymbolNode *callee) {
  const Image *image = code->image;
  if (is_nvidias_own(caller->module) || (callee->module && is_nvidias_own(callee->module)))
    return (CallCause){0};
  if (!callee->module || is_in_lto(arena, code, caller) || is_in_lto(arena, code, callee))
    return cause_under_lto(arena, code, caller, callee);
  CallCause cause = cause_in_module(arena, caller->module, code->arch);
  if (!cause.why) cause = cause_in_module(arena, callee->module, code->arch);
  if (cause.why) return cause;
  const char *own = options_of(arena, image, caller->module),
             *other = options_of(arena, image, callee->module);
  if (!str_equal(own, other))
    return (CallCause){.why =
                           str_format(arena, "%s and %s differ in their options for ptxas (%s; %s)",
                                      caller->module->name, callee->module->name, own, other),
                       .fix = "compile them with the same options"};
  return (CallCause){0};
}

// Returns a function in another file whose own source calls `callee`, if possible one in the
// caller's file. Returns NULL if there is none: inlining can move a call within one file into
// another file, but that is no loss.
static const SymbolNode *user_in_another_file(const SymbolNode *callee, const SymbolNode *caller) {
  const SymbolNode *found = NULL;
  vec_each(user, &callee->users) {
    if ((*user)->module != callee->module && (!found || (*user)->module == caller->module))
      found = *user;
  }
  return found;
}

static void add_call(CallSearch *search, const ImageCode *code, const CallNode *from,
                     const CallNode *to) {
  Arena *arena = search->ctx->arena;
  const SymbolNode *caller = map_get(code->by_name, from->name),
                   *callee = map_get(code->by_name, to->name);
  if (!caller || !caller->module || !callee || caller->module == callee->module) return;
  if (map_has(&search->callees, callee->name) || is_library_function(callee->name)) return;
  const SymbolNode *user = user_in_another_file(callee, caller);
  CallCause cause = user ? cause_of(arena, code, user, callee) : (CallCause){0};
  if (!cause.why) return;
  cause.image = search->image;
  cause.callee = callee;
  map_add(arena, &search->callees, callee->name);
  void **known = map_slot(arena, &search->reasons, cause.why);
  if (!*known) vec_push(arena, &search->causes, *known = arena_copy(arena, &cause, sizeof cause));
  ((CallCause *)*known)->callees++;
}

static void search_code(CallSearch *search, const ImageCode *code, Span bytes) {
  Context *ctx = context_aside(search->ctx);
  Cubin cubin;
  CallTree tree;
  if (!cubin_read_header(ctx, "the linked image", bytes, &cubin) ||
      !call_tree_read(ctx, &cubin, &tree))
    return;
  vec_each(from, &tree)
    vec_each(index, &from->callees) {
      const CallNode *to = &tree.items[*index];
      if (from->name && to->name && !to->is_kernel) add_call(search, code, from, to);
    }
}

static Map functions_by_name(Arena *arena, const SymbolGraph *graph) {
  Map by_name = {0};
  vec_each(each, &graph->nodes) {
    const SymbolNode *node = *each;
    SymbolNode *chosen =
        node->symbol->binding == STB_LOCAL ? NULL : graph_resolve(graph, NULL, node->name);
    map_put(arena, &by_name, node->name, chosen ? chosen : *each);
  }
  return by_name;
}

static const char *cause_text(Arena *arena, const CallCause *cause) {
  return str_format(
      arena, "calls across files to `%s`%s are left, since %s",
      device_symbol_title(arena, cause->callee->name),
      cause->callees > 1 ? str_format(arena, " and %zu more", cause->callees - 1) : "", cause->why);
}

static int compare_causes(const void *left, const void *right) {
  const CallCause *a = *(CallCause *const *)left, *b = *(CallCause *const *)right;
  return a->callees != b->callees ? (a->callees < b->callees) - (a->callees > b->callees)
                                  : strcmp(a->why, b->why);
}

static void tell(Context *ctx, const Strings *lines, const char *fix) {
  Diagnostic *note = report(ctx, SEVERITY_NOTE, "not-optimized", "under -O, %s", lines->items[0]);
  for (size_t i = 1; i < lines->count && i < LINES_SHOWN; i++)
    report_detail(ctx, note, "%s", lines->items[i]);
  if (lines->count > LINES_SHOWN)
    report_detail(ctx, note, "and %zu more, which `cuweld -O explain` lists",
                  lines->count - LINES_SHOWN);
  if (fix) report_fix(ctx, note, "%s", fix);
}

// Returns true if the note should cover the image's calls. It need not where the plain link was
// asked for, or where a setback already says why that link is used.
static bool belongs_in_note(const Image *image) {
  const LinkOptions *options = image->options;
  return image->code && image->modules.count > 1 && options_optimize(options) &&
         options->product != PRODUCT_PTX &&
         !str_equal(options->strategy, strategy_name(STRATEGY_PLAIN)) &&
         !(image->strategy == STRATEGY_PLAIN && image->setbacks.count);
}

void note_shortfalls(Context *ctx, const Images *images) {
  Arena *arena = ctx->arena;
  CallSearch search = {.ctx = ctx};
  vec_each(image, images) {
    if (!belongs_in_note(image)) continue;
    search.image = image;
    vec_each(arch, &image->arches) {
      Image narrow = image_for_arch(ctx->arena, image, *arch);
      SymbolGraph graph = graph_build(ctx->arena, &narrow.modules);
      Map by_name = functions_by_name(ctx->arena, &graph);
      search_code(&search, &(ImageCode){&narrow, *arch, &graph, &by_name}, image->code[arch_at]);
    }
  }
  Strings lines = {0};
  Map told = {0};
  vec_sort(&search.causes, compare_causes);
  vec_each(cause, &search.causes) vec_push(arena, &lines, cause_text(arena, *cause));
  vec_each(image, images)
    vec_each(setback, &image->setbacks) {
      if (map_add(arena, &told, *setback)) vec_push(arena, &lines, *setback);
    }
  vec_each(cause, &search.causes)
    vec_push(arena, &(*cause)->image->setbacks, lines.items[cause_at]);
  if (lines.count) tell(ctx, &lines, search.causes.count ? search.causes.items[0]->fix : NULL);
}
