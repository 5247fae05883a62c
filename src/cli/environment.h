// What cuweld puts in a command's environment, so that the links under it come back to cuweld.
#pragma once
#include "cli/cli.h"

// A file or folder of this installation, such as "libexec/cuweld".
const char *own_path(Arena *arena, const char *name);
// libexec/cuweld, where cuweld has the linkers' names. NULL after reporting a broken install.
const char *linker_folder(Context *ctx);
// Whether an outer cuweld has prepared this process's environment.
bool is_under_cuweld(Arena *arena);
// The changes, as a Command takes them.
Strings command_environment(Cli *cli);
// Those of them that load the hook. None if it cannot be loaded.
Strings hook_environment(Cli *cli);
// The same, also where LD_PRELOAD cannot hold cuweld's path. It then names a link in the job's
// temporary folder, so the command must end before the job does.
Strings hook_environment_anywhere(Cli *cli);
// The change that gives COMPILER_PATH the value which it had before the outer cuweld.
const char *compiler_path_without_cuweld(Arena *arena);
