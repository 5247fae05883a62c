// `cuweld COMMAND`: run a command so that every host link under it passes through cuweld.
#pragma once
#include "base/process.h"
#include "cli/cli.h"

// `words` as a command, in the environment that brings its links to cuweld. Its .cu files are
// compiled by now, into files that last as long as the context. If that was its whole job, as with
// -c, its argv is empty. Returns 0, or the exit status after an error.
int wrap_command(Cli *cli, const Strings *words, Command *command);
int run_wrapped(Cli *cli, const Strings *words);
// Runs the command that ends this process's job, and gives its status.
int finish_with(Cli *cli, Command *command);
// cuweld under the name cuweld-nvcc or nvcc, for builds that take one word for nvcc.
int run_as_nvcc(Cli *cli, const Strings *argv);
