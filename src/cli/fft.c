// `cuweld fft`: reads its options, and has the fft room make device functions for the FFTs in a CSV
// file.
#include "cli/cli.h"

#include "fft/fft.h"

#include <stdlib.h>

typedef struct FftOptions {
  Strings architectures;
} FftOptions;

static const Option options[] = {
    {"--CUDA_ARCHITECTURES", "LIST", OPTION_LIST, offsetof(FftOptions, architectures), NULL,
     "like --arch, but also takes CMake's values `all` and `all-major`"},
};

static const Syntax syntax = {
    "cuweld fft OUTDIR FILE.csv [--arch LIST]",
    "Writes device functions for the FFTs in FILE.csv into OUTDIR: their code as\n"
    "cufft_generated_*, cuweld_fft.cuh to call them by, and lto_database.hpp.inc for cuFFTDx.\n"
    "The code comes from cuFFT. Real and __half FFTs, and any others that cuFFT lacks, come from\n"
    "libmathdx. Without --arch, it is made for every supported architecture.\n"
    "FILE.csv can be as short as:\n\n"
    "  size,direction,exec_op\n"
    "  128,fft_direction::forward,Block",
    options, countof(options), .takes_command = false};

// Reads the values of --CUDA_ARCHITECTURES, or takes those of --arch if there are none. Returns the
// first bad word, or NULL. "all" leaves `arches` empty, which means all.
static const char *read_architectures(Cli *cli, const Strings *lists, Arches *arches) {
  *arches = lists->count ? (Arches){0} : cli->link.arches;
  vec_each(list, lists) {
    if (!**list || str_equal(*list, "all") || str_equal(*list, "all-major")) continue;
    const char *bad = arches_parse(cli->ctx->arena, *list, arches);
    if (bad) return bad;
  }
  return NULL;
}

// Makes and writes the database. If the file has bad rows, the libraries still check its good ones,
// so that one run shows every fault.
static bool make_database(Cli *cli, const char *folder, const char *csv, const Arches *arches) {
  Context *ctx = cli->ctx;
  Ffts ffts = {0};
  FftDatabase database;
  bool clean = ffts_read(ctx, csv, &ffts);
  if (!ffts.count) return false;
  FftLibraries libraries = fft_libraries_find(ctx, cli->link.cuda_home, NULL);
  FftJob job = {&libraries, &ffts, *arches, .only_checks = !clean};
  if (!ffts_make(ctx, &job, &database) || !clean) return false;
  header_name_ffts(ctx->arena, &ffts);
  header_warn_of_unknown(ctx, &ffts);
  return database_write(ctx, folder, &database, header_text(ctx->arena, &ffts));
}

int run_fft(Cli *cli, const Strings *words) {
  FftOptions given = {0};
  Strings rest;
  Arches arches;
  if (!options_parse(cli, &syntax, &given, words, &rest)) return options_status(cli);
  if (rest.count != 2 || !*rest.items[0])
    return usage_error(cli, &syntax, "give one folder and one CSV file");
  const char *bad = read_architectures(cli, &given.architectures, &arches);
  if (bad)
    return usage_error(cli, &syntax, "--CUDA_ARCHITECTURES: `%s` is not an architecture such as 90",
                       bad);
  return make_database(cli, rest.items[0], rest.items[1], &arches) ? EXIT_SUCCESS : EXIT_FAILURE;
}
