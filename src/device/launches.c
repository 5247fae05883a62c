#include "device/launches.h"

#include "device/stack.h"
#include "format/resources.h"
#include "plan/cub.h"
#include "plan/strategy.h"

#include <stdlib.h>
#include <string.h>

enum {
  ALWAYS_ENOUGH = 64, // Registers that allow 1024 threads
  REGISTER_STEP = 8,  // They are handed out in these steps,
  FILE_WORDS = 512,   // from four files, each with this many for every lane of a warp
  MOST_REGISTERS = 255,
};

// A linked image as far as launches depend on it.
typedef struct Needs {
  Cubin cubin;
  Kernels kernels;
  CallTree tree;
  Map by_name; // Of `kernels`
  Map nodes;   // The kernels of `tree`
} Needs;

typedef struct Court {
  Context *ctx;
  Target *target;
  const Trial *trial;
  Needs plain, result;
  Cycles cycles; // Of the plain link
  Map logged;    // By kernel: a Map of the frames that ptxas has told of
  Strings *setbacks;
  bool has_restrained;
  const char *failure;
} Court;

static bool needs_read(Context *ctx, Span bytes, Needs *needs) {
  if (!cubin_read_header(ctx, "the linked image", bytes, &needs->cubin) ||
      !cubin_kernels(ctx, &needs->cubin, &needs->kernels) ||
      !call_tree_read(ctx, &needs->cubin, &needs->tree))
    return false;
  vec_each(kernel, &needs->kernels) map_put(ctx->arena, &needs->by_name, kernel->name, kernel);
  vec_each(node, &needs->tree) {
    if (node->is_kernel) map_put(ctx->arena, &needs->nodes, node->name, node);
  }
  return true;
}

static size_t node_of(const Needs *needs, const char *kernel) {
  const CallNode *node = map_get(&needs->nodes, kernel);
  return node ? (size_t)(node - needs->tree.items) : 0;
}

unsigned register_limit(unsigned registers) {
  if (registers <= ALWAYS_ENOUGH) return ALWAYS_ENOUGH;
  unsigned warps = FILE_WORDS / ((registers + REGISTER_STEP - 1) / REGISTER_STEP * REGISTER_STEP);
  unsigned limit = warps ? FILE_WORDS / warps / REGISTER_STEP * REGISTER_STEP : MOST_REGISTERS;
  return limit < MOST_REGISTERS ? limit : MOST_REGISTERS;
}

static const PtxListed *listed_kernel(const Target *target, const char *name) {
  const TargetModule *owner = map_get(&target->owners, name);
  vec_each(module, &target->modules) {
    const PtxListed *kernel = module->listing ? map_get(&module->listing->names, name) : NULL;
    if (kernel && kernel->is_defined && (!owner || owner == module)) return kernel;
  }
  return NULL;
}

static void note_frame(Arena *arena, Map *frames, const char *name, uint64_t frame) {
  void **known = map_slot(arena, frames, name);
  if (!*known) *known = arena_new(arena, uint64_t);
  if (frame > *(uint64_t *)*known) *(uint64_t *)*known = frame;
}

// For each kernel, ptxas --verbose names it and then each of its functions, with the frame a line
// below.
static Map logged_frames(Arena *arena, const char *log) {
  static const char entry[] = "Compiling entry function '",
                    properties[] = "Function properties for ";
  Map kernels = {0}, *frames = NULL;
  Strings lines = str_split(arena, log, "\n");
  vec_each(line, &lines) {
    const char *name = strstr(*line, entry);
    if (name) {
      name += strlen(entry);
      frames = arena_new(arena, Map);
      map_put(arena, &kernels, str_of_span(arena, span_of(name, strcspn(name, "'"))), frames);
    }
    name = strstr(*line, properties);
    if (name && frames && line != vec_last(&lines) && strstr(line[1], "bytes stack frame"))
      note_frame(arena, frames, call_node_name(arena, name + strlen(properties)),
                 strtoull(line[1], NULL, 10));
  }
  return kernels;
}

// NULL unless the frame of each function that the kernel may run is known.
static const Map *frames_of(const Court *court, Arena *arena, const char *kernel) {
  const CallTree *tree = &court->result.tree;
  Map *frames = court->trial->is_whole ? map_get(&court->logged, kernel) : arena_new(arena, Map);
  CallNodes reached = call_tree_reach(arena, tree, node_of(&court->result, kernel));
  vec_each(index, &reached) {
    const CallNode *node = &tree->items[*index];
    if (!frames || !node->name) continue;
    if (!court->trial->is_whole) note_frame(arena, frames, node->name, node->frame);
    if (!map_has(frames, node->name) && !is_library_function(node->name)) return NULL;
  }
  return frames;
}

static bool stack_fits(const Court *court, const Kernel *before, const Kernel *after) {
  if (before->amounts[RESOURCE_STACK] != AMOUNT_UNKNOWN)
    return after->amounts[RESOURCE_STACK] != AMOUNT_UNKNOWN;
  if (!court->trial->is_whole && after->amounts[RESOURCE_STACK] != AMOUNT_UNKNOWN) return true;
  Arena scratch = {.on_exhausted = court->ctx->arena->on_exhausted};
  const Map *frames = frames_of(court, &scratch, after->name);
  bool fits = frames && stack_still_fits(&scratch, &court->cycles,
                                         node_of(&court->plain, before->name), frames);
  arena_free(&scratch);
  return fits;
}

