// Optimises and assembles parts, in parallel and through the cache.
#include "whole/private.h"

// Returns the cache key of a part's optimised PTX, which covers all that its result depends on.
static Digest key_of(Digest key, const Part *part) {
  digest_add_number(&key, part->kind << 3 | part->keeps_convention << 2 | part->may_be_whole << 1 |
                              part->spares_recursion);
  digest_add(&key, buffer_span(part_common_text(part, part->module)));
  vec_each(part_symbol, &part->symbols) {
    const ProgramSymbol *symbol = part_symbol->original;
    if (!part_symbol_at || part_symbol[-1].original->module != symbol->module)
      digest_add(&key, buffer_span(part_common_text(part, symbol->module)));
    if (part_symbol->linkage == PTX_EXTERN)
      digest_add(&key, symbol->listed->head);
    else
      digest_add_digest(&key, symbol->listed->digest);
    digest_add_text(&key, part_symbol->name);
    digest_add_number(&key, part_symbol->registers << 8 | part_symbol->linkage << 4 |
                                part_symbol->is_constant << 2 | part_symbol->is_borrowed << 1 |
                                part_symbol->is_mentioned);
    digest_add_number(&key, part_symbol->offset);
  }
  return key;
}

static Span encode(Arena *arena, const PartResult *result) {
  Buffer value = {.arena = arena};
  buffer_add(&value, &result->gains, sizeof result->gains);
  buffer_add_u32(&value, result->is_whole);
  buffer_add_string(&value, strings_join(arena, &result->needs, "\n"));
  buffer_add_string(&value, strings_join(arena, &result->left_alone, "\n"));
  buffer_add_span(&value, result->text);
  return buffer_span(&value);
}

static PartResult decode(Arena *arena, Span value) {
  PartResult result = {0};
  Reader reader = reader_at(value, 0);
  read_into(&reader, &result.gains, sizeof result.gains);
  result.is_whole = read_u32(&reader);
  result.needs = str_split(arena, read_string(&reader), "\n");
  result.left_alone = str_split(arena, read_string(&reader), "\n");
  result.text = read_bytes(&reader, reader_left(&reader));
  return result;
}

static void take_entry(Context *ctx, PartCompiler *compiler, Digest key, Span value, Part *part) {
  part->result = decode(ctx->arena, value);
  map_put(ctx->arena, &compiler->results, digest_hex(ctx->arena, key), &part->result);
  trace(ctx, "the optimised PTX of %s: from the cache", part_title(ctx->arena, part));
}

// Sets a part's result from an earlier round or from the cache. Returns false if neither has it.
static bool recall(Context *ctx, PartCompiler *compiler, Digest key, Part *part) {
  const PartResult *known = map_get(&compiler->results, digest_hex(ctx->arena, key));
  Span value;
  if (known)
    part->result = *known;
  else if (cache_get(&compiler->tool_runner->cache, key, &value))
    take_entry(ctx, compiler, key, value, part);
  else
    return false;
  return true;
}

static void remember(Context *ctx, PartCompiler *compiler, Digest key, Part *part) {
  if (part->result.problem) return;
  map_put(ctx->arena, &compiler->results, digest_hex(ctx->arena, key), &part->result);
  if (!compiler->tool_runner->cache.folder) return;
  Arena scratch = {.on_exhausted = ctx->arena->on_exhausted};
  cache_put(&compiler->tool_runner->cache, key, encode(&scratch, &part->result));
  arena_free(&scratch);
}

// A part that the cache does not hold.
typedef struct MissedPart {
  Part *part;
  Digest key;
} MissedPart;

typedef VEC(MissedPart) MissedParts;

