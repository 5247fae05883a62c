// The calls are read from the finished machine code, so the note holds whatever strategy made it.
#include "whole/private.h"

#include <string.h>

enum { LINES_SHOWN = 3 };

typedef struct Cause {
  const char *why, *fix;
  Image *image;             // The first in which it holds a call back
  const SymbolNode *callee; // The first that it holds back
  size_t callees;
} Cause;

// The search of a link's images for calls across files that the user could have inlined.
typedef struct CallSearch {
  Context *ctx;
  Image *image;
  VEC(Cause *) causes;
  Map reasons; // By its `why`: a cause
  Map callees;
} CallSearch;

// One architecture of an image.
typedef struct ImageCode {
  const Image *image;
  Arch arch;
  const SymbolGraph *graph;
  const Map *by_name; // The graph's kernels and functions, as a CallNode names them
} ImageCode;

static Cause cause_in_module(Arena *arena, const Module *module, Arch arch) {
  const char *obstacle = ptx_path_obstacle(arena, module, arch);
  if (!obstacle) return (Cause){0};
  const char *virtual = arch_name(arena, "compute_", arch);
  return (Cause){.why = str_format(arena, "%s %s", module->name, obstacle),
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

static Cause cause_under_lto(Arena *arena, const ImageCode *code, const SymbolNode *caller,
                             const SymbolNode *callee) {
  const Module *outside = is_in_lto(arena, code, caller) ? callee->module : caller->module;
  // Those that are kept apart for their options have a note of their own.
  if (!outside || module_entry(outside, CODE_LTO, code->arch)) return (Cause){0};
  return (Cause){.why =
                     str_format(arena, "one side of the call is linked as LTO-IR, and %s has none",
                                outside->name),
                 .fix = "compile both sides with -dlto"};
}

// Any other call stays for a reason in the code itself, which the image's remarks give.
static Cause cause_of(Arena *arena, const ImageCode *code, const SymbolNode *caller,
                      const SymbolNode *callee) {
  const Image *image = code->image;
  if (is_nvidias_own(caller->module) || (callee->module && is_nvidias_own(callee->module)))
    return (Cause){0};
  if (!callee->module || is_in_lto(arena, code, caller) || is_in_lto(arena, code, callee))
    return cause_under_lto(arena, code, caller, callee);
  Cause cause = cause_in_module(arena, caller->module, code->arch);
  if (!cause.why) cause = cause_in_module(arena, callee->module, code->arch);
  if (cause.why) return cause;
  const char *own = options_of(arena, image, caller->module),
             *other = options_of(arena, image, callee->module);
  if (!str_equal(own, other))
    return (Cause){.why = str_format(arena, "%s and %s differ in their options for ptxas (%s; %s)",
                                     caller->module->name, callee->module->name, own, other),
                   .fix = "compile them with the same options"};
  return (Cause){0};
}

// Inlining can move a file's own calls into another file, but that is no loss.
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
  Cause cause = user ? cause_of(arena, code, user, callee) : (Cause){0};
  if (!cause.why) return;
  cause.image = search->image;
  cause.callee = callee;
  map_add(arena, &search->callees, callee->name);
  void **known = map_slot(arena, &search->reasons, cause.why);
  if (!*known) vec_push(arena, &search->causes, *known = arena_copy(arena, &cause, sizeof cause));
  ((Cause *)*known)->callees++;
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

static const char *cause_text(Arena *arena, const Cause *cause) {
  return str_format(
      arena, "calls across files to `%s`%s are left, since %s",
      device_symbol_title(arena, cause->callee->name),
      cause->callees > 1 ? str_format(arena, " and %zu more", cause->callees - 1) : "", cause->why);
}

static int compare_causes(const void *left, const void *right) {
  const Cause *a = *(Cause *const *)left, *b = *(Cause *const *)right;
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

// Where the plain link was asked for, or a setback has told why it is used, there is no more to
// say.
static bool owes_an_account(const Image *image) {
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
    if (!owes_an_account(image)) continue;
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
