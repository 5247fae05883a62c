// `cuweld doctor`: runs a table of checks, and prints one line for each. A check returns what it
// found, or NULL. Something missing is an error if every link needs it, and a note if only some
// jobs do. The trial links are in doctor_trials.c.
#include "cli/cli.h"

#include "driver/driver.h"
#include "text/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { SCHEMA_VERSION = 1 };

static const Option options[] = {
    {"--json", NULL, OPTION_FLAG, 0, NULL, "print the report as JSON"}};

static const Syntax syntax = {
    "cuweld doctor [options] [COMPILER]",
    "Shows the toolkit, host linker, GPU and cache that cuweld finds, and says what is missing.\n"
    "Links a tiny program with COMPILER, by default g++, and runs it if there is a GPU.\n"
    "The exit status is 0 if that worked, and 1 if not. It also tries -O and an FFT,\n"
    "but only warns if either of those fails.",
    options, .option_count = countof(options)};

static const char *check_install(Doctor *doctor) {
  Context *ctx = doctor->cli->ctx;
  if (!linker_folder(ctx)) return NULL;
  return str_format(ctx->arena, "%s, version " CUWELD_VERSION,
                    path_real(ctx->arena, "/proc/self/exe"));
}

static const char *check_toolkit(Doctor *doctor) {
  Context *ctx = doctor->cli->ctx;
  const Toolkit *toolkit = toolkit_find(ctx, doctor->cli->link.cuda_home, "nvlink");
  if (!toolkit) return NULL;
  toolkit_require_tool(ctx, toolkit, "nvcc");
  toolkit_require_tool(ctx, toolkit, "ptxas");
  const char *version =
      toolkit->version ? toolkit_version_text(ctx->arena, toolkit->version) : "with no headers";
  return str_format(ctx->arena, "CUDA %s in %s, from %s", version, toolkit->root, toolkit->origin);
}

// Returns the first line that a program prints when it is given one option, or NULL if it fails.
static const char *ask(Context *ctx, const char *program, const char *option) {
  Command command = {0};
  strings_add(ctx->arena, &command.argv, program, option);
  if (!commands_run(ctx, &command, 1) || !command_succeeded(&command)) return NULL;
  Strings lines = str_split(ctx->arena, command.output, "\n");
  return lines.count ? lines.items[0] : NULL;
}

static const char *with_version(Context *ctx, const char *path) {
  const char *version = ask(ctx, path, "--version");
  return version ? str_format(ctx->arena, "%s: %s", path, version) : path;
}

static const char *check_compiler(Doctor *doctor) {
  Context *ctx = doctor->cli->ctx;
  const char *path = path_find_program(ctx->arena, doctor->compiler);
  if (!path) report_missing_program(ctx, doctor->compiler);
  return path ? with_version(ctx, path) : NULL;
}

static const char *check_linker(Doctor *doctor) {
  Context *ctx = doctor->cli->ctx;
  const char *compiler = path_find_program(ctx->arena, doctor->compiler);
  const char *name = compiler ? ask(ctx, compiler, "-print-prog-name=ld") : NULL;
  const char *path = name ? path_find_program(ctx->arena, name) : NULL;
  if (!path) path = path_find_program(ctx->arena, "ld");
  if (path) return with_version(ctx, path);
  report_fix(ctx, report(ctx, SEVERITY_ERROR, "missing-tool", "found no host linker"),
             "to get it: apt install binutils");
  return NULL;
}

// Turns the diagnostics from index `first` on into notes, each with `consequence` as its only
// detail.
static void demote_to_notes(Context *ctx, size_t first, const char *consequence) {
  for (size_t i = first; i < ctx->diagnostics.count; i++) {
    Diagnostic *note = ctx->diagnostics.items[i];
    note->severity = SEVERITY_NOTE;
    note->details = (Strings){0};
    report_detail(ctx, note, "%s", consequence);
  }
}

static const char *check_gpu(Doctor *doctor) {
  Context *ctx = doctor->cli->ctx;
  size_t first = ctx->diagnostics.count;
  unsigned number = 0;
  Gpu *gpu = gpu_open(ctx);
  doctor->has_gpu = gpu && gpu_architecture(gpu, &number);
  demote_to_notes(ctx, first,
                  "linking needs none; give --arch for the GPU that is to run the program");
  return doctor->has_gpu ? str_format(ctx->arena, "sm_%u", number) : NULL;
}

// Tells whether the folder can be written to or, if it does not exist, can be made.
static bool can_write_under(Arena *arena, const char *folder) {
  while (access(folder, F_OK) != 0 && !str_equal(folder, "/")) folder = path_folder(arena, folder);
  return path_is_folder(folder) && access(folder, W_OK | X_OK) == 0;
}

static const char *check_cache(Doctor *doctor) {
  Context *ctx = doctor->cli->ctx;
  if (doctor->cli->link.no_cache) return "off";
  const char *folder = cache_open(ctx, true, NULL).folder;
  if (folder) folder = path_absolute(ctx->arena, folder);
  if (folder && can_write_under(ctx->arena, folder)) return folder;
  report_fix(ctx,
             report(ctx, SEVERITY_WARNING, "cannot-write",
                    "cannot write to the cache in %s, so every link is done anew",
                    folder ? folder : "a home folder"),
             "set CUWELD_CACHE_DIR to a folder that you can write to");
  return NULL;
}

