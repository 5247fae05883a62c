// Bazel clears the environment of its actions, so cuweld reaches its links through its options.
#pragma once
#include "base/process.h"
#include "cli/cli.h"

bool is_bazel(const char *program);
// `argv` with those options. `folder` has cuweld under the linkers' names.
Command bazel_command(Cli *cli, const Strings *argv, const char *folder);
