// Finds what would change for the worse if several files shared one image. nvlink keeps one
// definition of each weak symbol, so a file may get another's inline function. It also gives a
// kernel the resources of every function that its indirect calls may reach, so a launch that worked
// may fail.
#include "link/private.h"

#include <inttypes.h>

// A weak symbol that `module` uses, and that the image takes from `winner`, where it is different.
typedef struct WeakChange {
  const DeviceSymbol *symbol;
  const Module *module, *winner;
} WeakChange;

typedef struct WeakChanges {
  VEC(WeakChange) list;
  Map names;
} WeakChanges;

static bool starts_as_zeros(Span bytes) {
  for (size_t i = 0; i < bytes.size; i++)
    if (bytes.data[i]) return false;
  return true;
}

// Whether two definitions, one in each of `cubins`, have the same contents and use the same things.
// File-local names differ from file to file, so the symbols that they stand for are compared
// instead, down to `depth` levels. A file-local variable that starts as zeros is never alike, since
// each file has its own. An assertion's strings do not count, since they hold a header's path.
static bool are_alike(const Cubin *cubins[2], const DeviceSymbol *a, const DeviceSymbol *b,
                      unsigned depth) {
  Span bytes = device_symbol_bytes(cubins[0], a);
  bool asserts = false;
  if (a->size != b->size || a->uses.count != b->uses.count ||
      !span_equal(bytes, device_symbol_bytes(cubins[1], b)) ||
      (a->binding == STB_LOCAL && symbol_is_state(a) && starts_as_zeros(bytes)))
    return false;
  vec_each(used, &a->uses) asserts |= str_equal((*used)->name, "__assertfail");
  vec_each(each, &a->uses) {
    const DeviceSymbol *ours = *each, *theirs = b->uses.items[each_at];
    if (ours->binding != STB_LOCAL || theirs->binding != STB_LOCAL
            ? !str_equal(ours->name, theirs->name)
            : depth && !(asserts && ours->is_literal) &&
                  !are_alike(cubins, ours, theirs, depth - 1))
      return false;
  }
  return true;
}

// Returns the one of two definitions that nvlink takes: a strong one, or else the weak one with the
// fewest registers, or else the first.
static const SymbolNode *better(const SymbolNode *best, const SymbolNode *node) {
  if (best->symbol->binding != STB_WEAK) return best;
  return node->symbol->binding != STB_WEAK || node->symbol->registers < best->symbol->registers
             ? node
             : best;
}

static size_t original_link_of(const SymbolGraph *graph, const SymbolNode *node) {
  return graph->modules.items[node->module_index]->original_link;
}

// Compares all the definitions of one name, which start at `first`. It adds a change if a device
// link that uses the name would now get a different definition than it had by itself. The caller
// has set `via` on the nodes that are in use.
static void compare_definitions(Arena *arena, const SymbolGraph *graph, const SymbolNode *first,
                                WeakChanges *changes) {
  enum { DEPTH = 3 };
  const SymbolNode *winner = first;
  size_t done = SIZE_MAX;
  for (const SymbolNode *node = first; node; node = node->next_definition)
    winner = better(winner, node);
  for (const SymbolNode *used = first; used; used = used->next_definition) {
    size_t original_link = original_link_of(graph, used);
    const SymbolNode *own = used;
    if (!used->via || original_link == original_link_of(graph, winner) || original_link == done)
      continue;
    done = original_link;
    bool is_first = true;
    for (const SymbolNode *node = first; node; node = node->next_definition) {
      if (original_link_of(graph, node) != original_link) continue;
      own = is_first ? node : better(own, node);
      is_first = false;
    }
    const Cubin *cubins[] = {graph->symbols[own->module_index],
                             graph->symbols[winner->module_index]};
    if (!are_alike(cubins, own->symbol, winner->symbol, DEPTH) &&
        map_add(arena, &changes->names, first->name))
      vec_push(arena, &changes->list, (WeakChange){own->symbol, own->module, winner->module});
  }
}

static bool has_weak_function(const Module *module) {
  for (size_t i = 0; module->cubin && i < module->cubin->symbols.count; i++) {
    const DeviceSymbol *symbol = module->cubin->symbols.items[i];
    if (symbol->defined && symbol->binding == STB_WEAK && symbol->kind == DEVICE_FUNCTION &&
        !is_library_function(symbol->name))
      return true;
  }
  return false;
}

