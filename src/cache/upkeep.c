// Keeps a cache within its size limit, and reports on it or clears it. A sweep lists the folder and
// removes the least recently used entries.
//
// Nothing here locks other processes out, because removing an entry is safe at any time: a reader
// gets the whole entry or a miss, and processes that sweep at once remove the same files.
#include "cache/private.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define DEFAULT_LIMIT ((uint64_t)5 << 30)
enum { DRAFT_SECONDS = 60 * 60, SWEEP_SECONDS = 24 * 60 * 60 };

// Reads a decimal number, and returns the text after it. strtod is not used, since it would follow
// the locale of the program that has loaded libcuweld.
static const char *read_number(const char *text, double *number) {
  *number = 0;
  while (isdigit((unsigned char)*text)) *number = 10 * *number + (*text++ - '0');
  if (*text != '.') return text;
  for (double place = 1; isdigit((unsigned char)*++text);) *number += (*text - '0') * (place /= 10);
  return text;
}

static bool parse_size(const char *text, uint64_t *size) {
  static const char units[] = "KMGT";
  double number = 0;
  const char *rest = read_number(text, &number);
  if (!isdigit((unsigned char)*text)) return false;
  rest += *rest == ' ';
  const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
  if (unit) {
    number *= (double)((uint64_t)1024 << 10 * (unit - units));
    rest += tolower((unsigned char)rest[1]) == 'i' ? 2 : 1;
  }
  *size = number < (double)INT64_MAX ? (uint64_t)number : INT64_MAX;
  return !*rest || strcasecmp(rest, "B") == 0;
}

uint64_t cache_limit(Context *ctx, Severity severity) {
  const char *text = env_value("CUWELD_CACHE_SIZE");
  uint64_t size = DEFAULT_LIMIT;
  if (!text || parse_size(text, &size)) return size;
  report(ctx, severity, "usage", "CUWELD_CACHE_SIZE: `%s` is not a size such as 500M or 1.5G",
         text);
  return 0;
}

static bool remove_file(const char *path) { return unlink(path) == 0 || errno == ENOENT; }

static CacheReport total_of(const CacheFiles *files) {
  CacheReport total = {0};
  vec_each(file, files) {
    total.entries += !file->is_draft;
    total.size += file->is_draft ? 0 : file->size;
  }
  return total;
}

// Removes abandoned drafts, and the oldest entries if the cache is over `limit`. Returns the size
// that is left. It frees a tenth of the limit more than it must, so that the next sweep is some way
// off.
static uint64_t evict(const CacheFiles *files, uint64_t limit, time_t now) {
  uint64_t size = total_of(files).size, goal = limit && size > limit ? limit - limit / 10 : size;
  vec_each(file, files) {
    bool is_last_and_fits = size == file->size && size <= limit;
    if (file->is_draft) {
      if (file->used.tv_sec < now - DRAFT_SECONDS) remove_file(file->path);
    } else if (size > goal && !is_last_and_fits && remove_file(file->path)) {
      size -= file->size;
    }
  }
  return size;
}

static bool is_sweep_due(const Ledger *ledger, uint64_t limit, time_t now) {
  const Sweep *last = &ledger->sweep;
  return (limit && last->size + (ledger->written - last->written) > limit) ||
         llabs(now - (time_t)last->time) > SWEEP_SECONDS;
}

void cache_account(Context *ctx, const char *folder, Ledger change, uint64_t limit) {
  Arena *arena = ctx->arena;
  time_t now = time(NULL);
  CacheFiles files;
  // If the ledger cannot be written, only a listing tells the cache's size, so every new entry
  // causes a sweep.
  bool recorded = ledger_update(arena, folder, &change);
  if ((recorded && !is_sweep_due(&change, limit, now)) || !cache_files(arena, folder, &files))
    return;
  Ledger swept = {.sweep = {(uint64_t)now, evict(&files, limit, now), change.written}};
  if (recorded) ledger_update(arena, folder, &swept);
}

static bool list_or_report(Context *ctx, const char *folder, CacheFiles *files) {
  return cache_files(ctx->arena, folder, files) ||
         fail(ctx, "unreadable-input", "cannot read %s: %s", folder, strerror(errno));
}

bool cache_report(Context *ctx, const char *folder, CacheReport *report) {
  CacheFiles files;
  if (!list_or_report(ctx, folder, &files)) return false;
  Ledger ledger = ledger_read(ctx->arena, folder);
  *report = total_of(&files);
  report->hits = ledger.hits;
  report->misses = ledger.misses;
  return true;
}

static bool remove_or_report(Context *ctx, const char *path) {
  return remove_file(path) ||
         fail(ctx, "cannot-write", "cannot remove %s: %s", path, strerror(errno));
}

bool cache_clear(Context *ctx, const char *folder) {
  CacheFiles files;
  if (!list_or_report(ctx, folder, &files)) return false;
  vec_each(file, &files) {
    if (!remove_or_report(ctx, file->path)) return false;
    rmdir(path_folder(ctx->arena, file->path)); // If that was its last
  }
  const char *ledger = path_join(ctx->arena, folder, LEDGER_NAME);
  remove_file(path_join(ctx->arena, folder, CLAIMS_NAME));
  return !path_is_file(ledger) || remove_or_report(ctx, ledger);
}
