// The calls are read from the finished machine code, so the note holds whatever strategy made it.
#include "device/left_calls.h"

#include "format/call_tree.h"
#include "plan/graph.h"
#include "plan/strategy.h"

enum { CAUSES_SHOWN = 6 };

typedef struct Cause {
  const char *why, *fix;
  bool is_by_nature;  // Of the function, and not of how it was compiled
  const Node *callee; // The first that it holds back
} Cause;

typedef struct Inquiry {
  Context *ctx;
  VEC(Cause) causes;
  Map reasons, callees;
} Inquiry;

// One architecture of an image.
typedef struct Scene {
  const Image *image;
  Arch arch;
  const Graph *graph;
  const Map *by_name; // The graph's kernels and functions, as a CallNode names them
} Scene;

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

static bool is_in_lto(Arena *arena, const Scene *scene, const Node *node) {
  return image_uses_lto(scene->image, node->module_index, scene->arch) &&
         !takes_ptx_path(arena, scene->image, node->module_index, scene->arch);
}

static Cause cause_under_lto(Arena *arena, const Scene *scene, const Node *caller,
                             const Node *callee) {
  const Module *outside = is_in_lto(arena, scene, caller) ? callee->module : caller->module;
  // Those that are kept apart for their options have a note of their own.
  if (!outside || module_entry(outside, CODE_LTO, scene->arch)) return (Cause){0};
  return (Cause){.why =
                     str_format(arena, "one side of the call is linked as LTO-IR, and %s has none",
                                outside->name),
                 .fix = "compile both sides with -dlto"};
}

static bool calls_itself(const Graph *graph, const Node *function) {
  graph_spread(graph, &function->uses, TO_USES);
  return function->via;
}

static Cause cause_of(Arena *arena, const Scene *scene, const Node *caller, const Node *callee) {
  const Image *image = scene->image;
  if (is_nvidias_own(caller->module) || (callee->module && is_nvidias_own(callee->module)))
    return (Cause){0};
  if (!callee->module || is_in_lto(arena, scene, caller) || is_in_lto(arena, scene, callee))
    return cause_under_lto(arena, scene, caller, callee);
  Cause cause = cause_in_module(arena, caller->module, scene->arch);
  if (!cause.why) cause = cause_in_module(arena, callee->module, scene->arch);
  if (cause.why) return cause;
  const char *own = options_of(arena, image, caller->module),
             *other = options_of(arena, image, callee->module);
  if (!str_equal(own, other))
    return (Cause){.why = str_format(arena, "%s and %s differ in their options for ptxas (%s; %s)",
                                     caller->module->name, callee->module->name, own, other),
                   .fix = "compile them with the same options"};
  if (calls_itself(scene->graph, callee))
    return (Cause){"it is recursive", "if its calls cost much time, write the recursion as a loop",
                   .is_by_nature = true};
  return (Cause){"it is too large, would take too much stack, or has a form that -v names",
                 "if its calls cost much time, define it in a header as __forceinline__",
                 .is_by_nature = true};
}

// Inlining can move a file's own calls into another file, but that is no loss.
static const Node *user_in_another_file(const Node *callee, const Node *caller) {
  const Node *found = NULL;
  vec_each(user, &callee->users) {
    if ((*user)->module != callee->module && (!found || (*user)->module == caller->module))
      found = *user;
  }
  return found;
}

static void add_call(Inquiry *inquiry, const Scene *scene, const CallNode *from,
                     const CallNode *to) {
  Arena *arena = inquiry->ctx->arena;
  const Node *caller = map_get(scene->by_name, from->name),
             *callee = map_get(scene->by_name, to->name);
  if (!caller || !caller->module || !callee || caller->module == callee->module) return;
  if (map_has(&inquiry->callees, callee->name)) return;
  const Node *user = user_in_another_file(callee, caller);
  Cause cause = user ? cause_of(arena, scene, user, callee) : (Cause){0};
  if (!cause.why) return;
  cause.callee = callee;
  map_add(arena, &inquiry->callees, callee->name);
  if (map_add(arena, &inquiry->reasons, cause.why)) vec_push(arena, &inquiry->causes, cause);
}

static void search(Inquiry *inquiry, const Scene *scene, Span code) {
  Context *ctx = context_aside(inquiry->ctx);
  Cubin cubin;
  CallTree tree;
  if (!cubin_read_header(ctx, "the linked image", code, &cubin) ||
      !call_tree_read(ctx, &cubin, &tree))
    return;
  vec_each(from, &tree)
    vec_each(index, &from->callees) {
      const CallNode *to = &tree.items[*index];
      if (from->name && to->name && !to->is_kernel) add_call(inquiry, scene, from, to);
    }
}

static Map functions_by_name(Arena *arena, const Graph *graph) {
  Map by_name = {0};
  vec_each(each, &graph->nodes) {
    const Node *node = *each;
    Node *chosen =
        node->symbol->binding == STB_LOCAL ? NULL : graph_resolve(graph, NULL, node->name);
    map_put(arena, &by_name, node->name, chosen ? chosen : *each);
  }
  return by_name;
}

static void tell(Context *ctx, const Inquiry *inquiry) {
  bool is_by_nature = true;
  Strings fixes = {0};
  vec_each(cause, &inquiry->causes) is_by_nature &= cause->is_by_nature;
  const char *text = str_format(ctx->arena, "-O leaves calls across files, to %s",
                                count_text(ctx->arena, inquiry->callees.count, "function"));
  Diagnostic *note = is_by_nature ? report(ctx, SEVERITY_NOTE, "calls-left", "%s", text)
                                  : report(ctx, SEVERITY_NOTE, "not-optimized", "%s", text);
  vec_each(cause, &inquiry->causes) {
    strings_add_once(ctx->arena, &fixes, cause->fix);
    if (cause_at < CAUSES_SHOWN)
      report_detail(ctx, note, "`%s`: %s", device_symbol_title(ctx->arena, cause->callee->name),
                    cause->why);
  }
  if (inquiry->causes.count > CAUSES_SHOWN)
    report_detail(ctx, note, "and %zu more such causes", inquiry->causes.count - CAUSES_SHOWN);
  report_fix(ctx, note, "%s", strings_join(ctx->arena, &fixes, "; "));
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

void note_left_calls(Context *ctx, const Plan *plan) {
  Inquiry inquiry = {.ctx = ctx};
  vec_each(image, &plan->images) {
    if (!owes_an_account(image)) continue;
    vec_each(arch, &image->arches) {
      Image narrow = image_for_arch(ctx->arena, image, *arch);
      Graph graph = graph_build(ctx->arena, &narrow.modules);
      Map by_name = functions_by_name(ctx->arena, &graph);
      search(&inquiry, &(Scene){&narrow, *arch, &graph, &by_name}, image->code[arch_at]);
    }
  }
  if (inquiry.causes.count) tell(ctx, &inquiry);
}
