// Each takes the words after its name, and returns the exit status.
#pragma once
#include "cli/cli.h"

int run_cache(Cli *cli, const Strings *words);

int run_dlink(Cli *cli, const Strings *words);

int run_doctor(Cli *cli, const Strings *words);

int run_explain(Cli *cli, const Strings *words);

int run_fft(Cli *cli, const Strings *words);

int run_inspect(Cli *cli, const Strings *words);

int run_shrink(Cli *cli, const Strings *words);

int run_tune(Cli *cli, const Strings *words);

// cuweld under a linker's name. `words` starts with that name.
int run_linker(Cli *cli, const char *program, const Strings *words); // See linker_find
