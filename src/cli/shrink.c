// `cuweld shrink`: reads the command line, decides where each result goes, and prints the report as
// text or JSON.
#include "cli/cli.h"

#include "text/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHRINK_SCHEMA_VERSION = 1 };

#define DEFAULT_FOLDER "shrunk/"

typedef struct ShrinkArguments {
  const char *output;
  Strings gpus;
  bool in_place, each, dry_run, json;
  ShrinkOptions shrink;
} ShrinkArguments;

static const Option options[] = {
    {"-o --output", "OUT", OPTION_TEXT, offsetof(ShrinkArguments, output), NULL,
     "the file to write, or a folder; by default the folder " DEFAULT_FOLDER},
    {"--in-place", NULL, OPTION_FLAG, offsetof(ShrinkArguments, in_place), NULL,
     "replace each FILE, or the files in a folder"},
    {"--gpu", "LIST", OPTION_LIST, offsetof(ShrinkArguments, gpus), NULL,
     "keep only what these GPUs need, such as 80,90+PTX, H100 or native"},
    {"--each", NULL, OPTION_FLAG, offsetof(ShrinkArguments, each), NULL,
     "write one result for each GPU of --gpu"},
    {"--keep-name", NULL, OPTION_FLAG, offsetof(ShrinkArguments, shrink.keeps_name), NULL,
     "do not add the GPUs to a wheel's version"},
    {"--zstd", NULL, OPTION_FLAG, offsetof(ShrinkArguments, shrink.allows_zstd), NULL,
     "use zstd for CUDA 12's code too, which then needs a driver of 12.4"},
    {"--dry-run", NULL, OPTION_FLAG, offsetof(ShrinkArguments, dry_run), NULL,
     "print the sizes, and write nothing"},
    {"--json", NULL, OPTION_FLAG, offsetof(ShrinkArguments, json), NULL,
     "print the report as JSON"},
};

static const Syntax syntax = {
    "cuweld shrink [options] FILE... [-o OUT]",
    "Makes finished programs, shared libraries, objects, archives, wheels and folders smaller. It\n"
    "leaves out the device code that no GPU would read, and packs the rest. It needs no toolkit.\n"
    "With --final it also drops what only a later device link would need.",
    options, countof(options), .takes_command = false};

typedef VEC(ShrinkRequest) ShrinkRequests;

// Returns whether -o stands for a folder, and not for the one file to write.
static bool names_folder(const ShrinkArguments *given, const Strings *inputs) {
  return inputs->count > 1 || given->each || str_ends(given->output, "/") ||
         path_is_folder(given->output);
}

// Decides where one result goes. Under --in-place, a symbolic link such as libx.so is followed, so
// that it stays a link. Under --each, a wheel will get a name for its GPU, and any other file goes
// into a folder for its GPU.
static void set_output(Arena *arena, const ShrinkArguments *given, const Strings *inputs,
                       const char *input, ShrinkRequest *request) {
  const char *real = path_real(arena, input), *base = path_base(input);
  if (given->in_place) {
    struct stat status;
    request->output = real ? real : input;
    request->is_in_place = true;
    request->may_rename = lstat(input, &status) == 0 && !S_ISLNK(status.st_mode);
    return;
  }
  request->may_rename = names_folder(given, inputs);
  if (given->each && (given->shrink.keeps_name || !is_wheel_name(arena, base)))
    base = path_join(arena, arch_name(arena, "sm_", request->options.gpus.items[0]), base);
  request->output = request->may_rename ? str_format(arena, "%s%s%s", given->output,
                                                     str_ends(given->output, "/") ? "" : "/", base)
                                        : given->output;
}

// Returns the results that are wanted of one input: one, or under --each one for each GPU.
static ShrinkRequests requests_for(Arena *arena, const ShrinkArguments *given,
                                   const Strings *inputs, const char *input) {
  ShrinkRequests requests = {0};
  if (!given->each) vec_push(arena, &requests, (ShrinkRequest){.options = given->shrink});
  vec_each(gpu, &given->shrink.gpus) {
    ShrinkRequest request = {.options = given->shrink};
    request.options.gpus = request.options.with_ptx = (Arches){0};
    arches_add(arena, &request.options.gpus, *gpu);
    if (arches_contain(&given->shrink.with_ptx, *gpu))
      request.options.with_ptx = request.options.gpus;
    if (given->each) vec_push(arena, &requests, request);
  }
  vec_each(request, &requests) {
    if (!given->dry_run) set_output(arena, given, inputs, input, request);
  }
  return requests;
}

