// `cuweld inspect`: turns the command line into a request, and prints each file's report as text or
// JSON.
#include "cli/cli.h"

#include "inspect/inspect.h"
#include "text/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

typedef struct InspectOptions {
  InspectRequest request;
  const char *sort;
  Strings minimums, gpus;
  bool diff, json, all;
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
    {"--gpu", "LIST", OPTION_LIST, FIELD(gpus), NULL,
     "fail unless it runs on these GPUs, such as 90, H100 or native"},
    {"--optional", "PATTERN", OPTION_LIST, FIELD(request.optional), NULL,
     "with --gpu: kernels or files that are meant for some GPUs only"},
    {"--size", NULL, OPTION_FLAG, FIELD(request.size), NULL,
     "where the bytes are, and what `cuweld shrink` would save"},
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
    {"--all", NULL, OPTION_FLAG, FIELD(all), NULL,
     "print every row and whole names, even on a terminal"},
    {"--json", NULL, OPTION_FLAG, FIELD(json), NULL, "print JSON"},
};

static const Syntax syntax = {
    "cuweld inspect [options] FILE...",
    "Shows the device code in objects, archives, shared libraries, programs, fatbins, cubins,\n"
    "PTX, wheels and folders. It needs no toolkit and no GPU.",
    options, .option_count = countof(options)};

static const char *column_names(Arena *arena) {
  Strings names = {0};
  for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
    vec_push(arena, &names, resource_name(resource));
  return strings_join(arena, &names, ", ");
}

static bool parse_minimum(Arena *arena, const char *text, KernelFilter *filter) {
  Strings fields = str_split(arena, text, "= ");
  Resource resource;
  if (fields.count != 2 || !resource_parse(fields.items[0], &resource)) return false;
  char *end = NULL;
  filter->at_least[resource] = strtoll(fields.items[1], &end, 10);
  return isdigit((unsigned char)fields.items[1][0]) && !*end;
}

// Parses --min and --sort. Returns what is wrong with them, or NULL.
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

// Decides which sections the report has, from the options that were given. Returns what is wrong
// with the command line, or NULL.
static const char *choose_sections(InspectOptions *given, size_t files) {
  InspectRequest *request = &given->request;
  const KernelFilter *filter = &request->filter;
  if (!files) return "no file given";
  if (given->diff && files != 2) return "--diff takes two files";
  if (given->diff && (request->gpus.count || request->summary || request->symbols ||
                      request->size || given->minimums.count))
    return "--diff does not go with --gpu, --summary, --symbols, --size or --min";
  if (request->optional.count && !request->gpus.count) return "--optional needs --gpu";
  bool answers = request->gpus.count || request->size;
  bool names = (filter->name || filter->pattern) && !answers;
  if (given->diff || given->sort || given->minimums.count || filter->arches.count || names)
    request->kernels = true;
  request->overview = request->screen.height && !request->symbols && !request->kernels && !answers;
  if (!request->summary && !request->symbols && !request->kernels && !answers) {
    request->symbols = request->kernels = true;
    request->embedded |= request->overview;
  }
  request->summary = request->summary || request->symbols;
  return NULL;
}

// Returns the terminal's width or height. A terminal that was never told its size, as under
// `script` or in a container, reports 0. The environment variable is then used, or else the usual
// size.
static size_t extent(unsigned reported, const char *variable, size_t usual, size_t least) {
  const char *text = env_value(variable);
  size_t size = reported || !text ? reported : strtoul(text, NULL, 10);
  if (!size) return usual;
  return size > least ? size : least;
}

