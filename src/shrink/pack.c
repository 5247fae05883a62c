// Compresses the kept entries as tightly as the drivers for their CUDA version can read. Each entry
// is one task for a thread. The results go through the cache into one temporary file, the *spool*,
// so that they need not stay in memory.
#include "shrink/private.h"

#include "cache/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
  TIGHT_LEVEL = 19,
  QUICK_LEVEL = 9,
  LZ4_LEVEL = 12,
  // Level 19's own tables take 80 MiB for each thread. Tables of these sizes take 12 MiB, and make
  // the result less than 3% larger.
  CHAIN_LOG = 21,
  HASH_LOG = 19,
  TABLES_SIZE = 12 << 20,
  WINDOW_SIZE = 8 << 20,
  WORTH_CACHING = 32 << 10,
  FIRST_ARCH_WITH_ZSTD = 100,
  FIRST_PTX_OF_13 = 9,
  FIRST_CUBIN_ABI_OF_13 = 8,
};

typedef enum PackFault { FAULT_NONE, FAULT_DAMAGE, FAULT_MEMORY, FAULT_WRITE } PackFault;

// The packing of one entry. A thread cannot report, so it leaves its fault here.
typedef struct PackTask {
  FatbinEntry *entry;
  const char *name; // The host file's, for messages
  Packing packing;
  uint64_t place, size; // Where the result lies in the spool. The size is 0 if nothing was gained
  PackFault fault;
  int cause; // errno, for FAULT_WRITE
} PackTask;

typedef struct Packer {
  const Context *ctx;
  ShrinkJob *job;
  Map *done; // The PackedCode that each task has made, by its task_key
  VEC(PackTask) tasks;
  DraftFile spool;
} Packer;

// Returns whether the entry shows that CUDA 13 or later made it. For sm_100 and later, CUDA 12
// wrote this version of the cubin format too, so such a cubin shows nothing.
static bool is_of_cuda_13(const FatbinEntry *entry) {
  if (entry->kind == CODE_PTX) return entry->major >= FIRST_PTX_OF_13;
  return entry->kind == CODE_CUBIN && entry->minor >= FIRST_CUBIN_ABI_OF_13 &&
         entry->arch.number < FIRST_ARCH_WITH_ZSTD;
}

static bool holds_cuda_13(const FatbinSurvey *survey) {
  each_fatbin(holder, found, survey) vec_each(entry, &found->fatbin.entries) {
    if (is_of_cuda_13(entry)) return true;
  }
  return false;
}

// Returns whether the fatbin already needs a driver that reads zstd. Drivers do from CUDA 12.4 on,
// while code from any CUDA 12 may otherwise run on an older one.
static bool needs_new_driver(const FoundFatbin *found) {
  bool is_all_new = true;
  vec_each(entry, &found->fatbin.entries) {
    if (entry->packing == PACKING_ZSTD) return true;
  }
  vec_each(entry, &found->kept) is_all_new &= entry->arch.number >= FIRST_ARCH_WITH_ZSTD;
  return is_all_new;
}

static const char *task_key(Arena *arena, const PackTask *task) {
  return str_format(arena, "%p %d", (const void *)task->entry->whole.data, task->packing);
}

static void add_tasks(Arena *arena, Packer *packer, const FatbinSurvey *survey) {
  bool takes_zstd = packer->job->options->allows_zstd || holds_cuda_13(survey);
  each_fatbin(holder, found, survey) {
    Packing packing = takes_zstd || needs_new_driver(found) ? PACKING_ZSTD : PACKING_LZ4;
    vec_each(entry, &found->kept) {
      if (found->reason || entry->kind == CODE_LTO || !entry->size ||
          entry->size > FATBIN_UNPACKED_LIMIT)
        continue;
      PackTask task = {entry, survey->elf.name, .packing = packing};
      const PackedCode *known = map_get(packer->done, task_key(arena, &task));
      if (known)
        entry->repacked = *known;
      else
        vec_push(arena, &packer->tasks, task);
    }
  }
}

static void note_fault(PackTask *task, const CodeStream *stream) {
  if (stream->failed) task->fault = stream->is_short_of_memory ? FAULT_MEMORY : FAULT_DAMAGE;
}

