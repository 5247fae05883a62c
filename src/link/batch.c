#include "link/batch.h"

#include "base/file.h"
#include "format/words.h"
#include "optimize/optimize.h"
#include "plan/split.h"

// Those that change the code.
static Strings ptxas_options(Arena *arena, const FatbinEntry *entry) {
  static const char *const idle[] = {
      "--compile-only",    "-c", "-v", "--verbose", "-w", "--disable-warnings", "-Werror",
      "--warning-as-error"};
  Strings words = words_split(arena, span_of_text(entry->options)), kept = {0};
  vec_each(word, &words) {
    if (!str_among(*word, idle, countof(idle)) && !str_starts(*word, "-warn-") &&
        !str_starts(*word, "--warn-"))
      vec_push(arena, &kept, *word);
  }
  return kept;
}

Batches batches_of(Arena *arena, const Image *image, Arch arch, Strings *outsiders) {
  Batches batches = {0};
  Strings keys = {0};
  vec_each(module, &image->modules) {
    if (image->strategy == STRATEGY_LTO && module_entry(*module, CODE_LTO, arch)) continue;
    const char *obstacle = ptx_path_obstacle(arena, *module, arch);
    if (obstacle) {
      strings_add_once(arena, outsiders, str_format(arena, "%s %s", (*module)->name, obstacle));
      continue;
    }
    Strings options = ptxas_options(arena, module_entry(*module, CODE_PTX, arch));
    const char *key = words_quote(arena, &options);
    size_t at = 0;
    while (at < keys.count && !str_equal(keys.items[at], key)) at++;
    if (at == keys.count) {
      vec_push(arena, &keys, key);
      vec_push(arena, &batches, (Batch){image, arch, .options = options});
    }
    vec_push(arena, &batches.items[at].modules, *module);
  }
  return batches;
}

static void add_surrounding(Context *ctx, Arena *arena, const Module *module, Arch arch,
                            Surroundings *surroundings) {
  surroundings->exist = true;
  if (module_is_device_runtime(module)) return; // It needs nothing of the user's
  const FatbinEntry *entry = module_entry(module, CODE_CUBIN, arch);
  const Cubin *cubin = module->cubin;
  if (entry && !(cubin && cubin->arch.number == entry->arch.number))
    cubin = module_cubin(ctx, module, entry);
  surroundings->unknown |= !cubin;
  for (size_t i = 0; cubin && i < cubin->symbols.count; i++) {
    const DeviceSymbol *symbol = cubin->symbols.items[i];
    if (symbol->binding == STB_LOCAL) continue;
    map_add(arena, &surroundings->mentioned, symbol->name);
    if (symbol->defined && symbol->binding != STB_WEAK)
      map_add(arena, &surroundings->defined, symbol->name);
  }
}

// A batch's modules are in their image's order.
static Surroundings surroundings_of(Context *ctx, Arena *arena, const Batch *batch) {
  Surroundings surroundings = {0};
  size_t next = 0;
  vec_each(module, &batch->image->modules) {
    if (next < batch->modules.count && batch->modules.items[next] == *module)
      next++;
    else
      add_surrounding(ctx, arena, *module, batch->arch, &surroundings);
  }
  return surroundings;
}

static PtxUnits read_units(Context *ctx, Ptx *ptx, Batch *batch) {
  PtxUnits units = {0};
  Modules understood = {0};
  vec_each(module, &batch->modules) {
    Span text;
    if (!fatbin_unpack(ctx, ptx->arena, (*module)->name,
                       module_entry(*module, CODE_PTX, batch->arch), &text))
      continue;
    PtxUnit *unit = ptx_parse(ptx, text);
    const char *obstacle = unit ? ptx_unit_obstacle(ptx->arena, unit) : ptx->problem;
    if (obstacle) {
      vec_push(ctx->arena, &batch->setbacks,
               str_format(ctx->arena, "%s is linked as it is: %s", (*module)->name, obstacle));
      continue;
    }
    vec_push(ptx->arena, &units, unit);
    vec_push(ctx->arena, &understood, *module);
  }
  batch->modules = understood;
  return units;
}

static Span unit_text(Arena *arena, Arena *scratch, const PtxUnit *unit) {
  Buffer text = {.arena = scratch};
  ptx_print(&text, unit);
  return span_of(arena_copy(arena, text.data, text.size), text.size);
}