// Returns each module's cubin for the architecture, or NULL for a module that has none. PTX and
// LTO-IR are compiled if `compiles` is set, or if the module's code for another architecture has a
// weak function.
static const Cubin **code_of(Context *ctx, Link *link, const Image *image, Arch arch,
                             bool compiles) {
  Backend *backend = &link->tools.backend;
  const Cubin **cubins = arena_array(ctx->arena, const Cubin *, image->modules.count);
  UnreadCodeList unread = {0};
  vec_each(each, &image->modules) {
    const Module *module = *each;
    const FatbinEntry *cubin = module_entry(module, CODE_CUBIN, arch),
                      *entry = image_entry(image, each_at, arch);
    if (!entry || module_is_device_runtime(module)) continue;
    if (module->cubin && (cubin ? cubin == module_newest(module, CODE_CUBIN)
                                : module->cubin->arch.number == arch.number))
      cubins[each_at] = module->cubin;
    else if (cubin)
      cubins[each_at] = module_cubin(ctx, module, cubin);
    else if (compiles || has_weak_function(module))
      vec_push(ctx->arena, &unread, (UnreadCode){module, entry, arch});
  }
  const Cubin **compiled = arena_array(ctx->arena, const Cubin *, unread.count);
  if (unread.count) backend->compile_alone(ctx, backend, &unread, compiled);
  for (size_t i = 0, next = 0; next < unread.count; i++)
    if (image->modules.items[i] == unread.items[next].module) cubins[i] = compiled[next++];
  return cubins;
}

// Whether the image joins modules from more than one device link.
static bool holds_several_links(const Image *image) {
  const Module *first = NULL;
  vec_each(module, &image->modules) {
    if (module_is_device_runtime(*module)) continue;
    if (first && first->original_link != (*module)->original_link) return true;
    first = *module;
  }
  return false;
}

// Finds the weak symbols that change in the plan's images. Only those count that a kernel or a
// variable's initial value reaches.
static WeakChanges find_weak_changes(Link *link, const Plan *plan, bool compiles) {
  Context *ctx = context_aside(link->ctx);
  WeakChanges changes = {0};
  vec_each(image, &plan->images) {
    if (!holds_several_links(image)) continue;
    bool *is_copy = arena_array(ctx->arena, bool, image->modules.count);
    vec_each(module, &image->modules) is_copy[module_at] = sharing_copies(&plan->sharing, *module);
    vec_each(arch, &image->arches) {
      SymbolGraph graph =
          graph_of_symbols(ctx->arena, &image->modules, code_of(ctx, link, image, *arch, compiles));
      SymbolNodes roots = {0};
      vec_each(each, &graph.nodes) {
        const DeviceSymbol *symbol = (*each)->symbol;
        if ((*each)->module && !is_copy[(*each)->module_index] &&
            (is_users_kernel(symbol) || (symbol_is_state(symbol) && symbol->uses.count)))
          vec_push(ctx->arena, &roots, *each);
      }
      graph_spread(&graph, &roots, TO_USES);
      vec_each(node, &graph.nodes) {
        if ((*node)->next_definition && map_get(&graph.definitions, (*node)->name) == *node &&
            !is_library_function((*node)->name))
          compare_definitions(ctx->arena, &graph, *node, &changes);
      }
    }
  }
  return changes;
}

#define WEAK_FIX "compile both from the same headers, with the same nvcc and options"

static const char *change_text(Arena *arena, const WeakChange *change) {
  return str_format(arena, "%s would get the `%s` of %s, which has other %s", change->module->name,
                    device_symbol_title(arena, change->symbol->name), change->winner->name,
                    change->symbol->kind == DEVICE_VARIABLE ? "contents" : "code");
}

void warn_of_weak_changes(Link *link, const Plan *plan) {
  Context *ctx = link->ctx;
  WeakChanges changes = find_weak_changes(link, plan, false);
  if (!changes.list.count) return;
  Diagnostic *warning = report(ctx, SEVERITY_WARNING, "declarations-differ",
                               "files that share device symbols have different code for inline or "
                               "template symbols, and their image keeps one of each");
  vec_each(change, &changes.list)
    report_detail(ctx, warning, "%s gets the `%s` of %s", change->module->name,
                  device_symbol_title(ctx->arena, change->symbol->name), change->winner->name);
  report_fix(ctx, warning, WEAK_FIX);
}