// Checks that no output would overwrite an input or another output, and makes the outputs' folders.
// Returns 0, or the exit status after reporting an error.
static int prepare_outputs(Cli *cli, const ShrinkArguments *given, const Strings *inputs) {
  Arena *arena = cli->ctx->arena;
  Strings outputs = {0};
  vec_each(input, inputs) {
    if (path_is_folder(*input))
      return usage_error(
          cli, &syntax,
          "%s is a folder, which is shrunk only with --in-place. To keep it, shrink a copy",
          *input);
    ShrinkRequests requests = requests_for(arena, given, inputs, *input);
    if (strings_contain(&outputs, requests.items[0].output))
      return usage_error(cli, &syntax, "two inputs would both be written to %s",
                         requests.items[0].output);
    vec_each(request, &requests) vec_push(arena, &outputs, request->output);
  }
  // A wheel that is to get a new name may be written beside its input. If it turns out to keep its
  // name, shrink_requests refuses it.
  vec_each(output, &outputs)
    vec_each(input, inputs) {
      bool is_renamed = given->shrink.gpus.count && !given->shrink.keeps_name &&
                        names_folder(given, inputs) && is_wheel_name(arena, path_base(*output));
      if (!is_renamed && path_same_file(*input, *output))
        return usage_error(cli, &syntax, "%s is an input, and only --in-place writes over one",
                           *output);
    }
  vec_each(output, &outputs) {
    const char *folder = path_folder(arena, *output);
    if (!names_folder(given, inputs) || folder_create(arena, folder, 0777)) continue;
    report(cli->ctx, SEVERITY_ERROR, "cannot-write", "cannot make the folder %s: %s", folder,
           strerror(errno));
    return EXIT_FAILURE;
  }
  return 0;
}

static const char *why_unchanged(const ShrinkResult *shrunk) {
  if (shrunk->code_before) return "nothing can be saved";
  return shrunk->left.count ? "nothing in it can be shrunk" : "no device code";
}

static void print_text(Arena *arena, const char *title, const char *output,
                       const ShrinkResult *shrunk) {
  printf("%s: %s", str_printable(arena, title), size_text(arena, shrunk->file_before));
  if (shrunk->changed)
    printf(" -> %s (%.0f%%), device code %s -> %s", size_text(arena, shrunk->file_after),
           100 * (double)shrunk->file_after / (double)shrunk->file_before,
           size_text(arena, shrunk->code_before), size_text(arena, shrunk->code_after));
  else
    printf(", unchanged: %s", why_unchanged(shrunk));
  printf("%s%s\n", output ? ", in " : "", output ? str_printable(arena, output) : "");
  fflush(stdout);
}

static json_t *gpus_json(Arena *arena, const Arches *gpus) {
  json_t *list = json_array();
  vec_each(gpu, gpus) json_array_append_new(list, json_string(arch_name(arena, "sm_", *gpu)));
  return list;
}

static json_t *file_json(Arena *arena, const char *input, const ShrinkOptions *asked,
                         const ShrinkResult *shrunk) {
  return json_pack("{so so so sb sI sI sI sI so so}", "path", json_name(input), "output",
                   json_name(shrunk->output), "gpus", gpus_json(arena, &asked->gpus), "changed",
                   shrunk->changed, "size_before", (json_int_t)shrunk->file_before, "size_after",
                   (json_int_t)shrunk->file_after, "device_code_before",
                   (json_int_t)shrunk->code_before, "device_code_after",
                   (json_int_t)shrunk->code_after, "kernels_without_code",
                   json_names(&shrunk->lost_kernels), "left", json_names(&shrunk->left));
}