static void optimize_afresh(Context *ctx, Arena *scratch, Batch *batch) {
  Ptx ptx = {.arena = scratch};
  PtxUnits units = read_units(ctx, &ptx, batch);
  if (!units.count) return;
  Surroundings surroundings = surroundings_of(ctx, scratch, batch);
  Optimized result;
  if (!ptx_optimize(&ptx, &units, &surroundings, &result)) {
    vec_push(ctx->arena, &batch->setbacks,
             str_format(ctx->arena, "its PTX cannot be merged: %s", ptx.problem));
    return;
  }
  batch->text = unit_text(ctx->arena, scratch, &result.unit);
  batch->inlined = result.inlined;
  batch->promoted = result.promoted;
  batch->unrolled = result.unrolled;
  // In a whole program, ptxas 13.0 lets the functions above a recursive one overwrite each other's
  // uniform registers.
  batch->needs_link = result.needed || result.enters_recursion;
  batch->calls_indirectly = result.calls_indirectly;
  vec_each(function, &result.left_alone)
    vec_push(ctx->arena, &batch->left_alone, str_copy(ctx->arena, *function));
}

static Digest batch_key(const Batch *batch) {
  Digest key = cache_key("optimised PTX 1");
  digest_add_text(&key, CUWELD_VERSION);
  digest_add_file_stamp(&key, "/proc/self/exe");
  digest_add_number(&key, batch->arch.number << 8 | (uint8_t)batch->arch.suffix);
  digest_add_number(&key, batch->modules.count);
  vec_each(module, &batch->modules) digest_add_digest(&key, (*module)->digest);
  vec_each(module, &batch->image->modules) {
    digest_add_digest(&key, (*module)->digest);
    digest_add_number(&key, (*module)->cubin != NULL);
  }
  return key;
}

static Span encode(Arena *arena, const Batch *batch) {
  Buffer value = {.arena = arena};
  uint64_t numbers[] = {batch->inlined, batch->promoted, batch->unrolled, batch->needs_link,
                        batch->calls_indirectly};
  buffer_add(&value, numbers, sizeof numbers);
  buffer_add_string(&value, strings_join(arena, &batch->left_alone, "\n"));
  buffer_add_span(&value, batch->text);
  return buffer_span(&value);
}

static void decode(Arena *arena, Span value, Batch *batch) {
  Reader reader = reader_at(value, 0);
  batch->inlined = read_u64(&reader);
  batch->promoted = read_u64(&reader);
  batch->unrolled = read_u64(&reader);
  batch->needs_link = read_u64(&reader);
  batch->calls_indirectly = read_u64(&reader);
  batch->left_alone = str_split(arena, read_string(&reader), "\n");
  batch->text = read_bytes(&reader, reader_left(&reader));
}

void batch_optimize(Toolbox *toolbox, Batch *batch) {
  Context *ctx = toolbox->ctx;
  double start = clock_ms();
  const char *subject = modules_text(ctx->arena, &batch->modules);
  Digest key = batch_key(batch);
  size_t count = batch->modules.count;
  Span value;
  if (cache_get(&toolbox->cache, key, &value)) {
    decode(ctx->arena, value, batch);
    trace_step(ctx, start, "the optimised PTX of %s: from the cache", subject);
    return;
  }
  Arena scratch = {.on_exhausted = ctx->arena->on_exhausted};
  optimize_afresh(ctx, &scratch, batch);
  if (toolbox->cache.folder && batch->text.size && batch->modules.count == count)
    cache_put(&toolbox->cache, key, encode(&scratch, batch));
  arena_free(&scratch);
  trace_step(ctx, start, "optimised the PTX of %s", subject);
}

ToolJob batch_job(Arena *arena, const Batch *batch, bool relocatable) {
  ToolJob job = {"ptxas", .subject = str_format(arena, "the machine code of %s for %s",
                                                modules_text(arena, &batch->modules),
                                                arch_name(arena, "sm_", batch->arch))};
  strings_extend(arena, &job.arguments, &batch->options);
  if (relocatable) vec_push(arena, &job.arguments, "--compile-only");
  strings_add(arena, &job.arguments, arch_name(arena, "-arch=sm_", batch->arch), "in.ptx", "-o",
              TOOL_OUTPUT);
  vec_push(arena, &job.inputs, (ToolInput){"in.ptx", batch->text, NULL});
  return job;
}

void batch_limit_registers(Arena *arena, Batch *batch, const Map *limits) {
  Arena scratch = {.on_exhausted = arena->on_exhausted};
  Ptx ptx = {.arena = &scratch};
  PtxUnit *unit = ptx_parse(&ptx, batch->text);
  for (size_t i = 0; unit && i < unit->items.count; i++) {
    PtxFunction *kernel = unit->items.items[i].function;
    unsigned *limit = kernel && kernel->has_body ? map_get(limits, kernel->symbol->name) : NULL;
    if (limit && ptx_has_bounds(kernel)) *limit = 0;
    if (limit && *limit) ptx_limit_registers(&ptx, kernel, *limit);
  }
  if (unit) batch->text = unit_text(arena, &scratch, unit);
  arena_free(&scratch);
}
