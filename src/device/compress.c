// Compresses a linked image's cubins. The method must be one that every driver for the code's CUDA
// version reads, and must pack at least as tightly as nvcc would have.
#include "device/private.h"

// How hard to compress, from the loosest to the tightest. Speed, balance and size are each one
// level above what fatbinary's mode of that name uses.
typedef enum Effort { EFFORT_SPEED, EFFORT_BEST_LZ4, EFFORT_BALANCE, EFFORT_SIZE } Effort;

// Drivers read zstd from CUDA 12.4 on. A program of any CUDA 12 may run on an older driver, so zstd
// is the default only from CUDA 13.
enum { FIRST_TOOLKIT_WITH_ZSTD = 130, WORTH_CACHING = 256 << 10, ZSTD_19_WINDOW = 8 << 20 };

static Compression compression_for(Effort effort, size_t size) {
  static const Compression steps[] = {
      {PACKING_LZ4, 4}, {PACKING_LZ4, 12}, {PACKING_ZSTD, 6}, {PACKING_ZSTD, 19}};
  // zstd's levels above 19 need memory in proportion to the input, so only small inputs get them.
  return effort == EFFORT_SIZE && size <= ZSTD_19_WINDOW ? (Compression){PACKING_ZSTD, 22}
                                                         : steps[effort];
}

static Effort first_effort(const Image *image) {
  const char *mode = image->options->compress_mode;
  bool reads_zstd = image->options->old_packing.has_zstd;
  vec_each(module, &image->modules)
    reads_zstd |=
        !module_is_device_runtime(*module) && module_toolkit(*module) >= FIRST_TOOLKIT_WITH_ZSTD;
  if (str_equal(mode, "size")) return EFFORT_SIZE;
  return str_equal(mode, "balance") || (reads_zstd && !str_equal(mode, "speed")) ? EFFORT_BALANCE
                                                                                 : EFFORT_SPEED;
}

typedef struct PackJob {
  FatbinEntry *entry;
  Compression how;
  Digest key;
  void *room;
  bool ok;
} PackJob;

static void run_job(void *jobs, size_t index) {
  PackJob *job = (PackJob *)jobs + index;
  job->ok = fatbin_compress(job->entry->payload, job->how, job->room, &job->entry->repacked);
}

static Digest key_of(Span code, Compression how) {
  Digest key = cache_key("packed image 1");
  digest_add_number(&key, how.packing);
  digest_add_number(&key, (uint64_t)how.level);
  digest_add(&key, code);
  return key;
}

static bool compress_all(Context *ctx, const Image *image, Effort effort, FatbinEntry *entries) {
  Cache cache = cache_open(ctx, !image->options->no_cache, NULL);
  VEC(PackJob) jobs = {0};
  for (FatbinEntry *entry = entries; entry < entries + image->arches.count; entry++) {
    size_t size = entry->payload.size;
    PackJob job = {entry, .how = compression_for(effort, size)};
    Span known;
    if (size >= WORTH_CACHING &&
        cache_get(&cache, job.key = key_of(entry->payload, job.how), &known)) {
      entry->repacked = (PackedCode){job.how.packing, known, size};
      continue;
    }
    job.room = arena_alloc(ctx->arena, size, 1);
    vec_push(ctx->arena, &jobs, job);
  }
  if (!parallel_each(ctx, "compressing", jobs.count, run_job, jobs.items)) return false;
  vec_each(job, &jobs) {
    const PackedCode *packed = &job->entry->repacked;
    if (!job->ok) return fail(ctx, "tool-failed", "there is no memory to compress a linked image");
    if (packed->packing && packed->size >= WORTH_CACHING)
      cache_put(&cache, job->key, packed->bytes);
  }
  return true;
}

// Whether the new image is packed more loosely than the one that it replaces: it is larger, and its
// ratio of packed to unpacked size is worse. An image that is larger only because it has more code
// is fine.
static bool is_looser(const Image *image, const FatbinEntry *entries) {
  const OldPacking *old = &image->options->old_packing;
  double packed = 0, unpacked = 0;
  for (size_t i = 0; i < image->arches.count; i++) {
    packed += (double)entries[i].repacked.bytes.size;
    unpacked += (double)entries[i].payload.size;
  }
  return packed > (double)old->packed &&
         packed * (double)old->unpacked > (double)old->packed * unpacked;
}

bool image_compress(Context *ctx, const Image *image, FatbinEntry *entries) {
  const char *mode = image->options->compress_mode;
  if (str_equal(mode, "none")) return true;
  double start = clock_ms();
  Effort effort = first_effort(image);
  Effort last = mode && !str_equal(mode, "default") ? effort
                : effort == EFFORT_SPEED            ? EFFORT_BEST_LZ4
                                                    : EFFORT_SIZE;
  bool ok = compress_all(ctx, image, effort, entries);
  while (ok && effort < last && is_looser(image, entries))
    ok = compress_all(ctx, image, ++effort, entries);
  trace_step(ctx, start, "compressed the image");
  return ok;
}
