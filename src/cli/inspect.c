#include "cli/options.h"
#include "cli/output.h"
#include "cli/subcommands.h"
#include "report/inspection.h"
#include "report/json.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct InspectOptions {
  InspectRequest request;
  const char *sort;
  Strings minimums;
  bool diff, json;
} InspectOptions;

#define FIELD(name) offsetof(InspectOptions, name)

static const Option options[] = {
    {"--summary", NULL, OPTION_FLAG, FIELD(request.summary), NULL,
     "only architectures, kinds of code and sizes; unpacks nothing"},
    {"--symbols", NULL, OPTION_FLAG, FIELD(request.symbols), NULL,
     "the summary, and what is defined and needed"},
    {"--kernels", NULL, OPTION_FLAG, FIELD(request.kernels), NULL, "only the table of kernels"},
    {"--kernel", "NAME", OPTION_TEXT, FIELD(request.filter.name), NULL,
     "a kernel's parameter layout, by its plain or mangled name"},
    {"--gpu", "LIST", OPTION_ARCHES, FIELD(request.gpus), NULL,
     "fail unless every kernel runs on these GPUs, such as 90"},
    {"--diff", NULL, OPTION_FLAG, FIELD(diff), NULL, "how the kernels changed between two files"},
    {"--sort", "COLUMN", OPTION_TEXT, FIELD(sort), NULL,
     "name, arch, or largest first: registers, stack, shared, ..."},
    {"--filter", "PATTERN", OPTION_TEXT, FIELD(request.filter.pattern), NULL,
     "only kernels whose name holds this text or glob"},
    {"--min", "COLUMN=N", OPTION_LIST, FIELD(minimums), NULL,
     "only kernels with at least this much, such as stack=1"},
    {"--arch", "LIST", OPTION_ARCHES, FIELD(request.filter.arches), NULL,
     "only kernels built for these architectures"},
    {"--embedded", NULL, OPTION_FLAG, FIELD(request.embedded), NULL,
     "also search the files' data for fatbins"},
    {"--json", NULL, OPTION_FLAG, FIELD(json), NULL, "print JSON"},
};

static const Syntax syntax = {
    "cuweld inspect [options] FILE...",
    "Shows the device code in objects, archives, shared libraries, programs, fatbins, cubins\n"
    "and PTX. It needs no toolkit and no GPU.",
    options, .option_count = countof(options)};

static const char *column_names(Arena *arena) {
  Strings names = {0};
  for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
    vec_push(arena, &names, resource_name(resource));
  return strings_join(arena, &names, ", ");
}

static bool parse_minimum(Arena *arena, const char *text, KernelFilter *filter) {
  Strings parts = str_split(arena, text, "= ");
  Resource resource;
  if (parts.count != 2 || !resource_parse(parts.items[0], &resource)) return false;
  char *end = NULL;
  filter->at_least[resource] = strtoll(parts.items[1], &end, 10);
  return isdigit((unsigned char)parts.items[1][0]) && !*end;
}

// These return what is wrong with the command line, or NULL.
static const char *parse_columns(Arena *arena, InspectOptions *given) {
  InspectRequest *request = &given->request;
  vec_each(minimum, &given->minimums) {
    if (!parse_minimum(arena, *minimum, &request->filter))
      return str_format(arena, "--min takes COLUMN=NUMBER, not `%s`; the columns are %s", *minimum,
                        column_names(arena));
  }
  if (!given->sort || str_equal(given->sort, "name")) return NULL;
  request->sort_by_arch = str_equal(given->sort, "arch");
  request->sort_by_resource = resource_parse(given->sort, &request->sort);
  if (request->sort_by_arch || request->sort_by_resource) return NULL;
  return str_format(arena, "cannot sort by `%s`; the columns are name, arch, %s", given->sort,
                    column_names(arena));
}