// Gives zstd one chunk, or ends the frame if the chunk is empty. Returns false if the output is
// full or zstd has failed.
static bool feed(ZSTD_CCtx *zstd, ZSTD_outBuffer *out, Span chunk, PackTask *task) {
  ZSTD_inBuffer in = {chunk.data, chunk.size, 0};
  size_t left = 0;
  do {
    left = ZSTD_compressStream2(zstd, out, &in, chunk.size ? ZSTD_e_continue : ZSTD_e_end);
    if (ZSTD_isError(left)) task->fault = FAULT_MEMORY;
  } while (!task->fault && out->pos < out->size && (chunk.size ? in.pos < in.size : left > 0));
  return !task->fault && out->pos < out->size;
}

// Packs the entry into `bytes`. Returns the packed size, or 0 if that is not less than `room`.
static size_t pack_zstd(const Packer *packer, PackTask *task, int level, void *bytes, size_t room) {
  ZSTD_CCtx *zstd = ZSTD_createCCtx();
  if (!zstd) return task->fault = FAULT_MEMORY, 0;
  ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(zstd, ZSTD_c_chainLog, CHAIN_LOG);
  ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, HASH_LOG);
  ZSTD_CCtx_setPledgedSrcSize(zstd, task->entry->size);
  CodeStream stream = stream_open(task->entry);
  ZSTD_outBuffer out = {bytes, room, 0};
  bool fits = true;
  for (bool is_done = false; fits && !is_done;) {
    Span chunk = stream_next(&stream);
    is_done = !chunk.size;
    fits = !stream.failed && !context_interrupted(packer->ctx) && feed(zstd, &out, chunk, task);
  }
  note_fault(task, &stream);
  stream_close(&stream);
  ZSTD_freeCCtx(zstd);
  return fits ? out.pos : 0;
}

static size_t pack_lz4(PackTask *task, void *bytes) {
  const FatbinEntry *entry = task->entry;
  CodeStream stream = stream_open(entry);
  PackedCode packed = {0};
  note_fault(task, &stream);
  if (!task->fault)
    fatbin_compress(entry->packing ? span_of(stream.room, entry->size) : entry->payload,
                    (Compression){PACKING_LZ4, LZ4_LEVEL}, bytes, &packed);
  stream_close(&stream);
  return packed.packing ? packed.bytes.size : 0;
}

// Returns whether the entry was packed at a slow level already, which shows in its being far
// smaller than a quick level makes it. Packing it again would take 25 times as long as this test,
// and gain nothing.
static bool is_tight(const Packer *packer, PackTask *task, void *bytes) {
  const FatbinEntry *entry = task->entry;
  size_t bar = entry->payload.size + entry->payload.size / 12;
  return entry->packing == PACKING_ZSTD && bar < entry->size &&
         !pack_zstd(packer, task, QUICK_LEVEL, bytes, bar);
}

// Returns the newly packed code, or an empty span if the entry would get no smaller once it is
// padded to 8 bytes.
static Span pack(const Packer *packer, PackTask *task, Arena *arena) {
  const FatbinEntry *entry = task->entry;
  void *bytes = malloc(entry->size);
  if (!bytes) return task->fault = FAULT_MEMORY, (Span){0};
  arena_hold(arena,
             arena_copy(arena, &(ArenaHold){.release = free, .data = bytes}, sizeof(ArenaHold)));
  size_t size = 0;
  if (task->packing == PACKING_LZ4)
    size = pack_lz4(task, bytes);
  else if (!is_tight(packer, task, bytes))
    size = pack_zstd(packer, task, TIGHT_LEVEL, bytes, entry->size);
  return span_of(bytes, (size + 7) / 8 < (entry->payload.size + 7) / 8 ? size : 0);
}

static Digest key_of(const PackTask *task) {
  Digest key = cache_key("shrunk entry 1");
  digest_add_number(&key, task->packing);
  digest_add_number(&key, task->entry->packing);
  digest_add_number(&key, task->entry->size);
  digest_add_number(&key, ZSTD_versionNumber());
  for (size_t at = 0; at < task->entry->payload.size; at += WINDOW_SIZE) {
    size_t left = task->entry->payload.size - at;
    Span chunk = span_of(task->entry->payload.data + at, left < WINDOW_SIZE ? left : WINDOW_SIZE);
    digest_add(&key, chunk);
    file_release(chunk);
  }
  return key;
}

