// Checks that every launch which works with a kernel's original code also works with a variant.
// That bounds the variant's registers, shared memory and stack, and requires all the symbols that
// the host may use.
#include "tune/private.h"

#include <stdlib.h>
#include <string.h>

// A multiprocessor has four register files, each with 512 registers for every thread of a warp. A
// thread gets its registers in steps of 8.
enum { WARP_THREADS = 32, REGISTER_FILES = 4, FILE_WORDS = 512, REGISTER_STEP = 8 };

const RunnableCode *runnable_read(Context *ctx, const char *name, Span bytes) {
  Arena *arena = ctx->arena;
  RunnableCode *code = arena_new(arena, RunnableCode);
  if (!cubin_read(ctx, name, bytes, &code->cubin) ||
      !cubin_kernels(ctx, &code->cubin, &code->kernels) ||
      !call_tree_read(ctx, &code->cubin, &code->tree))
    return NULL;
  code->cycles = cycles_of(arena, &code->tree);
  vec_each(symbol, &code->cubin.symbols) {
    if ((*symbol)->defined) map_put(arena, &code->symbols, (*symbol)->name, *symbol);
  }
  vec_each(kernel, &code->kernels) map_put(arena, &code->kernel_names, kernel->name, kernel);
  vec_each(node, &code->tree) {
    if (node->is_kernel) map_put(arena, &code->nodes, node->name, node);
  }
  return code;
}

Span runnable_bytes(const RunnableCode *code, const char *name) {
  const DeviceSymbol *symbol = map_get(&code->symbols, name);
  return symbol ? device_symbol_bytes(&code->cubin, symbol) : (Span){0};
}

// Returns the lower of two limits, where an `other` of 0 means no limit.
static unsigned lower(unsigned limit, uint64_t other) {
  return other && other < limit ? (unsigned)other : limit;
}

// Returns the most registers with which the blocks that __launch_bounds__ asks for are resident
// together, or 0 if the kernel has no bounds.
static uint64_t bounds_limit(const TextFunction *kernel) {
  uint64_t warps = (kernel->block_threads + WARP_THREADS - 1) / WARP_THREADS *
                   (kernel->resident_blocks ? kernel->resident_blocks : 1);
  uint64_t in_one_file = (warps + REGISTER_FILES - 1) / REGISTER_FILES;
  return in_one_file ? FILE_WORDS / in_one_file / REGISTER_STEP * REGISTER_STEP : 0;
}

unsigned most_registers(const Kernel *original, Arch arch, DeclaredLimits limits) {
  unsigned used = (unsigned)original->amounts[RESOURCE_REGISTERS];
  unsigned limit = register_limit(original, arch, limits.is_cooperative || !limits.directives);
  limit = lower(limit, limits.file_limit);
  if (limits.directives)
    limit = lower(lower(limit, limits.directives->most_registers), bounds_limit(limits.directives));
  return limit > used ? limit : used;
}

static size_t kernel_node(const RunnableCode *code, const char *kernel) {
  const CallNode *node = map_get(&code->nodes, kernel);
  return node ? (size_t)(node - code->tree.items) : 0;
}

// A stack whose size is known always fits, since the driver gives a kernel all that it is known to
// need.
bool memory_still_fits(Arena *arena, const RunnableCode *original, const RunnableCode *varied,
                       const char *kernel) {
  const int64_t *before = ((Kernel *)map_get(&original->kernel_names, kernel))->amounts,
                *after = ((Kernel *)map_get(&varied->kernel_names, kernel))->amounts;
  if (after[RESOURCE_SHARED] > before[RESOURCE_SHARED]) return false;
  if (after[RESOURCE_STACK] != AMOUNT_UNKNOWN) return true;
  return before[RESOURCE_STACK] == AMOUNT_UNKNOWN &&
         stack_still_fits(arena, &original->cycles, kernel_node(original, kernel), &varied->cycles,
                          kernel_node(varied, kernel));
}

// Returns whether the host could ask for a variable by its name. -O gives a private variable a
// public name that ends in $<number>, which the host never asks for.
static bool host_can_name(const DeviceSymbol *variable) {
  return variable->space != SPACE_SHARED && variable->binding != STB_LOCAL &&
         !device_symbol_tag(variable->name);
}

const char *lost_symbol(const RunnableCode *original, const RunnableCode *varied) {
  vec_each(each, &original->cubin.symbols) {
    const DeviceSymbol *symbol = *each, *now = map_get(&varied->symbols, symbol->name);
    if (!symbol->defined || symbol->kind == DEVICE_FUNCTION) continue;
    if (symbol->kind == DEVICE_KERNEL
            ? !map_has(&varied->kernel_names, symbol->name)
            : host_can_name(symbol) && (!now || now->size != symbol->size))
      return symbol->name;
  }
  return NULL;
}

bool have_same_kernels(const RunnableCode *original, const RunnableCode *other) {
  vec_each(kernel, &original->kernels) {
    if (!span_equal(runnable_bytes(original, kernel->name), runnable_bytes(other, kernel->name)))
      return false;
  }
  return !lost_symbol(original, other);
}

// A whole program's machine code does not record the stack frames of its functions. Where a kernel
// recurses or calls through a pointer, those frames decide how deep it can go. ptxas prints them
// under -v, after lines that hold these words.
#define KERNEL_LINE "Compiling entry function '"
#define FUNCTION_LINE "Function properties for "

// In the log, the line after a function's name starts with the size of its frame.
PrintedFrames frames_of_log(Arena *arena, const char *log) {
  PrintedFrames frames = {0};
  Strings lines = str_split(arena, log, "\n");
  const char *kernel = "";
  for (size_t i = 0; i + 1 < lines.count; i++) {
    const char *entry = strstr(lines.items[i], KERNEL_LINE),
               *function = strstr(lines.items[i], FUNCTION_LINE);
    if (entry) kernel = str_split(arena, entry, "'").items[1];
    if (!function) continue;
    const char *name = str_format(arena, "%s %s", kernel, function + strlen(FUNCTION_LINE));
    uint64_t size = strtoull(lines.items[i + 1], NULL, 10);
    vec_push(arena, &frames.names, name);
    map_put(arena, &frames.sizes, name, arena_copy(arena, &size, sizeof size));
  }
  return frames;
}

bool some_frame_grows(const PrintedFrames *before, const PrintedFrames *after,
                      const Strings *kernels) {
  vec_each(name, &after->names) {
    const char *function = strchr(*name, ' ') + 1;
    bool is_kernel = str_starts(*name, function) && *name + strlen(function) + 1 == function;
    const uint64_t *old = map_get(&before->sizes, *name), *new = map_get(&after->sizes, *name);
    if ((!is_kernel || strings_contain(kernels, function)) && *new > (old ? *old : 0)) return true;
  }
  return !after->names.count;
}