// Looks for one of NVIDIA's libraries. `use` says what needs it, for the note if it is missing.
static const char *check_library(Doctor *doctor, NvLibrary library, const char *use) {
  Context *ctx = doctor->cli->ctx;
  size_t first = ctx->diagnostics.count;
  NvLibraries libraries;
  bool found = libraries_find(ctx, doctor->cli->link.cuda_home, 1U << library, &libraries);
  demote_to_notes(ctx, first, use);
  return found ? libraries.paths[library] : NULL;
}

static const char *check_nvrtc(Doctor *doctor) {
  return check_library(doctor, LIBRARY_NVRTC, "only libcuweld needs it");
}

static const char *check_nvjitlink(Doctor *doctor) {
  return check_library(doctor, LIBRARY_NVJITLINK, "only libcuweld needs it");
}

static const char *check_cufft(Doctor *doctor) {
  const char *path =
      check_library(doctor, LIBRARY_CUFFT,
                    "only FFTs as device functions need it, and libmathdx can take its place");
  doctor->has_ffts |= path != NULL;
  return path;
}

static const char *check_mathdx(Doctor *doctor) {
  Context *ctx = doctor->cli->ctx;
  size_t first = ctx->diagnostics.count;
  NvLibraries libraries;
  bool found = libraries_find_mathdx(ctx, doctor->cli->link.cuda_home, NULL, &libraries);
  demote_to_notes(ctx, first, "only the FFTs that cuFFT lacks need it");
  doctor->has_ffts |= found;
  return found ? libraries.paths[LIBRARY_MATHDX] : NULL;
}

static const char *check_cupti(Doctor *doctor) {
  Context *ctx = doctor->cli->ctx;
  const char *path = cupti_find(ctx, doctor->cli->link.cuda_home, &(Strings){0});
  if (path) return path;
  Diagnostic *note = report(ctx, SEVERITY_NOTE, "no-cupti", "found no CUPTI");
  report_detail(ctx, note, "only `cuweld tune` needs it");
  report_fix(ctx, note, CUPTI_FIX);
  return NULL;
}

// Runs the trial of a feature that links can do without, and makes its errors warnings.
static const char *try_feature(Doctor *doctor, const char *(*trial)(Doctor *doctor)) {
  Diagnostics *diagnostics = &doctor->cli->ctx->diagnostics;
  size_t first = diagnostics->count;
  const char *found = trial(doctor);
  for (size_t i = first; i < diagnostics->count; i++)
    diagnostics->items[i]->severity = SEVERITY_WARNING;
  return found;
}

static const char *check_optimize(Doctor *doctor) { return try_feature(doctor, doctor_optimize); }

static const char *check_fft(Doctor *doctor) { return try_feature(doctor, doctor_fft); }

// The checks, in the order in which they run, since later ones rely on what earlier ones found.
// `key` is for JSON, and `otherwise` is printed if a check finds nothing.
static const struct {
  const char *key, *title;
  const char *(*find)(Doctor *doctor);
  const char *otherwise;
} checks[] = {
    {"cuweld", "cuweld", check_install, "broken"},
    {"toolkit", "toolkit", check_toolkit, "none"},
    {"compiler", "compiler", check_compiler, "none"},
    {"linker", "host linker", check_linker, "none"},
    {"gpu", "GPU", check_gpu, "none"},
    {"cache", "cache", check_cache, "not writable"},
    {"nvrtc", "NVRTC", check_nvrtc, "none"},
    {"nvjitlink", "nvJitLink", check_nvjitlink, "none"},
    {"cufft", "cuFFT", check_cufft, "none with the Device API"},
    {"cupti", "CUPTI", check_cupti, "none"},
    {"mathdx", "libmathdx", check_mathdx, "none"},
    {"link", "trial link", doctor_link, "no"},
    {"run", "trial run", doctor_run, "no"},
    {"optimize", "trial -O", check_optimize, "no"},
    {"fft", "trial FFT", check_fft, "no"},
};

static void print_json(Context *ctx, const char *const *found) {
  json_t *findings = json_object();
  for (size_t i = 0; i < countof(checks); i++)
    json_object_set_new(findings, checks[i].key, json_name(found[i]));
  json_t *root = json_pack("{ss si sb so so}", "schema", "cuweld-doctor", "version", SCHEMA_VERSION,
                           "ok", !error_count(ctx), "found", findings, "diagnostics",
                           json_diagnostics(&ctx->diagnostics));
  puts(json_text(ctx->arena, root, true));
}

int run_doctor(Cli *cli, const Strings *words) {
  Context *ctx = cli->ctx;
  bool json = false;
  Strings operands;
  if (!options_parse(cli, &syntax, &json, words, &operands)) return options_status(cli);
  if (operands.count > 1) return usage_error(cli, &syntax, "name one compiler at most");
  Doctor doctor = {cli, .compiler = operands.count ? operands.items[0] : "g++"};
  const char *found[countof(checks)];
  for (size_t i = 0; i < countof(checks); i++) {
    found[i] = checks[i].find(&doctor);
    if (context_interrupted(ctx)) return EXIT_FAILURE;
    if (json) continue;
    printf("%-12s %s\n", checks[i].title,
           found[i] ? str_printable(ctx->arena, found[i]) : checks[i].otherwise);
    fflush(stdout);
  }
  if (json) print_json(ctx, found);
  return error_count(ctx) ? EXIT_FAILURE : EXIT_SUCCESS;
}
