// Lets CMake identify the real linker. Under -v, GCC's collect2 prints the line of the linker that
// it runs, and CMake learns from that line which linker it has. Under cuweld the line would name
// cuweld's `real-ld`. So collect2 is either kept from finding that, or its line is printed again.
#include "cli/cli.h"

#include "runtime/hook/hook.h"

#include <stdio.h>
#include <stdlib.h>

// Tells whether a program will load the hook. A statically linked one does not, and a script does
// not count, since it may run such a program.
static bool loads_hook(Context *ctx, const char *path) {
  Span bytes;
  ElfFile elf;
  return file_map(ctx, path, &bytes) && machine_of(bytes) == processor_native()->machine &&
         elf_read(ctx, path, bytes, &elf) && elf_section(&elf, ".interp");
}

static const char *compiler_path_without_real_ld(Arena *arena) {
  const char *ours = own_path(arena, "libexec/" HOOK_FOLDER);
  Strings folders = str_split(arena, env_value("COMPILER_PATH"), ":"), others = {0};
  vec_each(folder, &folders) {
    if (!path_same_file(*folder, ours)) vec_push(arena, &others, *folder);
  }
  return str_format(arena, "COMPILER_PATH=%s", strings_join(arena, &others, ":"));
}

int run_collect2(Cli *cli, const char *program, const Strings *argv) {
  Context *ctx = cli->ctx, *aside = context_aside(ctx);
  Command command = {{argv->items, argv->count, 0}, .program = program};
  Linker linker;
  vec_push(ctx->arena, &command.env, str_format(ctx->arena, HOOK_SEEN_VARIABLE "=%s", program));
  if (linker_find(aside, "real-ld", NULL, &linker) && loads_hook(aside, linker.path))
    vec_push(ctx->arena, &command.env, compiler_path_without_real_ld(ctx->arena));
  command_exec(ctx, &command);
  return EXIT_FAILURE;
}

void show_real_linker(Cli *cli, const Strings *argv) {
  Linker linker;
  if (!str_equal(path_base(argv->items[0]), "real-ld") || !strings_contain(argv, "-v") ||
      !linker_find(context_aside(cli->ctx), argv->items[0], NULL, &linker))
    return;
  Strings arguments = {argv->items + 1, argv->count - 1, 0};
  fprintf(stderr, "%s %s\n", linker.path, strings_join(cli->ctx->arena, &arguments, " "));
}
