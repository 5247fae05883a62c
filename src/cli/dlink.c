// `cuweld dlink`, which takes the words of an `nvcc -dlink` line.
#include "cli/cli.h"

#include "driver/driver.h"

#include <stdlib.h>
#include <string.h>

// For --help alone: these are nvcc's, and its own table reads them.
static const Option options[] = {
    {"-o --output-file", "FILE", .help = "the file to write"},
    {"-L --library-path", "DIR", .help = "where to look for -l"},
    {"-l --library", "NAME", .help = "an archive; the toolkit's need no -L"},
    {"-arch --gpu-architecture", "ARCH", .help = "as for nvcc"},
    {"-code --gpu-code", "LIST", .help = "as for nvcc"},
    {"-gencode --generate-code", "SPEC", .help = "as for nvcc"},
    {"-dlto --dlink-time-opt -lto", .help = "use LTO-IR wherever a module has it"},
    {"-maxrregcount", "N", .help = "limit the registers of the code that LTO or -O makes"},
    {"-cubin", .help = "write the linked cubin, and no object"},
    {"-fatbin", .help = "write the linked fatbin, and no object"},
    {"-ptx", .help = "with -O or -dlto, write the modules as one PTX file"},
    {"-optf --options-file", "FILE", .help = "read more options, as nvcc does"},
};

// Both have -v and -O. nvcc's -O has a number after it.
static size_t count_nvccs(Arena *arena, const Strings *words, size_t at) {
  NvccArgument argument = nvcc_argument(arena, words, at);
  const char *word = words->items[at],
             *name = str_of_span(arena, span_of(word, strcspn(word, "=")));
  bool is_ours =
      options_is_common(name) && (!argument.option || nvcc_is(&argument, "-v") ||
                                  (nvcc_is(&argument, "-O") && (argument.fault || word[2])));
  return is_ours ? 0 : argument.words.count;
}

static const Syntax syntax = {
    "cuweld dlink [options] INPUT... -o OUT.o",
    "Does the device link alone, and writes the one object that a plain host link needs besides "
    "the\n"
    "inputs and CUDA's libraries. It takes the other options of `nvcc -dlink` too.",
    options, countof(options), .count_foreign = count_nvccs};

static LinkOutcome link_with_progress(Context *ctx, const DeviceStep *step, Link *link,
                                      StepProduct *product) {
  progress_phase("device link");
  LinkOutcome outcome = link_alone(ctx, step, link, product);
  progress_phase(NULL);
  outcome.ok &= !context_interrupted(ctx);
  return outcome;
}

bool make_device_step(Context *ctx, const DeviceStep *step, StepProduct *product) {
  return link_with_progress(ctx, step, arena_new(ctx->arena, Link), product).ok;
}

int run_device_step(Cli *cli, const DeviceStep *step) {
  Link link;
  StepProduct product;
  LinkOutcome outcome = link_with_progress(cli->ctx, step, &link, &product);
  if (is_explaining()) return explain_link(cli, &link, &outcome, NULL);
  return outcome.ok && file_write(cli->ctx, step->output, product.bytes) ? EXIT_SUCCESS
                                                                         : EXIT_FAILURE;
}

int run_dlink(Cli *cli, const Strings *words) {
  Strings rest;
  NvccArguments arguments;
  DeviceStep step;
  if (!options_parse(cli, &syntax, NULL, words, &rest)) return options_status(cli);
  if (!nvcc_line_read(cli->ctx, &rest, &arguments)) return EXIT_FAILURE;
  if (!read_dlink_line(cli->ctx, &cli->link, arguments, &step)) return EXIT_USAGE;
  return step.inputs.count ? run_device_step(cli, &step) : usage_error(cli, &syntax, "no inputs");
}
