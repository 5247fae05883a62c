// cuweld in the place of clang-linker-wrapper.
#pragma once
#include "cli/cli.h"

bool is_offload_wrapper(const char *path);
// `program` is the file that the hook found running, or NULL if clang found cuweld by that name.
int run_offload_wrapper(Cli *cli, const char *program, const Strings *argv);