static const char *kernel_text(const Court *court, const char *kernel) {
  return str_format(court->ctx->arena, "kernel `%s`",
                    device_symbol_title(court->ctx->arena, kernel));
}

static const char *arch_text(const Court *court) {
  return arch_name(court->ctx->arena, "sm_", court->target->arch);
}

// The last resorts: linked parts in place of a whole program, and then the kernel's plain code,
// with that of all that it may call.
static void hold_back(Court *court, const char *kernel, const char *need) {
  Arena *arena = court->ctx->arena;
  Restraints *restraints = &court->target->restraints;
  const char *why = str_format(arena, "%s would need %s", kernel_text(court, kernel), need);
  trace(court->ctx, "%s", why);
  court->has_restrained = true;
  if (court->trial->is_whole) {
    target_must_link(court->target);
    return;
  }
  if (!map_add(arena, &restraints->held, kernel)) court->failure = why;
  CallNodes reached = call_tree_reach(arena, &court->plain.tree, node_of(&court->plain, kernel));
  vec_each(index, &reached) {
    const char *name = court->plain.tree.items[*index].name;
    if (name) map_add(arena, &restraints->held, name);
  }
  if (map_has(&restraints->registers, kernel)) map_put(arena, &restraints->registers, kernel, NULL);
  vec_push(arena, court->setbacks,
           str_format(arena,
                      "%s keeps its plain code on %s, since it would need %s than without -O",
                      kernel_text(court, kernel), arch_text(court), need));
}

// Unless a kernel has launch bounds, nothing says how large the program's blocks are.
static void judge_registers(Court *court, const Kernel *before, const Kernel *after) {
  Arena *arena = court->ctx->arena;
  Restraints *restraints = &court->target->restraints;
  unsigned limit = register_limit((unsigned)before->amounts[RESOURCE_REGISTERS]);
  if (after->amounts[RESOURCE_REGISTERS] <= limit || after->has_bounds) return;
  const PtxListed *listed = listed_kernel(court->target, after->name);
  if (!listed || map_has(&restraints->registers, after->name)) {
    hold_back(court, after->name, "more registers");
    return;
  }
  court->has_restrained = true;
  map_put(arena, &restraints->registers, after->name, arena_copy(arena, &limit, sizeof limit));
  vec_push(arena, court->setbacks,
           str_format(arena,
                      "%s is held to %u registers on %s, where it could use %u, so that its "
                      "blocks can be as large as without -O; __launch_bounds__ would lift this",
                      kernel_text(court, after->name), limit, arch_text(court),
                      (unsigned)after->amounts[RESOURCE_REGISTERS]));
}

static void judge_kernel(Court *court, const Kernel *before, const Kernel *after) {
  if (after->amounts[RESOURCE_SHARED] > before->amounts[RESOURCE_SHARED]) {
    hold_back(court, after->name, "more shared memory");
  } else if (stack_fits(court, before, after)) {
    judge_registers(court, before, after);
  } else if (map_add(court->ctx->arena, &court->target->restraints.spared, after->name)) {
    trace(court->ctx, "%s would need more stack, so less is inlined",
          kernel_text(court, after->name));
    court->has_restrained = true;
  } else {
    hold_back(court, after->name, "more stack");
  }
}

// nvlink refuses a kernel that passes a limit, and may tell of one several times.
static void judge_refusal(Court *court, const Findings *findings) {
  Arena *arena = court->ctx->arena;
  Map seen = {0};
  vec_each(fault, &findings->registers) {
    if (map_add(arena, &seen, fault->kernel)) hold_back(court, fault->kernel, "more registers");
  }
  vec_each(fault, &findings->shared) {
    if (map_add(arena, &seen, fault->kernel)) hold_back(court, fault->kernel, "more shared memory");
  }
  if (!seen.count) court->failure = findings_cause(findings);
}

static bool launches_cub(const Image *image) {
  vec_each(module, &image->modules) {
    if (module_launches_cub(*module)) return true;
  }
  return false;
}

static void judge_result(Court *court) {
  Arena *arena = court->ctx->arena;
  if (court->result.cubin.virtual_arch != court->plain.cubin.virtual_arch &&
      launches_cub(court->target->image)) {
    court->failure = "its virtual architecture would change, by which CUB chooses kernels";
    return;
  }
  court->cycles = cycles_of(arena, &court->plain.tree);
  if (court->trial->is_whole) court->logged = logged_frames(arena, court->trial->ptxas_log);
  vec_each(after, &court->result.kernels) {
    const Kernel *before = map_get(&court->plain.by_name, after->name);
    if (before) judge_kernel(court, before, after);
    if (court->trial->is_whole && court->target->restraints.must_link) return;
  }
}

Judgement judge_launches(Context *ctx, Target *target, const Trial *trial, Strings *setbacks,
                         const char **failure) {
  Court court = {ctx, target, trial, .setbacks = setbacks};
  // If the plain link fails, no launch worked before, so nothing sets a limit.
  if (target->plain.findings.failed)
    court.failure = trial->cubin.size ? NULL : findings_cause(trial->linked);
  else if (!needs_read(ctx, target->plain.output, &court.plain) ||
           (trial->cubin.size && !needs_read(ctx, trial->cubin, &court.result)))
    court.failure = "a linked image cannot be read";
  else if (trial->cubin.size)
    judge_result(&court);
  else
    judge_refusal(&court, trial->linked);
  *failure = court.failure;
  if (court.failure) return JUDGED_HOPELESS;
  return court.has_restrained ? JUDGED_RESTRAINED : JUDGED_SOUND;
}