// Optimises the missed parts that no other link is optimising at this moment, and leaves the others
// in `missed`.
static bool optimize_claimed(Context *ctx, PartCompiler *compiler, Claims *claims,
                             MissedParts *missed) {
  MissedParts granted = {0}, refused = {0};
  VEC(void *) parts = {0};
  vec_each(each, missed) {
    Span value;
    ClaimAnswer answer = claims_take(claims, each->key, &value);
    if (answer == CLAIM_NEEDLESS) take_entry(ctx, compiler, each->key, value, each->part);
    if (answer == CLAIM_REFUSED) vec_push(ctx->arena, &refused, *each);
    if (answer != CLAIM_GRANTED) continue;
    vec_push(ctx->arena, &granted, *each);
    vec_push(ctx->arena, &parts, each->part);
  }
  *missed = refused;
  if (!parts.count) return !context_interrupted(ctx);
  double start = clock_ms();
  if (!work_on_each(ctx, "optimising", part_make_text, parts.items, parts.count)) return false;
  vec_each(each, &granted) {
    remember(ctx, compiler, each->key, each->part);
    claims_release(claims, each->key);
  }
  trace_step(ctx, start, "optimised the PTX of %s",
             parts.count == 1 ? part_title(ctx->arena, parts.items[0])
                              : str_format(ctx->arena, "%zu parts", parts.count));
  return true;
}

bool parts_optimize(Context *ctx, PartCompiler *compiler, const PartList *parts) {
  Digest tool = cache_key("optimised part 2");
  digest_add_text(&tool, CUWELD_VERSION);
  digest_add_file_stamp(&tool, "/proc/self/exe");
  MissedParts missed = {0};
  vec_each(part, parts) {
    Digest key = key_of(tool, *part);
    if (!recall(ctx, compiler, key, *part)) vec_push(ctx->arena, &missed, (MissedPart){*part, key});
  }
  if (!missed.count) return true;
  Claims claims;
  bool ok = true;
  claims_open(&compiler->tool_runner->cache, &claims);
  while (ok && missed.count) {
    ok = optimize_claimed(ctx, compiler, &claims, &missed);
    if (ok && missed.count) claims_await(&claims, missed.items[0].key);
  }
  claims_close(&claims);
  return ok;
}

static ToolJob job_of(Arena *arena, const Part *part) {
  const Target *target = part->target;
  const char *subject = str_format(arena, "the machine code of %s for %s", part_title(arena, part),
                                   arch_name(arena, "sm_", target->arch));
  Codegen codegen = target->modules.items[part->module].codegen;
  // In relocatable code a kernel's .maxnreg does not bind the functions that it calls, so the limit
  // is set for the whole run.
  if (part->kind != PART_PLAIN && !part->result.is_whole && part->roots.count == 1) {
    unsigned limit = restriction_on(target, part->roots.items[0]->listed->name).registers;
    if (limit && (!codegen.registers || limit < codegen.registers)) codegen.registers = limit;
  }
  ToolJob job =
      ptxas_job(arena, subject, line_names_reserve(arena, part->result.text), target->arch,
                &codegen, part->result.is_whole ? PTXAS_WHOLE : PTXAS_RELOCATABLE);
  if (target->vary_job) target->vary_job(target->vary_data, &job);
  return job;
}

static int compare_sizes(const void *left, const void *right) {
  size_t a = (*(ToolJob *const *)left)->inputs.items[0].bytes.size;
  size_t b = (*(ToolJob *const *)right)->inputs.items[0].bytes.size;
  return (a < b) - (a > b);
}

const ToolJob **parts_assemble(Context *ctx, PartCompiler *compiler, const PartList *parts) {
  Arena *arena = ctx->arena;
  const ToolJob **done = arena_array(arena, const ToolJob *, parts->count);
  VEC(ToolJob *) fresh = {0};
  vec_each(part, parts) {
    ToolJob job = job_of(arena, *part);
    Digest key = digest_of(job.inputs.items[0].bytes);
    digest_add_strings(&key, &job.arguments);
    void **known = map_slot(arena, &compiler->jobs, digest_hex(arena, key));
    if (!*known) vec_push(arena, &fresh, *known = arena_copy(arena, &job, sizeof job));
    done[part_at] = *known;
  }
  // The largest start first, so that no core is left working alone on one at the end.
  vec_sort(&fresh, compare_sizes);
  ToolJob *jobs = arena_array(arena, ToolJob, fresh.count);
  vec_each(job, &fresh) jobs[job_at] = **job;
  if (!tool_runner_run(ctx, compiler->tool_runner, jobs, fresh.count)) return NULL;
  vec_each(job, &fresh) **job = jobs[job_at];
  return done;
}
