// cuweld in the place of a program that the hook has stopped. Most often it has nothing to do, and
// becomes that program again.
#include "cli/hooked.h"

#include "base/file.h"
#include "base/path.h"
#include "cli/answer.h"
#include "cli/dlink.h"
#include "cli/environment.h"
#include "cli/offload_wrapper.h"
#include "cli/output.h"
#include "cli/signals.h"
#include "cli/subcommands.h"
#include "cli/wrap.h"
#include "driver/command.h"
#include "driver/keep_ptx.h"
#include "driver/names.h"
#include "driver/reached.h"
#include "runtime/hook/hook.h"

#include <stdlib.h>
#include <string.h>

static Strings arguments_of(const Command *command) {
  return (Strings){command->argv.items + 1, command->argv.count - 1, 0};
}

// nvcc still builds the host's line, with cuweld's object where its own device link would be.
static bool replace_device_link(Cli *cli, const ReachedNvcc *reached, Span product,
                                Command *command) {
  Context *ctx = cli->ctx;
  const char *object = product.size ? temp_write(ctx, "nvcc_device_link.o", product) : NULL;
  if (product.size && !object) return false;
  Strings arguments = arguments_of(command), env = command_environment(cli);
  Strings ours = words_for_host_link(ctx->arena, reached, object);
  command->argv = (Strings){command->argv.items, 1, 0};
  strings_extend(ctx->arena, &command->argv, &ours);
  strings_extend(ctx->arena, &command->argv, &arguments);
  strings_extend(ctx->arena, &env, &command->env);
  command->env = env;
  return true;
}

// An input of a kind that cuweld does not take may be one that nvcc does.
static bool is_beyond_cuweld(Context *ctx, const Context *attempt) {
  vec_each(each, &attempt->diagnostics) {
    if ((*each)->severity != SEVERITY_ERROR || !str_starts((*each)->code, "unsupported-")) continue;
    trace(ctx, "the link is left to nvcc: %s", (*each)->message);
    return true;
  }
  return false;
}

static int run_nvcc_link(Cli *cli, DeviceStep *step, const ReachedNvcc *reached, Command *command) {
  Context *ctx = cli->ctx, *attempt = context_aside(ctx);
  Span product;
  // Only what the host link does is explained.
  step->lacks_modules |= reached->links_host && is_explaining();
  bool ok = make_device_step(attempt, step, &product);
  if (!ok && is_beyond_cuweld(ctx, attempt)) return finish_with(cli, command);
  report_all(ctx, &attempt->diagnostics);
  if (!reached->links_host)
    return ok && file_write(ctx, step->output, product) ? EXIT_SUCCESS : EXIT_FAILURE;
  return ok && replace_device_link(cli, reached, product, command) ? finish_with(cli, command)
                                                                   : EXIT_FAILURE;
}

static int run_nvcc(Cli *cli, Command *command) {
  Context *ctx = cli->ctx;
  Driver driver = driver_open(ctx, &(DriverOptions){cli->link, .nested = true});
  Strings words = arguments_of(command);
  ReachedNvcc reached;
  bool ok = prepare_reached_nvcc(&driver, command->program, &words, !cli->leaves_nvcc, &reached);
  print_compiler_output(&driver);
  if (!ok) return EXIT_FAILURE;
  cli->link = driver.link;
  cli->verbose |= driver.verbose;
  if (reached.compiles_modules && options_keep_ptx(&cli->link))
    vec_push(ctx->arena, &command->env,
             str_format(ctx->arena, HOOK_TOOLS_VARIABLE "=%s", env_value(HOOK_NVCC_VARIABLE)));
  return driver.step ? run_nvcc_link(cli, driver.step, &reached, command)
                     : finish_with(cli, command);
}

// ccache runs as `ccache [SETTING=VALUE...] COMPILER ...`, or under the compiler's name.
static Strings line_under_ccache(const Strings *argv) {
  size_t first = str_starts(path_base(argv->items[0]), "ccache");
  while (first && first < argv->count && strchr(argv->items[first], '=')) first++;
  return (Strings){argv->items + first, argv->count - first, 0};
}

// The variable takes the place of the setting in ccache's files, so ccache is asked for that.
static bool add_to_ccache_key(Context *ctx, Command *command, const char *file) {
  Command ask = {.env = command->env, .program = command->program};
  strings_add(ctx->arena, &ask.argv, "ccache", "--get-config", "extra_files_to_hash");
  if (!commands_run(ctx, &ask, 1)) return false;
  if (!command_succeeded(&ask)) return true; // It will say so itself
  const char *files = str_trim(ctx->arena, ask.output);
  vec_push(ctx->arena, &command->env,
           str_format(ctx->arena, "CCACHE_EXTRAFILES=%s%s%s", files, *files ? ":" : "", file));
  return true;
}

// A compile has the key that it has without cuweld, unless it keeps its PTX. A script may give nvcc
// any options.
static int run_ccache(Cli *cli, Command *command) {
  Context *ctx = cli->ctx;
  Strings line = line_under_ccache(&command->argv);
  NvccArguments arguments = nvcc_arguments(ctx->arena, &line);
  if (!nvcc_find(&arguments, "-c -dc -dw")) return finish_with(cli, command);
  vec_push(ctx->arena, &command->env, compiler_path_without_cuweld(ctx->arena));
  if (!options_keep_ptx(&cli->link)) return finish_with(cli, command);
  ProgramKind kind = program_kind(ctx->arena, line.items[0]);
  if (kind == PROGRAM_NVCC) nvcc_line_read(context_aside(ctx), &line, &arguments);
  if ((kind == PROGRAM_OTHER || compiles_modules(&arguments)) &&
      !add_to_ccache_key(ctx, command, own_path(ctx->arena, "libexec/cuweld-hook/kept-ptx.key")))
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
  if (str_equal(name, "ccache")) return run_ccache(cli, &command);
  if (str_equal(name, "fatbinary"))
    return run_fatbinary(ctx, &command) ? signals_status_of(command.status) : EXIT_FAILURE;
  if (!str_equal(name, "ptxas")) return run_linker(cli, program, argv);
  note_ptxas(ctx->arena, argv);
  return finish_with(cli, &command);
}