// Returns an obstacle if `after` changes a weak symbol that `before` did not change already.
static JoinObstacle new_weak_change(Link *link, const Plan *before, const Plan *after) {
  WeakChanges now = find_weak_changes(link, after, true), forced = {0};
  if (now.list.count) forced = find_weak_changes(link, before, true);
  vec_each(change, &now.list) {
    if (!map_has(&forced.names, change->symbol->name))
      return (JoinObstacle){change_text(link->ctx->arena, change), WEAK_FIX,
                            change->symbol->kind == DEVICE_VARIABLE};
  }
  return (JoinObstacle){0};
}

// The kernels of one joined image, with which those of the images before the join are compared.
typedef struct LaunchCheck {
  Context *ctx;
  const Image *image;
  Map *kernels;        // For each of its architectures, its kernels by name
  Map exempt;          // The kernels that may grow, since one of their calls had no target
  Map own_kernels;     // The kernels that were in cuweld's own images before the join
  bool is_cooperative; // Host code makes a cooperative launch
  const char *fault;   // The first growth that was found, in words, or NULL
} LaunchCheck;

static Kernels kernels_of(Context *ctx, Span code) {
  Cubin cubin;
  Kernels kernels = {0};
  if (cubin_read_header(ctx, "a linked image", code, &cubin)) cubin_kernels(ctx, &cubin, &kernels);
  return kernels;
}

// Says how a kernel has grown so that a launch which worked may now fail, or returns NULL. A
// cooperative launch needs all its blocks to be resident at once, so there even one more step of
// registers is too much.
static const char *growth(Arena *arena, const Kernel *old, const Kernel *now, bool is_cooperative) {
  enum { DEFAULT_STACK = 1024, FULL_OCCUPANCY = 32 };
  const int64_t *had = old->amounts, *has = now->amounts;
  int64_t room = is_cooperative ? (had[RESOURCE_REGISTERS] + 7) / 8 * 8
                                : registers_for_same_block((unsigned)had[RESOURCE_REGISTERS]);
  if (has[RESOURCE_REGISTERS] > room && has[RESOURCE_REGISTERS] > FULL_OCCUPANCY)
    return str_format(
        arena, "go from %" PRId64 " to %" PRId64 " registers, too many for its largest launch",
        had[RESOURCE_REGISTERS], has[RESOURCE_REGISTERS]);
  if (has[RESOURCE_SHARED] - has[RESOURCE_SHARED_RESERVED] >
      had[RESOURCE_SHARED] - had[RESOURCE_SHARED_RESERVED])
    return "need more static shared memory";
  if (had[RESOURCE_STACK] > DEFAULT_STACK && has[RESOURCE_STACK] == AMOUNT_UNKNOWN)
    return "no longer be given the stack that it needs";
  return NULL;
}

// Compares the kernels of the earlier cubin `code` with those of the joined image, apart from the
// ones in `passed`. Returns the cubin's kernels, or none if the joined image lacks `arch`.
static Kernels compare_kernels(LaunchCheck *check, Arch arch, Span code, const Map *passed) {
  Arena *arena = check->ctx->arena;
  Kernels kernels = {0};
  vec_each(joined, &check->image->arches) {
    if (joined->number != arch.number) continue;
    kernels = kernels_of(check->ctx, code);
    vec_each(old, &kernels) {
      const Kernel *now = map_get(&check->kernels[joined_at], old->name);
      const char *fault = now && !map_has(&check->exempt, old->name) && !map_has(passed, old->name)
                              ? growth(arena, old, now, check->is_cooperative)
                              : NULL;
      if (fault && !check->fault)
        check->fault =
            str_format(arena, "kernel `%s` would %s", device_symbol_title(arena, old->name), fault);
    }
  }
  return kernels;
}

static void compare_images(LaunchCheck *check, const Fatbins *images, const Map *passed) {
  vec_each(image, images) {
    vec_each(entry, &image->entries) {
      Span code;
      if (entry->kind == CODE_CUBIN &&
          fatbin_unpack(check->ctx, check->ctx->arena, image->name, entry, &code))
        compare_kernels(check, entry->arch, code, passed);
    }
  }
}