static const char *choose_parts(InspectOptions *given, size_t files) {
  InspectRequest *request = &given->request;
  const KernelFilter *filter = &request->filter;
  if (!files) return "no file given";
  if (given->diff && files != 2) return "--diff takes two files";
  if (given->diff &&
      (request->gpus.count || request->summary || request->symbols || given->minimums.count))
    return "--diff does not go with --gpu, --summary, --symbols or --min";
  bool names = (filter->name || filter->pattern) && !request->gpus.count;
  if (given->diff || given->sort || given->minimums.count || filter->arches.count || names)
    request->kernels = true;
  if (!request->summary && !request->symbols && !request->kernels && !request->gpus.count)
    request->symbols = request->kernels = true;
  request->summary = request->summary || request->symbols;
  return NULL;
}

static void print_json(Context *ctx, const char *key, json_t *body) {
  if (context_interrupted(ctx))
    json_decref(body);
  else
    puts(json_text(ctx->arena, inspect_document_json(ctx, key, body), true));
}

static void print_diff(Context *ctx, const InspectOptions *given, const Strings *files) {
  const Inspection *before = inspect_file(ctx, files->items[0], &given->request);
  const Inspection *after = inspect_file(ctx, files->items[1], &given->request);
  // The kernels of a damaged file would pass for removed ones.
  bool whole = !error_count(ctx) && !context_interrupted(ctx);
  KernelDiff diff = kernel_table_diff(ctx->arena, &before->rows, &after->rows);
  Buffer text = {.arena = ctx->arena};
  if (given->json) {
    print_json(ctx, "diff",
               whole ? kernel_diff_json(ctx->arena, files->items[0], files->items[1], &diff)
                     : json_null());
  } else if (whole) {
    kernel_diff_text(&text, &diff);
    fputs(buffer_text(&text), stdout);
  }
}

static void print_text(Cli *cli, const Inspection *inspection, bool first) {
  Arena arena = {.on_exhausted = cli->ctx->arena->on_exhausted};
  Buffer text = {.arena = &arena};
  if (inspection->inventory.kind && !context_interrupted(cli->ctx)) {
    buffer_add_text(&text, first ? "" : "\n");
    inspection_text(&text, inspection);
    fputs(buffer_text(&text), stdout);
    fflush(stdout);
  }
  arena_free(&arena);
  output_diagnostics(cli);
}

static size_t kernels_found(const Inspection *inspection) {
  return inspection->rows.count +
         (inspection->checks.count ? inspection->checks.items[0].verdicts.count : 0);
}

static void print_files(Cli *cli, const InspectOptions *given, const Strings *files) {
  Context *ctx = cli->ctx;
  json_t *list = given->json ? json_array() : NULL;
  size_t kernels = 0;
  for (size_t i = 0; i < files->count && !context_interrupted(ctx); i++) {
    const Inspection *inspection = inspect_file(ctx, files->items[i], &given->request);
    kernels += kernels_found(inspection);
    if (list)
      json_array_append_new(list, inspection_json(ctx->arena, inspection));
    else
      print_text(cli, inspection, i == 0);
  }
  const char *name = given->request.filter.name;
  if (name && !kernels && !context_interrupted(ctx))
    report_fix(ctx, report(ctx, SEVERITY_ERROR, "no-such-kernel", "no kernel is named `%s`", name),
               "list the kernels with --kernels, or search them with --filter");
  if (list) print_json(ctx, "files", list);
}

int run_inspect(Cli *cli, const Strings *words) {
  InspectOptions given = {0};
  Strings files;
  if (!options_parse(cli, &syntax, &given, words, &files)) return options_status(cli);
  const char *mistake = parse_columns(cli->ctx->arena, &given);
  if (!mistake) mistake = choose_parts(&given, files.count);
  if (mistake) return usage_error(cli, &syntax, "%s", mistake);
  if (given.diff)
    print_diff(cli->ctx, &given, &files);
  else
    print_files(cli, &given, &files);
  return error_count(cli->ctx) ? EXIT_FAILURE : EXIT_SUCCESS;
}
