// `cuweld cache`: prints the cache's size and hit rate, as text or JSON, and clears it on request.
#include "cli/cli.h"

#include "text/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { CACHE_SCHEMA_VERSION = 1 };

typedef struct CacheOptions {
  bool json, clear;
} CacheOptions;

static const Option options[] = {
    {"--clear", NULL, OPTION_FLAG, offsetof(CacheOptions, clear), NULL,
     "remove every entry and reset the counts, before the report"},
    {"--json", NULL, OPTION_FLAG, offsetof(CacheOptions, json), NULL, "print the report as JSON"},
};

static const Syntax syntax = {
    "cuweld cache [--clear] [--json]",
    "Shows the size and hit rate of the cache in which cuweld keeps the results of device links.\n"
    "CUWELD_CACHE_DIR names its folder, and CUWELD_CACHE_SIZE its limit, such as 500M. Past that\n"
    "limit, the least recently used entries are removed.",
    options, countof(options), .takes_command = false};

static const char *binary_size_text(Arena *arena, uint64_t size) {
  static const char units[] = "KMGTPE";
  if (size < 1024) return str_format(arena, "%" PRIu64 " bytes", size);
  size_t unit = 0;
  while (size >> 10 * unit >= 1 << 20) unit++;
  return str_format(arena, "%.1f %ciB", (double)(size >> 10 * unit) / 1024, units[unit]);
}

static double hit_rate(const CacheReport *found) {
  return (double)found->hits / (double)(found->hits + found->misses);
}

static void print_text(Arena *arena, const char *folder, const CacheReport *found, uint64_t limit) {
  printf("folder    %s\nentries   %" PRIu64 "\nsize      %s\nlimit     %s\n",
         str_printable(arena, folder), found->entries, binary_size_text(arena, found->size),
         limit ? binary_size_text(arena, limit) : "none");
  printf("hits      %" PRIu64 "\nmisses    %" PRIu64 "\nhit rate  %s\n", found->hits, found->misses,
         found->hits || found->misses ? str_format(arena, "%.1f%%", 100 * hit_rate(found))
                                      : "none");
}

static void print_json(Arena *arena, const char *folder, const CacheReport *found, uint64_t limit) {
  json_t *document = json_pack(
      "{ss si so sI sI so sI sI so}", "schema", "cuweld-cache", "version", CACHE_SCHEMA_VERSION,
      "folder", json_name(folder), "entries", (json_int_t)found->entries, "size",
      (json_int_t)found->size, "limit", limit ? json_integer((json_int_t)limit) : json_null(),
      "hits", (json_int_t)found->hits, "misses", (json_int_t)found->misses, "hit_rate",
      found->hits || found->misses ? json_real(hit_rate(found)) : json_null());
  puts(json_text(arena, document, true));
}

int run_cache(Cli *cli, const Strings *words) {
  Context *ctx = cli->ctx;
  CacheOptions given = {0};
  Strings rest;
  if (!options_parse(cli, &syntax, &given, words, &rest)) return options_status(cli);
  if (rest.count) return usage_error(cli, &syntax, "unknown word `%s`", rest.items[0]);
  Cache cache = cache_open(ctx, true, NULL);
  if (!cache.folder)
    return usage_error(cli, &syntax,
                       "there is no cache, since neither CUWELD_CACHE_DIR nor HOME is set");
  uint64_t limit = cache_limit(ctx, SEVERITY_ERROR);
  if (error_count(ctx)) return EXIT_USAGE;
  CacheReport found;
  if ((given.clear && !cache_clear(ctx, cache.folder)) || !cache_report(ctx, cache.folder, &found))
    return EXIT_FAILURE;
  (given.json ? print_json : print_text)(ctx->arena, path_absolute(ctx->arena, cache.folder),
                                         &found, limit);
  return EXIT_SUCCESS;
}
