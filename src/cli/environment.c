// Makes the environment of the command under cuweld, so that its links come back to cuweld.
//
// GCC runs a `real-ld` that it finds on COMPILER_PATH ahead of any other linker, and no other
// program looks for that name. Every other link is reached by the hook (runtime/hook/hook.c),
// through LD_PRELOAD. So COMPILER_PATH usually gets libexec/cuweld-hook, which has no linker but
// `real-ld`. Where the hook cannot be loaded, it gets libexec/cuweld, which has cuweld under the
// other linkers' names too, and clang then takes those.
#include "cli/cli.h"

#include "runtime/hook/hook.h"

#include <string.h>
#include <unistd.h>

const char *own_path(Arena *arena, const char *name) {
  const char *self = path_real(arena, "/proc/self/exe");
  return path_join(arena, self ? path_folder(arena, path_folder(arena, self)) : "", name);
}

const char *linker_folder(Context *ctx) {
  const char *folder = own_path(ctx->arena, "libexec/cuweld");
  if (!path_is_program(path_join(ctx->arena, folder, "real-ld")))
    report_fix(ctx, report(ctx, SEVERITY_ERROR, "broken-install", "%s/real-ld is missing", folder),
               "keep bin/cuweld in the tree that `cmake --install` made, or link to it");
  else if (strchr(folder, ':'))
    report_fix(ctx,
               report(ctx, SEVERITY_ERROR, "broken-install",
                      "COMPILER_PATH cannot hold %s, which has a colon in it", folder),
               "install cuweld in another folder");
  else
    return folder;
  return NULL;
}

static bool is_own_folder(Arena *arena, const char *folder) {
  return path_same_file(folder, own_path(arena, "libexec/cuweld-hook")) ||
         path_same_file(folder, own_path(arena, "libexec/cuweld"));
}

bool is_under_cuweld(Arena *arena) {
  Strings folders = str_split(arena, env_value("COMPILER_PATH"), ":");
  return folders.count && is_own_folder(arena, folders.items[0]);
}

const char *compiler_path_without_cuweld(Arena *arena) {
  const char *old = env_value("COMPILER_PATH");
  if (is_under_cuweld(arena)) old = strchr(old, ':') ? strchr(old, ':') + 1 : NULL;
  return old ? str_format(arena, "COMPILER_PATH=%s", old) : "COMPILER_PATH";
}

// Adds to `env` a change that puts `entry` first or last in a variable's list. A list that has the
// entry already keeps its value.
static void add_to_list(Arena *arena, Strings *env, const char *name, const char *entry,
                        bool first) {
  const char *old = env_value(name);
  Strings entries = str_split(arena, old, ": ");
  if (strings_contain(&entries, entry)) entry = old, old = NULL;
  vec_push(arena, env,
           old ? str_format(arena, "%s=%s:%s", name, first ? entry : old, first ? old : entry)
               : str_format(arena, "%s=%s", name, entry));
}

// Tells whether LD_PRELOAD can name a file in this folder. Its entries end at a space or a colon,
// and the dynamic linker expands what follows a dollar sign.
static bool can_preload(const char *folder) { return !strpbrk(folder, " :$"); }

static Strings hook_environment_at(Cli *cli, const char *folder) {
  Arena *arena = cli->ctx->arena;
  const char *self = path_real(arena, "/proc/self/exe");
  Strings env = {0};
  if (!can_preload(folder) || !path_is_folder(folder)) {
    trace(cli->ctx, "no hook: %s is missing, or LD_PRELOAD cannot name it", folder);
    return env;
  }
  add_to_list(arena, &env, "LD_PRELOAD", path_join(arena, folder, HOOK_FILE), false);
  strings_add(arena, &env, str_format(arena, HOOK_VARIABLE "=%s", self),
              str_format(arena, HOOK_NVCC_VARIABLE "=%s", self));
  return env;
}

Strings hook_environment(Cli *cli) {
  return hook_environment_at(cli, own_path(cli->ctx->arena, "libexec/" HOOK_FOLDER));
}

Strings hook_environment_anywhere(Cli *cli) {
  const char *folder = own_path(cli->ctx->arena, "libexec/" HOOK_FOLDER);
  const char *link = can_preload(folder) ? NULL : temp_path(cli->ctx, HOOK_FOLDER);
  bool is_linked = link && (path_is_folder(link) || symlink(folder, link) == 0);
  return hook_environment_at(cli, is_linked ? link : folder);
}

// Lets a build find the nvcc of NVIDIA's pip packages, which put nothing on PATH, where Makefiles
// and CMake look for it. This applies if the packages were installed with cuweld and no other
// toolkit comes first. PATH gets nvcc's true folder, since builds find the rest of the toolkit from
// there, and CMake gets a toolchain file that knows how these packages are laid out.
static void offer_nvcc_of_pip(Cli *cli, Strings *env) {
  Arena *arena = cli->ctx->arena;
  if (!env_value("PATH") || is_under_cuweld(arena) || path_find_program(arena, "nvcc")) return;
  const Toolkit *toolkit = toolkit_beside_cuweld(cli->ctx, "nvcc");
  if (!toolkit || !toolkit_is_from_pip(toolkit)) return;
  const Toolkit *first = toolkit_try(cli->ctx, cli->link.cuda_home, "nvcc", 0);
  if (!first || !str_equal(first->root, toolkit->root)) return;
  add_to_list(arena, env, "PATH", path_folder(arena, toolkit_tool(arena, toolkit, "nvcc")), false);
  if (!env_value("CMAKE_TOOLCHAIN_FILE"))
    vec_push(arena, env,
             str_format(arena, "CMAKE_TOOLCHAIN_FILE=%s",
                        own_path(arena, "lib/cmake/cuweld/pip.cmake")));
}

Strings command_environment(Cli *cli) {
  Arena *arena = cli->ctx->arena;
  Strings env = options_to_environment(cli), hook = hook_environment(cli);
  const char *cache = env_value("CUWELD_CACHE_DIR"), *old = env_value("COMPILER_PATH");
  const char *folder = own_path(arena, hook.count ? "libexec/cuweld-hook" : "libexec/cuweld");
  if (cache)
    vec_push(arena, &env, str_format(arena, "CUWELD_CACHE_DIR=%s", path_absolute(arena, cache)));
  strings_extend(arena, &env, &hook);
  offer_nvcc_of_pip(cli, &env);
  Strings folders = str_split(arena, old, ":");
  if (!folders.count || !path_same_file(folders.items[0], folder))
    vec_push(arena, &env,
             str_format(arena, "COMPILER_PATH=%s%s%s", folder, old ? ":" : "", old ? old : ""));
  return env;
}
