// `cuweld tune`: reads its options, checks that the machine can tune, and shows the progress.
// src/tune does the work, and tune_report.c prints the result.
#include "runtime/tune/tune.h"
#include "cli/cli.h"

#include "driver/driver.h"

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_FOLDER "tuned"
enum { DEFAULT_RUNS = 40, MOST_RUNS = 100000, INPUT_WAIT_MS = 1000 };

// The options as they were typed.
typedef struct TuneWords {
  const char *output, *runs, *time, *check;
  KernelChoice choice;
  bool in_place, json;
} TuneWords;

static const Option options[] = {
    {"-o --output", "DIR", OPTION_TEXT, offsetof(TuneWords, output), NULL,
     "the folder for the tuned copies; by default " DEFAULT_FOLDER "/"},
    {"--in-place", NULL, OPTION_FLAG, offsetof(TuneWords, in_place), NULL,
     "replace each file that gains"},
    {"--only", "FILE", OPTION_LIST, offsetof(TuneWords, choice.only), NULL,
     "tune only the kernels of this program or library; may be repeated"},
    {"--filter", "PATTERN", OPTION_TEXT, offsetof(TuneWords, choice.filter), NULL,
     "tune only the kernels whose names match"},
    {"--runs", "N", OPTION_TEXT, offsetof(TuneWords, runs), NULL,
     "run COMMAND at most N times; by default 40"},
    {"--time", "DURATION", OPTION_TEXT, offsetof(TuneWords, time), NULL,
     "stop after this long, such as 90s, 10m or 1h"},
    {"--check", "COMMAND", OPTION_TEXT, offsetof(TuneWords, check), NULL,
     "a shell command that must succeed after each run, whose output it reads"},
    {"--json", NULL, OPTION_FLAG, offsetof(TuneWords, json), NULL, "print the report as JSON"},
};

static const Syntax syntax = {
    "cuweld tune [options] COMMAND...",
    "Runs COMMAND many times with other machine code for its hot kernels, and keeps what is "
    "faster.\n"
    "It writes tuned copies of the files, and a tuning file that --tuning applies to later links.\n"
    "--tuning FILE chooses the tuning file to write. It needs a GPU, CUPTI and the kernels' PTX.",
    options, countof(options), .takes_command = true};

// Returns the milliseconds in a duration such as 90, 1.5m or 1h30m, where a bare number is in
// seconds. Returns 0 if the text is no duration.
static double parse_duration(const char *text) {
  static const struct {
    const char *name;
    double ms;
  } units[] = {{"ms", 1}, {"min", 60e3}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"", 1e3}};
  double sum = 0;
  while (*text) {
    char *rest = NULL;
    double count = strtod(text, &rest);
    size_t unit = 0;
    if (rest != text + strspn(text, "0123456789.") || rest == text) return 0;
    while (!(text = str_after(rest, units[unit].name))) unit++;
    sum += count * units[unit].ms;
  }
  return isfinite(sum) ? sum : 0;
}

// Checks the options and fills in the request. Returns 0, or the exit status after reporting an
// error.
static int read_request(Cli *cli, const TuneWords *given, TuneRequest *request) {
  char *rest = NULL;
  long runs = given->runs ? strtol(given->runs, &rest, 10) : DEFAULT_RUNS;
  double duration = given->time ? parse_duration(given->time) : 0;
  if (!request->setup.argv.count) return usage_error(cli, &syntax, "no command given");
  if (given->runs && (*rest || runs < 1 || runs > MOST_RUNS))
    return usage_error(cli, &syntax, "--runs: `%s` is not a number from 1 to %d", given->runs,
                       MOST_RUNS);
  if (given->time && duration <= 0)
    return usage_error(cli, &syntax, "--time: `%s` is not a duration such as 90s, 10m or 1h",
                       given->time);
  if (given->in_place && given->output)
    return usage_error(cli, &syntax, "give -o or --in-place, not both");
  if (given->output && (!*given->output || path_is_file(given->output)))
    return usage_error(cli, &syntax, "-o needs the name of a folder");
  if (cli->has_arch_option)
    return usage_error(cli, &syntax, "--arch is for links. The GPU that runs COMMAND is tuned for");
  request->most_runs = (size_t)runs;
  request->deadline = duration > 0 ? clock_ms() + duration : 0;
  request->choice = given->choice;
  request->setup.check = given->check;
  request->tuning = cli->link.tuning;
  if (!given->in_place) request->folder = given->output ? given->output : DEFAULT_FOLDER;
  return 0;
}

