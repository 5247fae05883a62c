#include "whole/workshop.h"

#include "base/file.h"
#include "whole/part_text.h"
#include "whole/workers.h"

static Digest key_of(Digest key, const Part *part) {
  digest_add_number(&key, part->kind << 2 | part->may_be_whole << 1 | part->spares_recursion);
  digest_add(&key, buffer_span(part_common_text(part, part->module)));
  vec_each(excerpt, &part->excerpts) {
    const Entity *entity = excerpt->entity;
    if (!excerpt_at || excerpt[-1].entity->module != entity->module)
      digest_add(&key, buffer_span(part_common_text(part, entity->module)));
    if (excerpt->linkage == PTX_EXTERN)
      digest_add(&key, entity->listed->head);
    else
      digest_add_digest(&key, entity->listed->digest);
    digest_add_text(&key, excerpt->name);
    digest_add_number(&key, excerpt->registers << 8 | excerpt->linkage << 4 |
                                excerpt->is_constant << 2 | excerpt->is_borrowed << 1 |
                                excerpt->is_mentioned);
    digest_add_number(&key, excerpt->offset);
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

static bool recall(Context *ctx, Workshop *workshop, Digest key, Part *part) {
  double start = clock_ms();
  const PartResult *known = map_get(&workshop->results, digest_hex(ctx->arena, key));
  Span value;
  if (known) {
    part->result = *known;
    return true;
  }
  if (!cache_get(&workshop->toolbox->cache, key, &value)) return false;
  part->result = decode(ctx->arena, value);
  map_put(ctx->arena, &workshop->results, digest_hex(ctx->arena, key), &part->result);
  trace_step(ctx, start, "the optimised PTX of %s: from the cache", part_title(ctx->arena, part));
  return true;
}

static void remember(Context *ctx, Workshop *workshop, Digest key, Part *part) {
  if (part->result.problem) return;
  map_put(ctx->arena, &workshop->results, digest_hex(ctx->arena, key), &part->result);
  if (!workshop->toolbox->cache.folder) return;
  Arena scratch = {.on_exhausted = ctx->arena->on_exhausted};
  cache_put(&workshop->toolbox->cache, key, encode(&scratch, &part->result));
  arena_free(&scratch);
}

bool workshop_optimize(Context *ctx, Workshop *workshop, const PartList *parts) {
  Digest tool = cache_key("optimised part 2");
  digest_add_text(&tool, CUWELD_VERSION);
  digest_add_file_stamp(&tool, "/proc/self/exe");
  VEC(void *) missed = {0};
  VEC(Digest) keys = {0};
  vec_each(part, parts) {
    Digest key = key_of(tool, *part);
    if (recall(ctx, workshop, key, *part)) continue;
    vec_push(ctx->arena, &missed, *part);
    vec_push(ctx->arena, &keys, key);
  }
  if (!missed.count) return true;
  double start = clock_ms();
  if (!work_on_each(ctx, "optimising", part_make_text, missed.items, missed.count)) return false;
  vec_each(part, &missed) remember(ctx, workshop, keys.items[part_at], *part);
  trace_step(ctx, start, "optimised the PTX of %s",
             missed.count == 1 ? part_title(ctx->arena, missed.items[0])
                               : str_format(ctx->arena, "%zu parts", missed.count));
  return true;
}

static ToolJob job_of(Arena *arena, const Part *part) {
  const Target *target = part->target;
  const char *subject = str_format(arena, "the machine code of %s for %s", part_title(arena, part),
                                   arch_name(arena, "sm_", target->arch));
  return ptxas_job(arena, subject, part->result.text, target->arch,
                   &target->modules.items[part->module].codegen,
                   part->result.is_whole ? PTXAS_WHOLE : PTXAS_RELOCATABLE);
}

static int compare_sizes(const void *left, const void *right) {
  size_t a = (*(ToolJob *const *)left)->inputs.items[0].bytes.size;
  size_t b = (*(ToolJob *const *)right)->inputs.items[0].bytes.size;
  return (a < b) - (a > b);
}

const ToolJob **workshop_assemble(Context *ctx, Workshop *workshop, const PartList *parts) {
  Arena *arena = ctx->arena;
  const ToolJob **done = arena_array(arena, const ToolJob *, parts->count);
  VEC(ToolJob *) fresh = {0};
  vec_each(part, parts) {
    ToolJob job = job_of(arena, *part);
    Digest key = digest_of((*part)->result.text);
    digest_add_strings(&key, &job.arguments);
    void **known = map_slot(arena, &workshop->jobs, digest_hex(arena, key));
    if (!*known) vec_push(arena, &fresh, *known = arena_copy(arena, &job, sizeof job));
    done[part_at] = *known;
  }
  // The longest start first, so that no core is left alone with one at the end.
  vec_sort(&fresh, compare_sizes);
  ToolJob *jobs = arena_array(arena, ToolJob, fresh.count);
  vec_each(job, &fresh) jobs[job_at] = **job;
  if (!toolbox_run(ctx, workshop->toolbox, jobs, fresh.count)) return NULL;
  vec_each(job, &fresh) **job = jobs[job_at];
  return done;
}
