// `cuweld bazel ...`. Bazel clears the environment of its actions, so cuweld cannot reach their
// links in the usual way. It adds options to Bazel's line instead, which lead the compiler to
// cuweld's linkers and set cuweld's variables for each action.
#include "cli/cli.h"

#include <string.h>
#include <unistd.h>

// `builds` are Bazel's commands that get the options. The queries cquery and aquery are among them,
// since Bazel would analyse the project again each time that the options changed. `others` are its
// remaining commands.
static const char builds[] = "build test run coverage cquery aquery";
static const char others[] = "analyze-profile canonicalize-flags clean config dump fetch help info "
                             "license mobile-install mod print_action query shutdown sync vendor "
                             "version";

bool is_bazel(const char *program) {
  return str_listed(path_base(program), "bazel bazelisk bazel-real");
}

static bool is_for_cuweld(const char *variable) {
  return str_listed(variable, "CUWELD_* CUDA_HOME=* CUDA_PATH=*") &&
         !str_starts(variable, "CUWELD_HOOK");
}

// Returns the variables that each action needs. Bazel builds everything again when this list
// changes, so its order is fixed.
static Strings action_variables(Cli *cli) {
  Arena *arena = cli->ctx->arena;
  Strings variables = {0}, changes = options_to_environment(cli), hook = hook_environment(cli);
  for (char **entry = environ; *entry; entry++)
    if (is_for_cuweld(*entry)) vec_push(arena, &variables, *entry);
  strings_sort(&variables);
  strings_extend(arena, &variables, &changes); // Of two values for a variable, the last counts
  strings_extend(arena, &variables, &hook);
  return variables;
}

Command bazel_command(Cli *cli, const Strings *argv, const char *folder) {
  Arena *arena = cli->ctx->arena;
  Command command = {0};
  size_t at = 1;
  while (at < argv->count && !str_listed(argv->items[at], builds) &&
         !str_listed(argv->items[at], others))
    at++;
  if (at == argv->count || !str_listed(argv->items[at], builds)) return (Command){.argv = *argv};
  strings_add_array(arena, &command.argv, argv->items, ++at);
  strings_add(arena, &command.argv, str_format(arena, "--linkopt=-B%s", folder),
              str_format(arena, "--host_linkopt=-B%s", folder));
  // Bazel's sandbox has a /tmp of its own, so a cuweld that is installed there must be mounted.
  const char *prefix = path_folder(arena, path_folder(arena, folder));
  if (str_starts(prefix, "/tmp/"))
    vec_push(arena, &command.argv, str_format(arena, "--sandbox_add_mount_pair=%s", prefix));
  Strings variables = action_variables(cli);
  vec_each(variable, &variables)
    strings_add(arena, &command.argv, str_format(arena, "--action_env=%s", *variable),
                str_format(arena, "--host_action_env=%s", *variable));
  strings_add_array(arena, &command.argv, argv->items + at, argv->count - at);
  return command;
}
