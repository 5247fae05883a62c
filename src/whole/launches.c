// A launch that works after the plain link must work under -O. So each kernel of the result is
// compared with the plain link's, and the optimiser is restricted where one needs more registers,
// shared memory or stack.
#include "whole/private.h"

enum {
  BLOCK_WARPS = 32,  // The warps of the largest block
  REGISTER_STEP = 8, // A thread gets its registers in multiples of this
  FILE_WORDS = 512,  // A multiprocessor has four register files, each with this many per lane
  MOST_REGISTERS = 255,
};

// What the kernels of a linked image need in order to be launched.
typedef struct LaunchNeeds {
  Cubin cubin;
  Kernels kernels;
  CallTree tree;
  CallCycles cycles;
  Map by_name; // By name: each of `kernels`
  Map nodes;   // By a kernel's name: its node in `tree`
} LaunchNeeds;

typedef struct LaunchCheck {
  Context *ctx;
  Target *target;
  const ProgramSummary *summary;
  Map parts; // By a kernel's name: its part, unless that is a plain one
  LaunchNeeds plain, result;
  bool has_restricted;
  const char *failure; // It counts only if no restriction has been added
} LaunchCheck;

static bool needs_read(Context *ctx, Span bytes, LaunchNeeds *needs) {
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

static size_t node_of(const LaunchNeeds *needs, const char *kernel) {
  const CallNode *node = map_get(&needs->nodes, kernel);
  return node ? (size_t)(node - needs->tree.items) : 0;
}

// Returns the most registers with which as many warps fit on a multiprocessor as with `registers`.
// More than `warps` need never fit.
static unsigned limit_for(unsigned registers, unsigned warps) {
  unsigned steps = registers ? (registers + REGISTER_STEP - 1) / REGISTER_STEP : 1;
  unsigned fitting = FILE_WORDS / (steps * REGISTER_STEP); // The warps in one of the four files
  if (fitting > warps / 4) fitting = warps / 4;
  unsigned limit = fitting ? FILE_WORDS / fitting / REGISTER_STEP * REGISTER_STEP : MOST_REGISTERS;
  return limit < MOST_REGISTERS ? limit : MOST_REGISTERS;
}

// Returns the most warps that a multiprocessor holds. None holds more than 64, so that number is
// safe for any architecture not named here.
static unsigned resident_warps(Arch arch) {
  if (arch.number == 75) return 32;
  return (arch.number >= 86 && arch.number <= 89) || arch.number / 10 == 12 ? 48 : 64;
}

// Unless a kernel has launch bounds, nothing says how large the program's blocks are, so every size
// that fitted must still fit. All blocks of a cooperative launch must be resident at once, and
// nothing says how many those are, so as many warps as before must fit.
unsigned register_limit(const Kernel *plain, Arch arch, bool is_cooperative) {
  if (plain->has_bounds && !is_cooperative) return MOST_REGISTERS;
  return limit_for((unsigned)plain->amounts[RESOURCE_REGISTERS],
                   is_cooperative ? resident_warps(arch) : BLOCK_WARPS);
}

// Returns true if the kernel may be launched cooperatively. A kernel can wait for its grid by means
// of its own, which its code does not show, so the host's calls count too.
static bool may_be_cooperative(const LaunchCheck *check, const char *kernel) {
  const ProgramSymbol *symbol = map_get(&check->summary->definitions, kernel);
  if (check->target->is_cooperative) return true;
  if (!symbol) return false;
  CallClosure closure = closure_of(check->ctx->arena, check->summary, symbol);
  if (!closure.indirect && !closure.outside) return closure.syncs_grid;
  vec_each(module, &check->target->modules)
    vec_each(other, &check->summary->modules[module_at])
      closure.syncs_grid |=
          (*other)->listed->kind == DEVICE_FUNCTION && (*other)->listed->syncs_grid;
  return closure.syncs_grid;
}

// A kernel whose need of stack is known always fits, since the driver gives it that much.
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

// Returns the names of the kernel and of all that it may call in the plain link.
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

// Has each module that defines one of the names keep its machine code. Returns false if they all
// did already.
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

typedef enum LimitedResource { LIMITED_REGISTERS, LIMITED_SHARED, LIMITED_STACK } LimitedResource;

// Restricts a kernel that needs too much, by one more step towards the plain link's code. The first
// steps change only this kernel, and the last ones also the functions and modules that it uses.
static void hold_back(LaunchCheck *check, const char *kernel, LimitedResource resource) {
  static const char *const resource_names[] = {"registers", "shared memory", "stack"};
  Arena *arena = check->ctx->arena;
  Restriction *restriction = target_restriction(arena, check->target, kernel);
  const Part *part = map_get(&check->parts, kernel);
  const char *why =
      str_format(arena, "would need more %s than without -O", resource_names[resource]);
  trace(check->ctx, "%s %s", kernel_text(check, kernel), why);
  if (restriction->is_held) {
    Strings names = names_below(check, kernel);
    check->has_restricted |= fix_modules(check, &names);
    check->failure = str_format(arena, "%s %s", kernel_text(check, kernel), why);
    return;
  }
  check->has_restricted = true;
  if (part && part->roots.count > 1 && !restriction->is_alone) {
    restriction->is_alone = true;
  } else if (part && part->result.is_whole) {
    restriction->allowed_change = ALLOWED_CHANGE_LINKED;
  } else if (part && resource == LIMITED_STACK &&
             restriction->allowed_change < ALLOWED_CHANGE_SPARED) {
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

// If a kernel uses too many registers, gives it a limit. If it already has one, holds it back.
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
    hold_back(check, after->name, LIMITED_REGISTERS);
    return;
  }
  check->has_restricted = true;
  restriction->registers = limit;
  // In relocatable code the limit must be set for the whole part, so the kernel needs one of its
  // own.
  restriction->is_alone |= !part->result.is_whole;
  restriction->why = str_format(
      arena, "%s is held to %u registers on %s, where it could use %u, so that %s",
      kernel_text(check, after->name), limit, arch_text(check), used,
      is_cooperative
          ? "a cooperative launch of it still fits"
          : "its blocks can be as large as without -O; __launch_bounds__ would lift this");
}

// Holds back each kernel that nvlink refused for passing a limit. nvlink may name one several
// times.
static void check_refusal(LaunchCheck *check, const ToolFindings *findings) {
  Arena *arena = check->ctx->arena;
  Map seen = {0};
  vec_each(fault, &findings->registers) {
    if (map_add(arena, &seen, fault->kernel)) hold_back(check, fault->kernel, LIMITED_REGISTERS);
  }
  vec_each(fault, &findings->shared) {
    if (map_add(arena, &seen, fault->kernel)) hold_back(check, fault->kernel, LIMITED_SHARED);
  }
  if (!seen.count) check->failure = findings_cause(findings);
}

static bool launches_cub(const Image *image) {
  vec_each(module, &image->modules) {
    if (module_launches_cub(*module)) return true;
  }
  return false;
}

// Returns a kernel's shared memory without the system's reserve. Each block gets that reserve,
// whether or not the kernel's stated size includes it.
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
      hold_back(check, after->name, LIMITED_SHARED);
    else if (!stack_fits(check, before, after))
      hold_back(check, after->name, LIMITED_STACK);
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
  *failure = check.has_restricted ? NULL : check.failure;
  return !check.failure && !check.has_restricted;
}
