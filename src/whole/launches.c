// A launch that works after the plain link must work under -O. So each kernel of the result is
// compared with the plain link's, and the optimiser is held back where one needs more.
#include "whole/private.h"

enum {
  BLOCK_WARPS = 32,  // In the largest block
  REGISTER_STEP = 8, // Registers are handed out in these steps,
  FILE_WORDS = 512,  // from four files, each with this many for every lane of a warp
  MOST_REGISTERS = 255,
};

// A linked image as far as launches depend on it.
typedef struct Needs {
  Cubin cubin;
  Kernels kernels;
  CallTree tree;
  CallCycles cycles;
  Map by_name; // Of `kernels`
  Map nodes;   // The kernels of `tree`
} Needs;

typedef struct LaunchCheck {
  Context *ctx;
  Target *target;
  const ProgramSummary *summary;
  Map parts; // By a kernel's name: its part, unless that is a plain one
  Needs plain, result;
  bool has_restrained;
  const char *failure; // It counts only if no restraint has been added
} LaunchCheck;

static bool needs_read(Context *ctx, Span bytes, Needs *needs) {
  if (!cubin_read_header(ctx, "the linked image", bytes, &needs->cubin) ||
      !cubin_kernels(ctx, &needs->cubin, &needs->kernels) ||
      !call_tree_read(ctx, &needs->cubin, &needs->tree))
    return false;
  needs->cycles = cycles_of(ctx->arena, &needs->tree);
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

// The most registers with which as many warps fit as with `registers`, counting up to `warps`.
static unsigned limit_for(unsigned registers, unsigned warps) {
  unsigned steps = registers ? (registers + REGISTER_STEP - 1) / REGISTER_STEP : 1;
  unsigned fitting = FILE_WORDS / (steps * REGISTER_STEP); // In one of the four files
  if (fitting > warps / 4) fitting = warps / 4;
  unsigned limit = fitting ? FILE_WORDS / fitting / REGISTER_STEP * REGISTER_STEP : MOST_REGISTERS;
  return limit < MOST_REGISTERS ? limit : MOST_REGISTERS;
}

// No multiprocessor holds more than 64 warps, so that is safe for any architecture not named here.
static unsigned resident_warps(Arch arch) {
  if (arch.number == 75) return 32;
  return (arch.number >= 86 && arch.number <= 89) || arch.number / 10 == 12 ? 48 : 64;
}

// Unless a kernel has launch bounds, nothing says how large the program's blocks are. All blocks of
// a cooperative launch must be resident at once, and nothing says how many those are.
unsigned register_limit(const Kernel *plain, Arch arch, bool is_cooperative) {
  if (plain->has_bounds && !is_cooperative) return MOST_REGISTERS;
  return limit_for((unsigned)plain->amounts[RESOURCE_REGISTERS],
                   is_cooperative ? resident_warps(arch) : BLOCK_WARPS);
}

// A kernel may wait for its grid by means of its own, so the host's calls count too.
static bool may_be_cooperative(const LaunchCheck *check, const char *kernel) {
  const ProgramSymbol *entity = map_get(&check->summary->definitions, kernel);
  if (check->target->is_cooperative) return true;
  if (!entity) return false;
  Closure closure = closure_of(check->ctx->arena, check->summary, entity);
  if (!closure.indirect && !closure.outside) return closure.syncs_grid;
  vec_each(module, &check->target->modules)
    vec_each(other, &check->summary->modules[module_at])
      closure.syncs_grid |=
          (*other)->listed->kind == DEVICE_FUNCTION && (*other)->listed->syncs_grid;
  return closure.syncs_grid;
}

// The driver gives a kernel all the stack that it is known to need.
static bool stack_fits(const LaunchCheck *check, const Kernel *before, const Kernel *after) {
  if (after->amounts[RESOURCE_STACK] != AMOUNT_UNKNOWN) return true;
  if (before->amounts[RESOURCE_STACK] != AMOUNT_UNKNOWN) return false;
  Arena scratch = {.on_exhausted = check->ctx->arena->on_exhausted};
  bool fits = stack_still_fits(&scratch, &check->plain.cycles, node_of(&check->plain, before->name),
                               &check->result.cycles, node_of(&check->result, after->name));
  arena_free(&scratch);
  return fits;
}

static const char *kernel_text(const LaunchCheck *check, const char *kernel) {
  return str_format(check->ctx->arena, "kernel `%s`", brief_title(check->ctx->arena, kernel));
}

static const char *arch_text(const LaunchCheck *check) {
  return arch_name(check->ctx->arena, "sm_", check->target->arch);
}

// The names of the kernel and of all that it may call in the plain link.
static Strings names_below(const LaunchCheck *check, const char *kernel) {
  Arena *arena = check->ctx->arena;
  Strings names = {0};
  CallNodes reached = call_tree_reach(arena, &check->plain.tree, node_of(&check->plain, kernel));
  vec_each(index, &reached) {
    const char *name = check->plain.tree.items[*index].name;
    if (name) vec_push(arena, &names, name);
  }
  return names;
}

// Has each module that defines one of the names keep its machine code. False if all did already.
static bool fix_modules(const LaunchCheck *check, const Strings *names) {
  bool is_new = false;
  vec_each(module, &check->target->modules) {
    for (size_t i = 0; module->listing && !module->is_fixed && i < names->count; i++) {
      const PtxListed *listed = map_get(&module->listing->names, names->items[i]);
      if (listed && check->summary->modules[module_at].items[listed->index]->definition ==
                        check->summary->modules[module_at].items[listed->index])
        is_new = module->is_fixed = true;
    }
  }
  return is_new;
}

typedef enum Want { WANT_REGISTERS, WANT_SHARED, WANT_STACK } Want;

// Takes the next step towards the plain link's code, for this kernel alone while that can help.
static void hold_back(LaunchCheck *check, const char *kernel, Want want) {
  static const char *const wants[] = {"registers", "shared memory", "stack"};
  Arena *arena = check->ctx->arena;
  Restriction *restriction = target_restriction(arena, check->target, kernel);
  const Part *part = map_get(&check->parts, kernel);
  const char *why = str_format(arena, "would need more %s than without -O", wants[want]);
  trace(check->ctx, "%s %s", kernel_text(check, kernel), why);
  if (restriction->is_held) {
    Strings names = names_below(check, kernel);
    check->has_restrained |= fix_modules(check, &names);
    check->failure = str_format(arena, "%s %s", kernel_text(check, kernel), why);
    return;
  }
  check->has_restrained = true;
  if (part && part->roots.count > 1 && !restriction->is_alone) {
    restriction->is_alone = true;
  } else if (part && part->result.is_whole) {
    restriction->allowed_change = ALLOWED_CHANGE_LINKED;
  } else if (part && want == WANT_STACK && restriction->allowed_change < ALLOWED_CHANGE_SPARED) {
    restriction->allowed_change = restriction->allowed_change < ALLOWED_CHANGE_USUAL_CALLS
                                      ? ALLOWED_CHANGE_USUAL_CALLS
                                      : ALLOWED_CHANGE_SPARED;
  } else {
    *restriction =
        (Restriction){ALLOWED_CHANGE_PLAIN, .is_held = true,
                      .why = str_format(arena, "%s keeps its plain code on %s, since it %s",
                                        kernel_text(check, kernel), arch_text(check), why)};
    Strings names = names_below(check, kernel);
    vec_each(name, &names)
      target_restriction(arena, check->target, *name)->allowed_change = ALLOWED_CHANGE_PLAIN;
  }
}

static void check_registers(LaunchCheck *check, const Kernel *before, const Kernel *after) {
  Arena *arena = check->ctx->arena;
  Arch arch = check->target->arch;
  unsigned used = (unsigned)after->amounts[RESOURCE_REGISTERS];
  if (used <= register_limit(before, arch, true)) return;
  bool is_cooperative = may_be_cooperative(check, after->name);
  unsigned limit = register_limit(before, arch, is_cooperative);
  if (used <= limit) return;
  Restriction *restriction = target_restriction(arena, check->target, after->name);
  const Part *part = map_get(&check->parts, after->name);
  if (!part || restriction->registers) {
    hold_back(check, after->name, WANT_REGISTERS);
    return;
  }
  check->has_restrained = true;
  restriction->registers = limit;
  restriction->is_alone |= !part->result.is_whole; // The limit must then hold for its whole part
  restriction->why = str_format(
      arena, "%s is held to %u registers on %s, where it could use %u, so that %s",
      kernel_text(check, after->name), limit, arch_text(check), used,
      is_cooperative
          ? "a cooperative launch of it still fits"
          : "its blocks can be as large as without -O; __launch_bounds__ would lift this");
}

// nvlink refuses a kernel that passes a limit, and may tell of one several times.
static void check_refusal(LaunchCheck *check, const ToolFindings *findings) {
  Arena *arena = check->ctx->arena;
  Map seen = {0};
  vec_each(fault, &findings->registers) {
    if (map_add(arena, &seen, fault->kernel)) hold_back(check, fault->kernel, WANT_REGISTERS);
  }
  vec_each(fault, &findings->shared) {
    if (map_add(arena, &seen, fault->kernel)) hold_back(check, fault->kernel, WANT_SHARED);
  }
  if (!seen.count) check->failure = findings_cause(findings);
}

static bool launches_cub(const Image *image) {
  vec_each(module, &image->modules) {
    if (module_launches_cub(*module)) return true;
  }
  return false;
}

// Each block gets the system's reserve, whether or not its kernel's size counts it.
static int64_t own_shared(const Kernel *kernel) {
  return kernel->amounts[RESOURCE_SHARED] - kernel->amounts[RESOURCE_SHARED_RESERVED];
}

static void check_result(LaunchCheck *check) {
  if (check->result.cubin.virtual_arch != check->plain.cubin.virtual_arch &&
      launches_cub(check->target->image)) {
    check->failure = "its virtual architecture would change, by which CUB chooses kernels";
    return;
  }
  vec_each(after, &check->result.kernels) {
    const Kernel *before = map_get(&check->plain.by_name, after->name);
    if (!before) continue;
    if (own_shared(after) > own_shared(before))
      hold_back(check, after->name, WANT_SHARED);
    else if (!stack_fits(check, before, after))
      hold_back(check, after->name, WANT_STACK);
    else
      check_registers(check, before, after);
  }
}

bool launches_are_kept(Context *ctx, Target *target, const ProgramSummary *summary,
                       const PartList *parts, const NvlinkRun *link, const char **failure) {
  LaunchCheck check = {ctx, target, .summary = summary};
  bool is_linked = !link->findings.failed;
  vec_each(part, parts) {
    for (size_t i = 0; (*part)->kind != PART_PLAIN && i < (*part)->roots.count; i++)
      map_put(ctx->arena, &check.parts, (*part)->roots.items[i]->listed->name, *part);
  }
  // If the plain link fails, no launch worked before, so nothing sets a limit.
  if (target->plain.findings.failed)
    check.failure = is_linked ? NULL : findings_cause(&link->findings);
  else if (!needs_read(ctx, target->plain.output, &check.plain) ||
           (is_linked && !needs_read(ctx, link->output, &check.result)))
    check.failure = "a linked image cannot be read";
  else if (is_linked)
    check_result(&check);
  else
    check_refusal(&check, &link->findings);
  *failure = check.has_restrained ? NULL : check.failure;
  return !check.failure && !check.has_restrained;
}