// Shrinks one file. The report is added to the JSON array `list`, or printed if that is NULL.
static bool run_for_file(Cli *cli, const ShrinkArguments *given, const Strings *inputs,
                         const char *input, json_t *list) {
  Arena *arena = cli->ctx->arena;
  ShrinkRequests requests = requests_for(arena, given, inputs, input);
  bool ok = shrink_requests(cli->ctx, input, input, requests.items, requests.count);
  output_diagnostics(cli);
  vec_each(request, &requests) {
    if (!request->ok) continue;
    const char *output = request->shrunk.output, *title = input;
    if (given->in_place && str_equal(output, request->output)) output = NULL;
    if (given->each)
      title = str_format(arena, "%s for %s", input, arches_text(arena, &request->options.gpus));
    if (list)
      json_array_append_new(list, file_json(arena, input, &request->options, &request->shrunk));
    else
      print_text(arena, title, output, &request->shrunk);
  }
  return ok;
}

// Shrinks one folder, and reports as run_for_file does.
static bool run_for_folder(Cli *cli, const ShrinkArguments *given, const char *input,
                           json_t *list) {
  Arena *arena = cli->ctx->arena;
  ShrunkFolder shrunk;
  bool ok = shrink_folder(cli->ctx, input, &given->shrink, given->dry_run, &shrunk);
  output_diagnostics(cli);
  if (!ok && !shrunk.all.changed) return false;
  if (!list) {
    vec_each(file, &shrunk.files) {
      const char *output = file->shrunk.output;
      if (file->shrunk.changed)
        print_text(arena, file->path, str_equal(output, file->path) ? NULL : output, &file->shrunk);
    }
    print_text(arena, input, NULL, &shrunk.all);
    return ok;
  }
  shrunk.all.output = given->dry_run ? NULL : input;
  shrunk.all.lost_kernels.count = 0; // Each file lists its own
  json_t *object = file_json(arena, input, &given->shrink, &shrunk.all), *files = json_array();
  vec_each(file, &shrunk.files)
    json_array_append_new(files, file_json(arena, file->path, &given->shrink, &file->shrunk));
  json_object_set_new(object, "files", files);
  json_array_append_new(list, object);
  return ok;
}

static int shrink_all(Cli *cli, const ShrinkArguments *given, const Strings *inputs) {
  Context *ctx = cli->ctx;
  json_t *list = given->json ? json_array() : NULL;
  bool ok = true;
  vec_each(input, inputs) {
    if (context_interrupted(ctx)) break;
    progress_phase("shrinking");
    ok &= path_is_folder(*input) ? run_for_folder(cli, given, *input, list)
                                 : run_for_file(cli, given, inputs, *input, list);
  }
  if (list)
    puts(json_text(ctx->arena,
                   json_pack("{ss si sb so so so}", "schema", "cuweld-shrink", "version",
                             SHRINK_SCHEMA_VERSION, "dry_run", given->dry_run, "gpus",
                             gpus_json(ctx->arena, &given->shrink.gpus), "files", list,
                             "diagnostics", json_diagnostics(&ctx->diagnostics)),
                   true));
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

// Returns what is wrong with the command line, or NULL.
static const char *find_mistake(const Cli *cli, const ShrinkArguments *given,
                                const Strings *inputs) {
  if (!inputs->count) return "no file given";
  if (given->in_place && given->output) return "give -o or --in-place, not both";
  if (given->output && !*given->output) return "-o needs a name";
  if (cli->has_arch_option) return "--arch is for links. Name the GPUs to keep with --gpu";
  if (given->each && !given->gpus.count) return "--each needs --gpu";
  if (given->each && given->in_place)
    return "--each writes several files, so it cannot be --in-place";
  vec_each(input, inputs) {
    if (given->each && path_is_folder(*input)) return "--each takes files, and no folder";
  }
  return NULL;
}

int run_shrink(Cli *cli, const Strings *words) {
  ShrinkArguments given = {0};
  Strings inputs;
  GpuList list = {0};
  if (!options_parse(cli, &syntax, &given, words, &inputs)) return options_status(cli);
  const char *mistake = find_mistake(cli, &given, &inputs);
  if (mistake) return usage_error(cli, &syntax, "%s", mistake);
  if (!given.output) given.output = DEFAULT_FOLDER;
  int status = gpus_resolve(cli, &given.gpus, &list);
  given.shrink.gpus = list.gpus;
  given.shrink.with_ptx = list.with_ptx;
  given.shrink.is_final = cli->link.is_final;
  given.shrink.no_cache = cli->link.no_cache;
  if (!status && !given.dry_run && !given.in_place) status = prepare_outputs(cli, &given, &inputs);
  return status ? status : shrink_all(cli, &given, &inputs);
}
