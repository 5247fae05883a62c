#include "host/linker.h"

#include "base/file.h"
#include "base/path.h"
#include "format/words.h"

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

// collect2 calls real-ld whatever -fuse-ld says.
static const char *name_under_gcc(Arena *arena) {
  Strings options = gcc_options(arena);
  const char *name = "ld";
  vec_each(option, &options) {
    const char *choice = str_after(*option, "-fuse-ld=");
    if (choice) name = str_format(arena, "ld.%s", choice);
  }
  return name;
}

// clang and icx export nothing of how they chose the linker, so it is read from the parent process.
typedef struct Clang {
  const char *program; // NULL if the parent is something else
  Strings arguments;
} Clang;

static Clang parent_clang(Context *ctx) {
  Arena *arena = ctx->arena;
  Clang clang = {.program = path_real(arena, str_format(arena, "/proc/%d/exe", getppid()))};
  Span text = {0};
  if (!clang.program || !strstr(path_base(clang.program), "clang") ||
      !file_read(arena, str_format(arena, "/proc/%d/cmdline", getppid()), &text))
    return (Clang){0};
  Strings words = {0};
  for (Reader reader = reader_at(text, 0); reader_left(&reader);)
    vec_push(arena, &words, read_string(&reader));
  words_expand(ctx, &words, &clang.arguments);
  return clang;
}

static const char *name_under_clang(const Clang *clang, const char *name) {
  const char *path = NULL, *choice = NULL;
  vec_each(word, &clang->arguments) {
    if (str_starts(*word, "--ld-path=")) path = str_after(*word, "--ld-path=");
    if (str_starts(*word, "-fuse-ld=")) choice = str_after(*word, "-fuse-ld=");
  }
  if (path) return path;
  return choice && choice[0] == '/' ? choice : name;
}

// Its -B folders, COMPILER_PATH, then its own folder, where icx keeps an lld.
static Strings folders_under_clang(Arena *arena, const Clang *clang, const Strings *compiler_path) {
  Strings folders = {0};
  const Strings *arguments = &clang->arguments;
  for (size_t i = 1; i < arguments->count; i++) {
    const char *folder = str_after(arguments->items[i], "-B");
    if (folder && !*folder && i + 1 < arguments->count) folder = arguments->items[++i];
    if (folder) vec_push(arena, &folders, folder);
  }
  strings_extend(arena, &folders, compiler_path);
  if (arguments->count && strchr(arguments->items[0], '/'))
    vec_push(arena, &folders, path_folder(arena, arguments->items[0]));
  if (clang->program) vec_push(arena, &folders, path_folder(arena, clang->program));
  return folders;
}

// Another installation's links are passed over too: each would find the other, for ever.
static bool is_cuweld(Arena *arena, const char *path) {
  const char *real = path_real(arena, path);
  return !real || str_equal(path_base(real), "cuweld") || strstr(real, "/libexec/cuweld/") ||
         path_same_file(real, "/proc/self/exe");
}

static const char *find_in(Arena *arena, const Strings *folders, const char *name) {
  vec_each(folder, folders) {
    const char *path = path_join(arena, *folder, name);
    if (path_is_program(path) && !is_cuweld(arena, path)) return path;
  }
  return NULL;
}

// `ld` is often a link to one of the others.
static Flavor flavor_of(Arena *arena, const char *path) {
  const char *real = path_real(arena, path);
  const char *names = str_format(arena, "%s %s", path_base(path), real ? path_base(real) : "");
  if (strstr(names, "mold")) return FLAVOR_MOLD;
  if (strstr(names, "lld")) return FLAVOR_LLD;
  return strstr(names, "gold") ? FLAVOR_GOLD : FLAVOR_BFD;
}

bool linker_find(Context *ctx, const char *name, Linker *linker) {
  Arena *arena = ctx->arena;
  Strings folders = str_split(arena, env_value("COMPILER_PATH"), ":");
  Strings path = str_split(arena, env_value("PATH") ? env_value("PATH") : "/usr/bin:/bin", ":");
  const char *found = NULL;
  if (str_equal(path_base(name), "real-ld")) {
    found = find_in(arena, &folders, "real-ld");
    if (!found) found = find_in(arena, &folders, "collect-ld");
    name = name_under_gcc(arena);
  } else {
    Clang clang = parent_clang(ctx);
    folders = folders_under_clang(arena, &clang, &folders);
    name = name_under_clang(&clang, name);
    if (strchr(name, '/')) found = path_is_program(name) && !is_cuweld(arena, name) ? name : NULL;
    if (!found) name = path_base(name);
  }
  if (!found) found = find_in(arena, &folders, name);
  if (!found) found = find_in(arena, &path, name);
  if (!found)
    return fail(ctx, "missing-tool", "cannot find the host linker %s on COMPILER_PATH or PATH",
                name);
  *linker = (Linker){found, flavor_of(arena, found)};
  return true;
}