// Takes the task's result from the cache, or else packs the entry, and writes the result to the
// spool.
static void pack_through_cache(const Packer *packer, PackTask *task, Context *own) {
  Cache cache =
      cache_open(own, !packer->job->options->no_cache && task->entry->size >= WORTH_CACHING, NULL);
  Digest key = cache.folder ? key_of(task) : (Digest){0};
  Span packed;
  if (!cache_get(&cache, key, &packed) || packed.size > task->entry->payload.size) {
    packed = pack(packer, task, own->arena);
    if (task->fault || context_interrupted(packer->ctx)) return;
    cache_put(&cache, key, packed);
  }
  task->size = packed.size;
  if (!write_at(packer->spool.fd, packed, task->place)) task->fault = FAULT_WRITE;
  task->cause = errno;
}

// Estimates the most memory that the task holds at one time.
static uint64_t task_memory(const PackTask *task) {
  const FatbinEntry *entry = task->entry;
  uint64_t result = entry->packing ? entry->payload.size : entry->size / 4;
  if (task->packing == PACKING_LZ4) return entry->size + stream_memory(entry) + result;
  uint64_t tables = 16 * entry->size < TABLES_SIZE ? 16 * entry->size : TABLES_SIZE;
  return stream_memory(entry) + tables + (entry->size < WINDOW_SIZE ? entry->size : WINDOW_SIZE) +
         result;
}

// Runs the task, and catches the jump that the arena makes when memory runs out.
static void pack_or_give_up(const Packer *packer, PackTask *task, Arena *arena) {
  jmp_buf exhausted;
  arena->on_exhausted = &exhausted;
  if (setjmp(exhausted))
    task->fault = FAULT_MEMORY;
  else
    pack_through_cache(packer, task, &(Context){.arena = arena});
  arena->on_exhausted = NULL;
}

static void run_task(void *data, size_t index) {
  Packer *packer = data;
  PackTask *task = &packer->tasks.items[index];
  Arena arena = {0};
  budget_take(packer->job->budget, task_memory(task));
  pack_or_give_up(packer, task, &arena);
  while (arena.holds) arena_release(&arena);
  arena_free(&arena);
  budget_return(packer->job->budget, task_memory(task));
}

static bool check_task(Context *ctx, const Packer *packer, const PackTask *task) {
  errno = task->cause;
  if (task->fault == FAULT_WRITE) return draft_failed(ctx, &packer->spool);
  if (task->fault == FAULT_DAMAGE)
    return report_damage(ctx, task->name, task->entry->offset, "device code does not unpack");
  return !task->fault || fail(ctx, "limit-exceeded",
                              "%s: there is no memory to pack the device code at offset %" PRIu64,
                              task->name, task->entry->offset);
}

static int compare_sizes(const void *left, const void *right) {
  uint64_t a = ((const PackTask *)left)->entry->size, b = ((const PackTask *)right)->entry->size;
  return (a < b) - (a > b);
}

static bool run_tasks(Context *ctx, Packer *packer) {
  // The largest go first, so that no large one is left to run alone at the end.
  vec_sort(&packer->tasks, compare_sizes);
  uint64_t place = 0;
  vec_each(task, &packer->tasks) {
    task->place = place;
    place += task->entry->payload.size;
  }
  if (!parallel_each(ctx, "packing", packer->tasks.count, run_task, packer) ||
      context_interrupted(ctx))
    return false;
  vec_each(task, &packer->tasks) {
    if (!check_task(ctx, packer, task)) return false;
  }
  return true;
}

bool pack_entries(Context *ctx, ShrinkJob *job, const Surveys *surveys, Map *done) {
  Packer packer = {ctx, job, .done = done};
  vec_each(survey, surveys) add_tasks(ctx->arena, &packer, *survey);
  if (!packer.tasks.count) return true;
  const char *path = temp_path(ctx, str_format(ctx->arena, "packed-%zu", done->count));
  if (!path) return false;
  packer.spool = (DraftFile){path, path, open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
  if (packer.spool.fd < 0) return draft_failed(ctx, &packer.spool);
  Span spool;
  bool ok = run_tasks(ctx, &packer);
  if (close(packer.spool.fd) != 0 && ok) return draft_failed(ctx, &packer.spool);
  if (!ok || !file_map(ctx, path, &spool)) return false;
  vec_each(task, &packer.tasks) {
    if (task->size)
      task->entry->repacked = (PackedCode){
          task->packing, span_of(spool.data + task->place, task->size), task->entry->size};
    map_put(ctx->arena, done, task_key(ctx->arena, task),
            arena_copy(ctx->arena, &task->entry->repacked, sizeof(PackedCode)));
  }
  trace(ctx, "packed %zu entries of %s", packer.tasks.count, packer.tasks.items[0].name);
  return true;
}
