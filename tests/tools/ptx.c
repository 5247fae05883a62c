// ptx print FILE: prints what was parsed.
// ptx optimize FILE...: merges and optimises the files, and says what it did on standard error.
// ptx pass 'NAME...' FILE...: the same, with only those passes of improve.c, on every function.
// The last two verify each pass's result, unless PTX_UNVERIFIED is set. PTX_CONSTANTS names the
// variables that were declared const, and PTX_OUTSIDE the symbols that another module uses or
// defines. The same program is built as ptx-switchable, in which PTX_WITHOUT names safety rules to
// switch off.
#include "optimize/optimize.h"

#include <stdio.h>
#include <stdlib.h>

static _Noreturn void die(const char *subject, const char *problem) {
  fprintf(stderr, "%s: %s\n", subject, problem);
  exit(EXIT_FAILURE);
}

static PtxUnit *read_unit(Context *ctx, Ptx *ptx, const char *path) {
  Span text;
  if (!file_map(ctx, path, &text)) die(path, "cannot be read");
  PtxUnit *unit = ptx_parse(ptx, text);
  if (!unit) die(path, ptx->problem);
  return unit;
}

static Map names_in(Arena *arena, const char *variable) {
  Map names = {0};
  Strings words = str_split(arena, getenv(variable), " ");
  vec_each(word, &words) map_add(arena, &names, *word);
  return names;
}

// Returns true if the unit only loads from the variable. This does the job of a link's summary in a
// simple way: it does not follow an address into a call.
static bool is_loaded_in_place(Arena *arena, const PtxUnit *unit, const PtxSymbol *variable) {
  vec_each(item, &unit->items) {
    PtxPassings passings = {0};
    if (item->function &&
        (!only_loads_through(arena, item->function, variable, &passings) || passings.count))
      return false;
    for (size_t i = 0; item->variable && i < item->variable->value.count; i++)
      if (item->variable->value.items[i].symbol == variable) return false;
  }
  return true;
}

static void add_unchanged_statics(Arena *arena, const PtxUnit *unit, Map *constants) {
  vec_each(item, &unit->items) {
    const PtxSymbol *symbol = item->variable ? item->variable->symbol : NULL;
    if (symbol && item->linkage == PTX_PRIVATE && str_starts(symbol->name, "_ZZ") &&
        is_loaded_in_place(arena, unit, symbol))
      map_add(arena, constants, symbol->name);
  }
}

static PtxUnit optimize(Context *ctx, Ptx *ptx, char **paths) {
  PtxUnits units = {0};
  for (; *paths; paths++) {
    vec_push(ctx->arena, &units, read_unit(ctx, ptx, *paths));
    const char *obstacle = ptx_unit_obstacle(ctx->arena, *vec_last(&units));
    if (obstacle) die(*paths, obstacle);
  }
  Surroundings surroundings = {.constants = names_in(ctx->arena, "PTX_CONSTANTS"),
                               .mentioned = names_in(ctx->arena, "PTX_OUTSIDE")};
  vec_each(unit, &units) add_unchanged_statics(ctx->arena, *unit, &surroundings.constants);
  surroundings.defined = surroundings.mentioned;
  Optimized result;
  if (!ptx_optimize(ptx, &units, &surroundings, &result)) die("optimising", ptx->problem);
  fprintf(stderr, "inlined %zu promoted %zu unrolled %zu folded %zu narrowed %zu\n", result.inlined,
          result.promoted, result.unrolled, result.folded, result.narrowed);
  vec_each(function, &result.left_alone) fprintf(stderr, "left alone: %s\n", *function);
  return result.unit;
}

int main(int argc, char **argv) {
  if (argc < 3) die("usage", "ptx print|optimize|pass NAMES FILE...");
  Context *ctx = context_create();
  Ptx ptx = {.arena = ctx->arena, .verifies = !getenv("PTX_UNVERIFIED")};
  char **paths = argv + 2;
  if (str_equal(argv[1], "pass")) ptx.only_passes = *paths++;
  PtxUnit unit =
      str_equal(argv[1], "print") ? *read_unit(ctx, &ptx, *paths) : optimize(ctx, &ptx, paths);
  Buffer out = {.arena = ctx->arena};
  ptx_print(&out, &unit);
  fwrite(out.data, 1, out.size, stdout);
  context_free(ctx);
  return EXIT_SUCCESS;
}