static bool find_gpus(Context *ctx, GpuNumbers *gpus) {
  Gpu *gpu = gpu_open(ctx);
  if (gpu && !gpu_all_architectures(gpu, gpus)) return false;
  if (gpus->count) return true;
  report_fix(
      ctx,
      gpu ? report(ctx, SEVERITY_ERROR, "no-gpu", "found no GPU: the driver shows none")
          : *vec_last(&ctx->diagnostics),
      "tune on a machine with the GPU that is to run the program; `cuweld --tuning FILE` then "
      "applies the result anywhere");
  return false;
}

static bool find_timer(Cli *cli, RunSetup *setup) {
  Context *ctx = cli->ctx;
  Strings looked = {0};
  setup->libraries = own_path(ctx->arena, "libexec/" TUNE_FOLDER);
  if (!path_is_file(path_join(ctx->arena, setup->libraries, TIMER_FILE)))
    return fail(ctx, "broken-install", "%s/" TIMER_FILE " is missing", setup->libraries);
  if ((setup->cupti = cupti_find(ctx, cli->link.cuda_home, &looked))) return true;
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "no-cupti", "found no CUPTI, the library that times kernels");
  vec_each(place, &looked) report_detail(ctx, error, "looked in %s", *place);
  report_fix(ctx, error, CUPTI_FIX);
  return false;
}

// Saves cuweld's standard input to a file, since every run must read the same input. A terminal
// counts as empty, and so does a pipe that stays silent, as those of many scripts and servers do.
static bool save_input(Context *ctx, RunSetup *setup) {
  struct stat status;
  Buffer input = {.arena = ctx->arena};
  char chunk[1 << 16];
  bool has_input = fstat(STDIN_FILENO, &status) == 0 && !S_ISCHR(status.st_mode) &&
                   poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, INPUT_WAIT_MS) > 0;
  for (ssize_t got = 0; has_input && (got = read(STDIN_FILENO, chunk, sizeof chunk)) > 0;) {
    buffer_add(&input, chunk, (size_t)got);
    if (input.size > STREAM_SIZE_LIMIT)
      return fail(ctx, "limit-exceeded",
                  "the standard input is over 256 MiB: have a script give it to the program");
  }
  return (setup->input = temp_write(ctx, "input", buffer_span(&input))) != NULL;
}

static void say(const Cli *cli, const char *text) {
  if (str_equal(cli->diagnostics_format, "json")) return;
  progress_clear();
  fprintf(stderr, "cuweld: %s\n", str_printable(cli->ctx->arena, text));
}

static const char *duration_text(Arena *arena, double ms) {
  return ms < 100e3 ? str_format(arena, "%.0f s", ceil(ms / 1e3))
                    : str_format(arena, "%.0f min", ms / 60e3);
}

static void show_progress(void *data, TuneProgress progress) {
  Cli *cli = data;
  Arena *arena = cli->ctx->arena;
  const char *left = progress.left_ms > 0 ? str_format(arena, ", about %s left",
                                                       duration_text(arena, progress.left_ms))
                                          : "";
  const char *text = str_format(arena, "%s %zu of at most %zu%s",
                                progress.is_building ? "making variants for run" : "run",
                                progress.run, progress.runs, left);
  output_diagnostics(cli);
  if (output_is_terminal())
    progress_phase(text);
  else if (!progress.is_building)
    say(cli, text);
}

// Checks the program, the tuning file, the GPU and CUPTI, and reports all that is amiss at once.
// Then tells the user how often the command will run.
static bool prepare(Cli *cli, TuneRequest *request) {
  Context *ctx = cli->ctx;
  const char *program = request->setup.argv.items[0];
  bool ok = path_find_program(ctx->arena, program) != NULL;
  if (!ok) report_missing_program(ctx, program);
  if (request->tuning && path_is_file(request->tuning))
    ok &= tuning_read(ctx, request->tuning, &(Tuning){0});
  ok &= find_gpus(ctx, &request->gpus);
  ok &= find_timer(cli, &request->setup);
  if (!ok || !save_input(ctx, &request->setup)) return false;
  say(cli, str_format(ctx->arena, "`%s` will run up to %s, with all that it does each time",
                      command_text(ctx->arena, &request->setup.argv),
                      count_text(ctx->arena, request->most_runs, "time")));
  return true;
}

int run_tune(Cli *cli, const Strings *words) {
  TuneWords given = {0};
  TuneRequest request = {.options = &cli->link, .on_progress = show_progress, .data = cli};
  TuneOutcome outcome = {0};
  if (!options_parse(cli, &syntax, &given, words, &request.setup.argv)) return options_status(cli);
  int status = read_request(cli, &given, &request);
  if (status) return status;
  bool ok = prepare(cli, &request) && tune_command(cli->ctx, &request, &outcome);
  output_diagnostics(cli);
  if (given.json)
    print_tuning_json(cli->ctx, &request.setup.argv, &outcome, ok);
  else if (ok)
    print_tuning_table(cli->ctx->arena, &outcome);
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
