// `cuweld COMMAND`: run a command so that every host link under it passes through cuweld.
#pragma once
#include "base/process.h"
#include "cli/cli.h"

// The installed folder of links to cuweld that are named as linkers. NULL after an error.
const char *linker_folder(Context *ctx);
// `words` as a command, in the environment that brings its links to cuweld. Its .cu files are
// compiled by now, into files that last as long as the context. If that was its whole job, as with
// -c, its argv is empty.
bool wrap_command(Cli *cli, const Strings *words, Command *command);
int run_wrapped(Cli *cli, const Strings *words);
// cuweld under the name cuweld-nvcc, for builds that take one word for nvcc.
int run_as_nvcc(Cli *cli, const Strings *argv);