// Whether the image holds one of `modules` that comes from this original link. SIZE_MAX matches any
// number.
static bool holds_any(const Image *image, const Modules *modules, size_t original_link) {
  vec_each(module, modules) {
    if (!module_is_device_runtime(*module) &&
        (original_link == SIZE_MAX || (*module)->original_link == original_link) &&
        modules_hold(&image->modules, *module))
      return true;
  }
  return false;
}

static LaunchCheck start_check(Context *ctx, const Image *image, const Strings *unanswered) {
  LaunchCheck check = {ctx, image, .kernels = arena_array(ctx->arena, Map, image->arches.count)};
  SymbolGraph graph = graph_build(ctx->arena, &image->modules);
  SymbolNodes callers = {0};
  vec_each(name, unanswered) map_add(ctx->arena, &check.exempt, *name);
  vec_each(node, &graph.nodes) {
    if (map_has(&check.exempt, (*node)->name)) vec_push(ctx->arena, &callers, *node);
  }
  callers = graph_spread(&graph, &callers, TO_USERS);
  vec_each(node, &callers) map_add(ctx->arena, &check.exempt, (*node)->name);
  for (size_t i = 0; i < image->arches.count; i++) {
    Kernels kernels = kernels_of(ctx, image->code[i]);
    vec_each(kernel, &kernels) map_put(ctx->arena, &check.kernels[i], kernel->name, kernel);
  }
  return check;
}

// Describes a kernel that has grown too much in the joined `image`, or returns NULL. Before the
// join each kernel was in one of cuweld's own images, in an old link, or in a library's image.
static const char *grown_kernel(Link *link, const LinkAttempt *before, const LinkAttempt *after,
                                const Image *image, const Strings *unanswered) {
  const OldLinkDecisions *decisions = &before->decisions;
  Context *ctx = context_aside(link->ctx);
  LaunchCheck check = start_check(ctx, image, unanswered);
  check.is_cooperative = link->tools.tool_runner.host_is_cooperative;
  const Map none = {0};
  vec_each(old, &before->plan.images) {
    for (size_t i = 0; holds_any(image, &old->modules, SIZE_MAX) && i < old->arches.count; i++) {
      Kernels kernels = compare_kernels(&check, old->arches.items[i], old->code[i], &none);
      vec_each(kernel, &kernels) map_add(ctx->arena, &check.own_kernels, kernel->name);
    }
  }
  vec_each(old, &decisions->links) {
    if (decisions->verdicts.items[old_at].fate != FATE_REPLACED &&
        holds_any(image, &old->modules, SIZE_MAX))
      compare_images(&check, &old->images, &none);
  }
  vec_each(use, &after->plan.sharing.uses) {
    size_t index = 0;
    while (decisions->libraries.items[index] != use->library) index++;
    if (!use->shares_state ||
        !holds_any(image, &image->modules, number_of_library(decisions, index)))
      continue;
    bool was_shared = false;
    vec_each(claim, &before->plan.sharing.claims) was_shared |= claim->library == use->library;
    Fatbins images =
        linked_images_of(ctx, &library_dependency(after->selection, use->library)->elf);
    compare_images(&check, &images, was_shared ? &check.own_kernels : &none);
  }
  return check.fault;
}

static bool any_misleads_cub(Context *ctx, const Plan *plan) {
  vec_each(image, &plan->images) {
    if (misleads_cub(ctx, image)) return true;
  }
  return false;
}

JoinObstacle find_join_obstacle(Link *link, const LinkAttempt *before, const LinkAttempt *after,
                                const Strings *unanswered) {
  Context *ctx = context_aside(link->ctx);
  vec_each(message, &after->messages) {
    if ((*message)->severity == SEVERITY_ERROR)
      return (JoinObstacle){(*message)->message, (*message)->fix, false};
  }
  if (!after->ok || after->plan.missing.count)
    return (JoinObstacle){.text = "their modules cannot be linked together"};
  if (any_misleads_cub(ctx, &after->plan) && !any_misleads_cub(ctx, &before->plan))
    return (JoinObstacle){"CUB would get a virtual architecture that it was not compiled for",
                          "compile both with the same -arch", false};
  JoinObstacle obstacle = new_weak_change(link, &before->plan, &after->plan);
  vec_each(image, &after->plan.images) {
    if (!obstacle.text && holds_several_links(image))
      obstacle.text = grown_kernel(link, before, after, image, unanswered);
  }
  return obstacle;
}
