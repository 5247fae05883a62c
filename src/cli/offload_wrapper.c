// cuweld in the place of clang-linker-wrapper.
#include "cli/cli.h"

#include "runtime/hook/hook.h"

#include <stdlib.h>

bool is_offload_wrapper(const char *path) {
  return str_listed(path_base(path), "clang-linker-wrapper clang-linker-wrapper-*");
}

int run_offload_wrapper(Cli *cli, const char *program, const Strings *argv) {
  Context *ctx = cli->ctx;
  Strings arguments = {argv->items + 1, argv->count - 1, 0};
  Linker real;
  if (!linker_find(ctx, argv->items[0], program, &real)) return EXIT_FAILURE;
  // The hook stays, since the host link that the wrapper runs may have nvcc's modules.
  Command wrapper = {.program = real.path};
  vec_push(ctx->arena, &wrapper.argv, real.name);
  vec_push(ctx->arena, &wrapper.env,
           str_format(ctx->arena, HOOK_SEEN_VARIABLE "=%s", path_real(ctx->arena, real.path)));
  WrappedLink link = offload_wrapper_read(ctx, &wrapper, &arguments);
  if (link.argv.count) {
    if (link.cuda_path) setenv("CUDA_HOME", link.cuda_path, true);
    return run_linker(cli, NULL, &link.argv);
  }
  strings_extend(ctx->arena, &wrapper.argv, &arguments);
  command_exec(ctx, &wrapper);
  return EXIT_FAILURE;
}
