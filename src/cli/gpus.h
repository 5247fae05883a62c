// The values of --gpu, for `inspect` and `shrink`.
#pragma once
#include "cli/cli.h"
#include "format/gpu_names.h"

// Gives the GPUs that `values` name, sorted, each once and with no suffix. `native` asks the
// driver. Returns 0, or the exit status after reporting an error.
int gpus_resolve(Cli *cli, const Strings *values, GpuList *list);
