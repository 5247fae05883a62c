// What cuweld does when the hook starts it.
#pragma once
#include "cli/cli.h"

// `program` is the real path of what the hook stopped, and `argv` that program's own.
int run_hooked(Cli *cli, const char *program, const Strings *argv);
