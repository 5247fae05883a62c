// cuweld in the place of an nvcc that the hook has stopped.
#pragma once
#include "base/process.h"
#include "cli/cli.h"

// `command` would run that nvcc as it was called. Returns the exit status.
int run_nvcc(Cli *cli, Command *command);
