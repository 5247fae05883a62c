// The start of the command. cuweld is run under several names: its own, a linker's, nvcc's, and the
// one that the hook gives it. This file chooses what to do from that name and the first word, and
// sets up the job's context, signals and output around it.
#include "cli/cli.h"
#include "runtime/hook/hook.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Subcommand {
  const char *name;
  int (*run)(Cli *cli, const Strings *words);
  const char *summary;
} Subcommand;

static const Subcommand subcommands[] = {
    {"dlink", run_dlink, "do only the device link, in place of nvcc -dlink"},
    {"explain", run_explain, "print what a link would do, without doing it"},
    {"inspect", run_inspect, "show the device code in files, and whether it runs on a GPU"},
    {"shrink", run_shrink, "make a finished program, library, archive or wheel smaller"},
    {"tune", run_tune, "time a program's own runs, and keep the fastest code for its kernels"},
    {"fft", run_fft, "write cuFFT's device functions for the FFTs in a CSV file"},
    {"doctor", run_doctor, "show what cuweld finds on this machine, and try a tiny link"},
    {"cache", run_cache, "show the cache's size and hit rate, or clear it"},
};

// Returns the text at the top of `cuweld --help`.
static const char *about(Arena *arena) {
  Buffer text = {.arena = arena};
  buffer_add_text(
      &text, "Runs COMMAND, such as g++, gfortran or make. Wherever it links objects that were\n"
             "compiled with `nvcc -dc`, cuweld links their device code too, unless the build has\n"
             "done that properly itself. A compiler's line may also name .cu files.\n\n"
             "Subcommands, each with its own --help:");
  for (size_t i = 0; i < countof(subcommands); i++)
    buffer_format(&text, "\n  %-9s %s", subcommands[i].name, subcommands[i].summary);
  return buffer_text(&text);
}

static Strings without_first(const Strings *words) {
  return (Strings){words->items + 1, words->count - 1, words->count - 1};
}

static bool is_linker_name(const char *name) {
  return str_equal(name, "real-ld") || str_equal(name, "ld") || str_starts(name, "ld.");
}

static int dispatch(Cli *cli, const Strings *argv) {
  options_from_environment(cli);
  if (str_equal(argv->items[0], HOOK_NAME) && argv->count > 2) {
    Strings own = {argv->items + 2, argv->count - 2, 0};
    if (str_equal(path_base(argv->items[1]), "collect2"))
      return run_collect2(cli, argv->items[1], &own);
    show_real_linker(cli, &own);
    return options_check(cli) ? run_hooked(cli, argv->items[1], &own) : EXIT_USAGE;
  }
  if (is_offload_wrapper(argv->items[0]))
    return options_check(cli) ? run_offload_wrapper(cli, NULL, argv) : EXIT_USAGE;
  show_real_linker(cli, argv);
  if (is_linker_name(path_base(argv->items[0])))
    return options_check(cli) ? run_linker(cli, NULL, argv) : EXIT_USAGE;
  if (str_listed(path_base(argv->items[0]), "cuweld-nvcc nvcc"))
    return options_check(cli) ? run_as_nvcc(cli, argv) : EXIT_USAGE;
  Syntax syntax = {"cuweld [options] COMMAND...", about(cli->ctx->arena), .takes_command = true,
                   .is_outermost = true};
  Strings arguments = without_first(argv), words;
  if (!options_parse(cli, &syntax, NULL, &arguments, &words)) return options_status(cli);
  if (!words.count) return usage_error(cli, &syntax, "no command given");
  arguments = without_first(&words);
  for (size_t i = 0; i < countof(subcommands); i++)
    if (str_equal(words.items[0], subcommands[i].name)) return subcommands[i].run(cli, &arguments);
  if (!options_check(cli)) return EXIT_USAGE;
  // A damaged tuning file is better found now than after the build's compiles.
  if (cli->link.tuning && !tuning_read(cli->ctx, cli->link.tuning, &(Tuning){0}))
    return EXIT_FAILURE;
  return is_linker_name(path_base(words.items[0])) ? run_linker(cli, NULL, &words)
                                                   : run_wrapped(cli, &words);
}

// Runs the job and prints its diagnostics. An arena that runs out of memory jumps back here.
static int run(Cli *cli, int argc, char **argv) {
  jmp_buf exhausted;
  if (setjmp(exhausted)) {
    fputs("cuweld: error: out of memory\n", stderr);
    return EXIT_FAILURE;
  }
  cli->ctx->arena->on_exhausted = &exhausted;
  Strings words = {0};
  strings_add_array(cli->ctx->arena, &words, (const char *const *)argv, (size_t)argc);
  int status = dispatch(cli, &words);
  if ((fflush(stdout) != 0 || ferror(stdout)) && !context_interrupted(cli->ctx)) {
    report(cli->ctx, SEVERITY_ERROR, "cannot-write", "cannot write the output: %s",
           strerror(errno));
    status = EXIT_FAILURE;
  }
  output_diagnostics(cli);
  cli->ctx->arena->on_exhausted = NULL;
  return status;
}

int main(int argc, char **argv) {
  Cli cli = {.ctx = context_create()};
  if (!cli.ctx || argc < 1) return EXIT_FAILURE;
  signals_catch(cli.ctx);
  output_attach(&cli);
  int status = run(&cli, argc, argv);
  context_free(cli.ctx);
  signals_resend();
  return status;
}
