#include "shrink/shrink.h"
#include "base/file.h"
#include "base/path.h"
#include "cli/gpus.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/subcommands.h"
#include "report/json.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHRINK_SCHEMA_VERSION = 1 };

#define DEFAULT_FOLDER "shrunk/"

typedef struct Given {
  const char *output;
  Strings gpus;
  bool in_place, dry_run, json;
  ShrinkOptions shrink;
} Given;

static const Option options[] = {
    {"-o --output", "OUT", OPTION_TEXT, offsetof(Given, output), NULL,
     "the file to write, or a folder; by default the folder " DEFAULT_FOLDER},
    {"--in-place", NULL, OPTION_FLAG, offsetof(Given, in_place), NULL, "replace each FILE"},
    {"--gpu", "LIST", OPTION_LIST, offsetof(Given, gpus), NULL,
     "keep only what these GPUs need, such as 80,90, H100 or native"},
    {"--final", NULL, OPTION_FLAG, offsetof(Given, shrink.is_final), NULL,
     "also drop what only a later device link would need"},
    {"--zstd", NULL, OPTION_FLAG, offsetof(Given, shrink.allows_zstd), NULL,
     "use zstd for CUDA 12's code too, which then needs a driver of 12.4"},
    {"--dry-run", NULL, OPTION_FLAG, offsetof(Given, dry_run), NULL,
     "print the sizes, and write nothing"},
    {"--json", NULL, OPTION_FLAG, offsetof(Given, json), NULL, "print the report as JSON"},
};

static const Syntax syntax = {
    "cuweld shrink [options] FILE... [-o OUT]",
    "Makes finished programs, shared libraries, objects, archives and wheels smaller. It leaves\n"
    "out the device code that no GPU would read, and packs the rest. It needs no CUDA toolkit.",
    options, countof(options), .takes_command = false};

static bool names_folder(const char *output, const Strings *inputs) {
  return inputs->count > 1 || str_ends(output, "/") || path_is_folder(output);
}

// A link such as libx.so is followed, so that it stays a link.
static const char *output_of(Arena *arena, const Given *given, const Strings *inputs,
                             const char *input) {
  const char *real = path_real(arena, input);
  if (given->in_place) return real ? real : input;
  if (!names_folder(given->output, inputs)) return given->output;
  return str_format(arena, "%s%s%s", given->output, str_ends(given->output, "/") ? "" : "/",
                    path_base(input));
}

// Returns 0, or the exit status after reporting an error.
static int plan_outputs(Cli *cli, const Given *given, const Strings *inputs, Strings *outputs) {
  Arena *arena = cli->ctx->arena;
  vec_each(input, inputs) {
    const char *output = output_of(arena, given, inputs, *input);
    if (!given->in_place && strings_contain(outputs, output))
      return usage_error(cli, &syntax, "two inputs would both be written to %s", output);
    vec_each(other, inputs) {
      if (!given->in_place && path_same_file(*other, output))
        return usage_error(cli, &syntax, "%s is an input, and only --in-place writes over one",
                           output);
    }
    vec_push(arena, outputs, output);
  }
  if (given->in_place || !names_folder(given->output, inputs) ||
      folder_create(arena, given->output, 0777))
    return 0;
  report(cli->ctx, SEVERITY_ERROR, "cannot-write", "cannot make the folder %s: %s", given->output,
         strerror(errno));
  return EXIT_FAILURE;
}

static const char *size_text(Arena *arena, uint64_t size) {
  if (size < 1000) return str_format(arena, "%u bytes", (unsigned)size);
  return size < 1000000 ? str_format(arena, "%.1f kB", (double)size / 1e3)
                        : str_format(arena, "%.1f MB", (double)size / 1e6);
}

static void print_text(Arena *arena, const char *input, const char *output, const Shrunk *shrunk) {
  printf("%s: %s", str_printable(arena, input), size_text(arena, shrunk->file_before));
  if (shrunk->changed)
    printf(" -> %s (%.0f%%), device code %s -> %s", size_text(arena, shrunk->file_after),
           100 * (double)shrunk->file_after / (double)shrunk->file_before,
           size_text(arena, shrunk->code_before), size_text(arena, shrunk->code_after));
  else
    printf(", unchanged: %s", shrunk->code_before ? "nothing can be saved" : "no device code");
  printf("%s%s\n", output ? ", in " : "", output ? str_printable(arena, output) : "");
  fflush(stdout);
}

static json_t *file_json(const char *input, const char *output, const Shrunk *shrunk) {
  return json_pack("{so so sb sI sI sI sI}", "path", json_name(input), "output", json_name(output),
                   "changed", shrunk->changed, "size_before", (json_int_t)shrunk->file_before,
                   "size_after", (json_int_t)shrunk->file_after, "device_code_before",
                   (json_int_t)shrunk->code_before, "device_code_after",
                   (json_int_t)shrunk->code_after);
}

static void print_json(Context *ctx, const Given *given, json_t *files) {
  json_t *gpus = json_array();
  vec_each(gpu, &given->shrink.gpus)
    json_array_append_new(gpus, json_string(arch_name(ctx->arena, "sm_", *gpu)));
  puts(json_text(ctx->arena,
                 json_pack("{ss si sb so so so}", "schema", "cuweld-shrink", "version",
                           SHRINK_SCHEMA_VERSION, "dry_run", given->dry_run, "gpus", gpus, "files",
                           files, "diagnostics", json_diagnostics(&ctx->diagnostics)),
                 true));
}

static int shrink_all(Cli *cli, const Given *given, const Strings *inputs, const Strings *outputs) {
  Context *ctx = cli->ctx;
  json_t *files = json_array();
  int status = EXIT_SUCCESS;
  for (size_t i = 0; i < inputs->count && !context_interrupted(ctx); i++) {
    const char *input = inputs->items[i], *output = i < outputs->count ? outputs->items[i] : NULL;
    Shrunk shrunk;
    progress_phase("shrinking");
    bool ok = shrink_file(ctx, input, input, output, &given->shrink, &shrunk);
    output_diagnostics(cli);
    if (!ok)
      status = EXIT_FAILURE;
    else if (given->json)
      json_array_append_new(files, file_json(input, output, &shrunk));
    else
      print_text(ctx->arena, input, given->in_place ? NULL : output, &shrunk);
  }
  if (given->json)
    print_json(ctx, given, files);
  else
    json_decref(files);
  return status;
}

int run_shrink(Cli *cli, const Strings *words) {
  Given given = {0};
  Strings inputs, outputs = {0};
  if (!options_parse(cli, &syntax, &given, words, &inputs)) return options_status(cli);
  if (!inputs.count) return usage_error(cli, &syntax, "no file given");
  if (given.in_place && given.output)
    return usage_error(cli, &syntax, "give -o or --in-place, not both");
  if (given.output && !*given.output) return usage_error(cli, &syntax, "-o needs a name");
  if (cli->has_arch_option)
    return usage_error(cli, &syntax, "--arch is for links. Name the GPUs to keep with --gpu");
  if (!given.output) given.output = DEFAULT_FOLDER;
  given.shrink.no_cache = cli->link.no_cache;
  int status = gpus_resolve(cli, &given.gpus, &given.shrink.gpus);
  if (!status && !given.dry_run) status = plan_outputs(cli, &given, &inputs, &outputs);
  return status ? status : shrink_all(cli, &given, &inputs, &outputs);
}
