// What cuweld does when the hook (runtime/hook/hook.c) has started it in the place of another
// program: it passes the program to the file that handles it. ccache and ptxas are handled here.
// Most often cuweld has nothing to do, and becomes that program again.
#include "cli/cli.h"

#include "driver/driver.h"

#include "runtime/hook/hook.h"

#include <stdlib.h>
#include <string.h>

// Returns the compiler's line within ccache's. ccache runs as `ccache [SETTING=VALUE...] COMPILER
// ...`, or under the compiler's own name.
static Strings line_under_ccache(const Strings *argv) {
  size_t first = str_starts(path_base(argv->items[0]), "ccache");
  while (first && first < argv->count && strchr(argv->items[first], '=')) first++;
  return (Strings){argv->items + first, argv->count - first, 0};
}

// Makes ccache hash one more file into this compile's key. CCACHE_EXTRAFILES overrides the setting
// in ccache's configuration, so ccache is first asked for that setting, and the file is added to
// it.
static bool add_to_ccache_key(Context *ctx, Command *command, const char *file) {
  Command ask = {.env = command->env, .program = command->program};
  strings_add(ctx->arena, &ask.argv, "ccache", "--get-config", "extra_files_to_hash");
  if (!commands_run(ctx, &ask, 1)) return false;
  if (!command_succeeded(&ask)) return true; // The compile itself will report the fault
  const char *files = str_trim(ctx->arena, ask.output);
  vec_push(ctx->arena, &command->env,
           str_format(ctx->arena, "CCACHE_EXTRAFILES=%s%s%s", files, *files ? ":" : "", file));
  return true;
}

// Runs ccache so that a compile has the key that it has without cuweld, whose change to
// COMPILER_PATH ccache would hash. A compile that keeps its PTX makes another object, and so gets a
// key of its own. A compiler that cuweld does not know may be a script that gives nvcc any options,
// so it is taken to keep its PTX.
static int run_ccache(Cli *cli, Command *command) {
  Context *ctx = cli->ctx;
  Strings line = line_under_ccache(&command->argv);
  NvccArguments arguments = nvcc_arguments(ctx->arena, &line);
  if (!nvcc_find(&arguments, "-c -dc -dw")) return finish_with(cli, command);
  vec_push(ctx->arena, &command->env, compiler_path_without_cuweld(ctx->arena));
  if (!options_keep_ptx(&cli->link)) return finish_with(cli, command);
  ProgramKind kind = program_kind(ctx->arena, line.items[0]);
  if (kind == PROGRAM_NVCC) nvcc_line_read(context_aside(ctx), &line, &arguments);
  const char *key =
      cli->link.tuning ? "libexec/cuweld-tune/kept-ptx.key" : "libexec/cuweld-hook/kept-ptx.key";
  if ((kind == PROGRAM_OTHER || compile_keeps_ptx(&arguments, &cli->link)) &&
      !add_to_ccache_key(ctx, command, own_path(ctx->arena, key)))
    return EXIT_FAILURE;
  return finish_with(cli, command);
}

int run_hooked(Cli *cli, const char *program, const Strings *argv) {
  Context *ctx = cli->ctx;
  const char *name = path_base(program);
  Command command = {{argv->items, argv->count, 0}, .program = program};
  vec_push(ctx->arena, &command.env, str_format(ctx->arena, HOOK_SEEN_VARIABLE "=%s", program));
  if (is_offload_wrapper(name)) return run_offload_wrapper(cli, program, argv);
  if (str_equal(name, "nvcc")) return run_nvcc(cli, &command);
  if (str_equal(name, "nvlink")) return run_nvlink(cli, &command);
  if (str_equal(name, "ccache")) return run_ccache(cli, &command);
  if (str_equal(name, "fatbinary"))
    return run_fatbinary(ctx, &command) ? signals_status_of(command.status) : EXIT_FAILURE;
  if (!str_equal(name, "ptxas")) return run_linker(cli, program, argv);
  note_ptxas(ctx->arena, argv);
  return finish_with(cli, &command);
}
