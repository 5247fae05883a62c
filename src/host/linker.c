// Finds the real linker: the one that the compiler driver would have run if cuweld had not taken
// its place. It also tells which of the four known linkers that is.
#include "host/private.h"

#include "runtime/hook/hook.h"

#include <string.h>
#include <unistd.h>

static Strings gcc_options(Arena *arena) {
  const char *options = env_value("COLLECT_GCC_OPTIONS");
  return words_split(arena, span_of_text(options ? options : ""));
}

bool gcc_was_given(Arena *arena, const char *option) {
  Strings options = gcc_options(arena);
  return strings_contain(&options, option);
}

// Returns the name of the linker that GCC was asked for. Its collect2 runs real-ld whatever
// -fuse-ld says, so the choice is found only among GCC's own options.
static const char *name_under_gcc(Arena *arena) {
  Strings options = gcc_options(arena);
  const char *name = "ld";
  vec_each(option, &options) {
    const char *choice = str_after(*option, "-fuse-ld=");
    if (choice) name = str_format(arena, "ld.%s", choice);
  }
  return name;
}

// Returns true for any copy of cuweld, and not only this one. Otherwise two installations could
// each take the other for the real linker, and run each other for ever.
static bool is_cuweld(Arena *arena, const char *path) {
  const char *real = path_real(arena, path), *folder = real ? path_folder(arena, real) : NULL;
  return !real || str_equal(path_base(real), "cuweld") || str_ends(folder, "/libexec/cuweld") ||
         str_ends(folder, "/libexec/cuweld-hook") || path_same_file(real, "/proc/self/exe");
}

static bool is_our_folder(Arena *arena, const char *folder) {
  const char *link = path_join(arena, folder, "real-ld");
  return path_is_file(link) && is_cuweld(arena, link);
}

// Without the hook, clang finds cuweld on COMPILER_PATH or through -B, and leaves no sign of which
// linker it would have chosen otherwise. So it is run again with its own line, less cuweld's
// folders, and asked with -print-prog-name. Returns the path that it prints, or NULL.
static const char *ask_parent_clang(Context *ctx, const char *name) {
  Arena *arena = ctx->arena;
  Command ask = {.program = path_real(arena, str_format(arena, "/proc/%d/exe", getppid()))};
  Strings pieces = str_split(arena, ask.program ? path_base(ask.program) : NULL, "-");
  Span text;
  if (!pieces.count || !str_listed(pieces.items[0], "clang clang++ flang") ||
      strings_contain(&pieces, "wrapper") ||
      !file_read(arena, str_format(arena, "/proc/%d/cmdline", getppid()), &text))
    return NULL;
  for (Reader reader = reader_at(text, 0); reader_left(&reader);) {
    const char *word = read_string(&reader);
    if (ask.argv.count && str_equal(*vec_last(&ask.argv), "-B") && is_our_folder(arena, word))
      ask.argv.count--;
    else if (word[0] == '@' ? path_is_file(word + 1)
                            : !str_starts(word, "-B") || !is_our_folder(arena, word + 2))
      vec_push(arena, &ask.argv, word);
  }
  vec_push(arena, &ask.argv, str_format(arena, "-print-prog-name=%s", name));
  Strings folders = str_split(arena, env_value("COMPILER_PATH"), ":"), others = {0};
  vec_each(folder, &folders) {
    if (!is_our_folder(arena, *folder)) vec_push(arena, &others, *folder);
  }
  vec_push(arena, &ask.env,
           str_format(arena, "COMPILER_PATH=%s", strings_join(arena, &others, ":")));
  Strings lines = str_split(arena, commands_run(ctx, &ask, 1) ? ask.output : NULL, "\n");
  return lines.count && strchr(*vec_last(&lines), '/') ? *vec_last(&lines) : NULL;
}

static const char *find_in(Arena *arena, const char *list, const char *name) {
  Strings folders = str_split(arena, list, ":");
  vec_each(folder, &folders) {
    const char *path = path_join(arena, *folder, name);
    if (path_is_program(path) && !is_cuweld(arena, path)) return path;
  }
  return NULL;
}

static const char *const flavor_names[] = {"bfd", "gold", "lld", "mold"};

// The flavor is one piece of the name, as in x86_64-linux-gnu-ld.gold and ld.lld-19.
static bool flavor_of_name(Arena *arena, const char *path, LinkerFlavor *flavor) {
  Strings pieces = str_split(arena, path ? path_base(path) : NULL, "-.");
  for (LinkerFlavor each = FLAVOR_BFD; each <= FLAVOR_MOLD; each++) {
    if (!strings_contain(&pieces, flavor_names[each])) continue;
    *flavor = each;
    return true;
  }
  return false;
}

// The real path is tried first, since `ld` is often a symbolic link to one of the others.
static bool flavor_of_names(Arena *arena, Linker *linker) {
  return flavor_of_name(arena, path_real(arena, linker->path), &linker->flavor) ||
         flavor_of_name(arena, linker->name, &linker->flavor);
}

static const char *find_by_name(Context *ctx, const char **name) {
  Arena *arena = ctx->arena;
  const char *folders = env_value("COMPILER_PATH"), *found = NULL;
  if (str_equal(path_base(*name), "real-ld")) {
    found = find_in(arena, folders, "real-ld");
    if (!found) found = find_in(arena, folders, "collect-ld");
    *name = name_under_gcc(arena);
  } else {
    found = strchr(*name, '/') && !is_cuweld(arena, *name)
                ? *name
                : ask_parent_clang(ctx, path_base(*name));
    if (found && (!path_is_program(found) || is_cuweld(arena, found))) found = NULL;
    *name = path_base(*name);
  }
  if (!found) found = find_in(arena, folders, *name);
  return found ? found
               : find_in(arena, env_value("PATH") ? env_value("PATH") : "/usr/bin:/bin", *name);
}

bool linker_find(Context *ctx, const char *name, const char *program, Linker *linker) {
  *linker = (Linker){program, name, FLAVOR_BFD};
  bool was_typed = !strchr(name, '/') && !str_equal(name, "real-ld");
  if (!program || is_cuweld(ctx->arena, program)) {
    linker->path = find_by_name(ctx, &name);
    if (!was_typed) linker->name = linker->path;
  }
  if (!linker->path)
    return fail(ctx, "missing-tool", "cannot find the host linker %s on COMPILER_PATH or PATH",
                name);
  flavor_of_names(ctx->arena, linker);
  return true;
}

Command linker_command(Arena *arena, const Linker *linker) {
  Command command = {.program = linker->path};
  vec_push(arena, &command.argv, linker->name);
  vec_push(arena, &command.env, HOOK_VARIABLE);
  return command;
}

// A linker that is a script is not asked, since it might do anything when it is run.
void linker_identify(Context *ctx, Linker *linker) {
  if (flavor_of_names(ctx->arena, linker) || !path_is_binary(linker->path)) return;
  Command ask = linker_command(ctx->arena, linker);
  vec_push(ctx->arena, &ask.argv, "--version");
  Strings words = str_split(ctx->arena, commands_run(ctx, &ask, 1) ? ask.output : NULL, " \n");
  if (strings_contain(&words, "gold")) linker->flavor = FLAVOR_GOLD;
  if (strings_contain(&words, "LLD")) linker->flavor = FLAVOR_LLD;
  if (strings_contain(&words, "mold")) linker->flavor = FLAVOR_MOLD;
}