static Screen screen_of_output(void) {
  enum { USUAL_WIDTH = 80, USUAL_HEIGHT = 24, LEAST_WIDTH = 40, LEAST_HEIGHT = 10 };
  struct winsize size;
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return (Screen){0};
  return (Screen){extent(size.ws_col, "COLUMNS", USUAL_WIDTH, LEAST_WIDTH),
                  extent(size.ws_row, "LINES", USUAL_HEIGHT, LEAST_HEIGHT)};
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
  // A damaged file gets no comparison, since its unread kernels would pass for removed ones.
  bool whole = !error_count(ctx) && !context_interrupted(ctx);
  KernelDiff diff = kernel_table_diff(ctx->arena, &before->rows, &after->rows);
  Buffer text = {.arena = ctx->arena};
  if (given->json) {
    print_json(ctx, "diff",
               whole ? kernel_diff_json(ctx->arena, files->items[0], files->items[1], &diff)
                     : json_null());
  } else if (whole) {
    kernel_diff_text(&text, given->request.screen, &diff);
    fputs(buffer_text(&text), stdout);
  }
}

static void print_text(Cli *cli, const Inspection *inspection, const char *lead,
                       void (*write_text)(Buffer *out, const Inspection *inspection)) {
  Arena arena = {.on_exhausted = cli->ctx->arena->on_exhausted};
  Buffer text = {.arena = &arena};
  progress_phase(NULL);
  if (inspection->inventory.kind && !context_interrupted(cli->ctx)) {
    write_text(&text, inspection);
    printf("%s%s", lead, buffer_text(&text));
    fflush(stdout);
  }
  arena_free(&arena);
}

static size_t kernels_found(const Inspection *inspection) {
  size_t count = inspection->rows.count;
  for (GpuOutcome outcome = 0; inspection->checks.count && outcome < OUTCOME_COUNT; outcome++)
    count += inspection->checks.items[0].counts[outcome];
  return count;
}

// Returns whether the report ends with what `shrink` would save. Only --size asks for that, and
// `shrink` takes only host files and packages.
static bool wants_dry_run(const Inspection *inspection) {
  const Inventory *inventory = &inspection->inventory;
  return inspection->request->size && !inspection->request->summary &&
         inventory->containers.count &&
         (inspection->package || inventory->containers.items[0].host);
}

// Inspects one file. The report is added to the JSON array `list`, or printed if that is NULL. The
// dry run of `shrink` is slow, so the rest is printed before it. Returns the number of kernels
// found.
static size_t report_file(Cli *cli, const InspectOptions *given, const char *path, json_t *list,
                          const char *lead) {
  Context *ctx = cli->ctx;
  Inspection *inspection = inspect_file(ctx, path, &given->request);
  if (!inspection->package) foresee_loading(ctx, path);
  if (!list) print_text(cli, inspection, lead, inspection_text);
  if (wants_dry_run(inspection)) {
    progress_phase("trying `shrink`");
    inspection_foresee_shrinking(ctx, inspection, cli->link.no_cache);
    if (!list) print_text(cli, inspection, "", saving_text);
  }
  progress_phase(NULL);
  if (list)
    json_array_append_new(list, inspection_json(ctx->arena, inspection));
  else
    output_diagnostics(cli);
  return kernels_found(inspection);
}

static void print_files(Cli *cli, const InspectOptions *given, const Strings *files) {
  Context *ctx = cli->ctx;
  json_t *list = given->json ? json_array() : NULL;
  size_t kernels = 0;
  for (size_t i = 0; i < files->count && !context_interrupted(ctx); i++)
    kernels += report_file(cli, given, files->items[i], list, i ? "\n" : "");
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
  GpuList list = {0};
  int status = gpus_resolve(cli, &given.gpus, &list);
  if (status) return status;
  given.request.gpus = list.gpus;
  given.request.with_ptx = list.with_ptx;
  if (!given.all && !given.json) given.request.screen = screen_of_output();
  const char *mistake = parse_columns(cli->ctx->arena, &given);
  if (!mistake) mistake = choose_sections(&given, files.count);
  if (mistake) return usage_error(cli, &syntax, "%s", mistake);
  if (given.diff)
    print_diff(cli->ctx, &given, &files);
  else
    print_files(cli, &given, &files);
  return error_count(cli->ctx) ? EXIT_FAILURE : EXIT_SUCCESS;
}
