// `cuweld dlink`, which takes the words of an `nvcc -dlink` line and makes that device link. nvcc.c
// makes its device links through this file too.
#include "cli/cli.h"

#include "driver/driver.h"

#include <stdlib.h>
#include <string.h>

// These are nvcc's options, which are read by nvcc's table in src/options. They are listed here
// only for --help.
static const Option options[] = {
    {"-o --output-file", "FILE", .help = "the file to write"},
    {"-L --library-path", "DIR", .help = "a folder to search for the archives of -l"},
    {"-l --library", "NAME",
     .help = "link device code from libNAME.a; the toolkit's archives need no -L"},
    {"-arch --gpu-architecture", "ARCH", .help = "the architecture to link for, as in nvcc"},
    {"-code --gpu-code", "LIST", .help = "the code to make for -arch, as in nvcc"},
    {"-gencode --generate-code", "SPEC",
     .help = "an -arch with its -code, as in nvcc; may be repeated"},
    {"-dlto --dlink-time-opt -lto",
     .help = "use link-time optimisation for the inputs that have LTO-IR"},
    {"-maxrregcount", "N", .help = "limit the registers of the code that LTO or -O makes"},
    {"-cubin", .help = "write the linked cubin instead of an object"},
    {"-fatbin", .help = "write the linked fatbin instead of an object"},
    {"-ptx", .help = "with -O or -dlto, write all the device code as one PTX file"},
    {"-optf --options-file", "FILE", .help = "read more options from a file, as nvcc does"},
};

// Returns how many words from `at` on make an option of nvcc's, or 0 if the option is cuweld's.
// Both programs have -v and -O. Here -v is cuweld's, and so is -O unless a number follows it.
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
    "Links the device code of the inputs into one object, as `nvcc -dlink` does. A host link\n"
    "without cuweld then needs that object, the inputs and CUDA's libraries. The other options\n"
    "of `nvcc -dlink` are taken too.",
    options, countof(options), .count_foreign = count_nvccs};

static LinkOutcome link_with_progress(Context *ctx, const DeviceStep *step, Link *link,
                                      StepProduct *product) {
  progress_phase("device link");
  LinkOutcome outcome = link_dlink_step(ctx, step, link, product);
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
