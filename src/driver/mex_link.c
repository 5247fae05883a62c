// Protects MATLAB and Octave from two ways in which the link of a mex file can end them. The link
// may write into a file that the interpreter has loaded, and it may leave a symbol undefined that
// the interpreter misses only when it calls the function.
#include "driver/private.h"

#include <stdio.h>
#include <unistd.h>

bool is_mex_file(const char *path) {
  return str_ends(path, ".mex") || str_ends(path, ".mexa64") || str_ends(path, ".oct");
}

bool octave_variables(Driver *driver, const char *mkoctfile, const char *names, Strings *words) {
  Arena *arena = driver->ctx->arena;
  Strings variables = str_split(arena, names, " ");
  Command *commands = arena_array(arena, Command, variables.count);
  for (size_t i = 0; i < variables.count; i++)
    strings_add(arena, &commands[i].argv, mkoctfile, "-p", variables.items[i]);
  if (!commands_run(driver->ctx, commands, variables.count)) return false;
  *words = (Strings){0};
  for (size_t i = 0; i < variables.count; i++) {
    if (!command_succeeded(&commands[i]))
      return command_report_failure(driver->ctx, &commands[i], variables.items[i]);
    Strings more = words_split(arena, span_of_text(commands[i].output));
    strings_extend(arena, words, &more);
  }
  return true;
}

static bool allows_undefined(const Strings *words) {
  vec_each(word, words) {
    if (str_listed(*word, "-Wl,-z,undefs -Wl,--unresolved-symbols=*")) return true;
  }
  return false;
}

// Octave's links leave Octave's own symbols to be found at run time, and with them any that the
// user forgot to define. So this adds --no-undefined, and names the libraries that every Octave has
// loaded, which leaves only the user's symbols undefined.
bool add_octave_symbol_check(Driver *driver, const char *mkoctfile) {
  Arena *arena = driver->ctx->arena;
  Strings folder, libraries;
  if (allows_undefined(&driver->argv)) return true;
  if (!octave_variables(driver, mkoctfile, "OCTLIBDIR", &folder) ||
      !octave_variables(driver, mkoctfile, "LIBOCTINTERP LIBOCTAVE LAPACK_LIBS BLAS_LIBS FLIBS",
                        &libraries))
    return false;
  strings_add(arena, &driver->argv, "-Wl,--no-undefined,--push-state,--as-needed",
              str_format(arena, "-L%s", strings_join(arena, &folder, " ")));
  vec_each(word, &libraries) {
    if (str_listed(*word, "-l* -L*")) vec_push(arena, &driver->argv, *word);
  }
  vec_push(arena, &driver->argv, "-Wl,--pop-state");
  return true;
}

// An earlier mex file, and the name under which it is hidden while the link runs.
typedef struct HiddenMexFile {
  const char *path, *hidden;
} HiddenMexFile;

// Removes the hidden file if the link has made a new one, and otherwise puts it back.
static void restore_or_remove(void *data) {
  const HiddenMexFile *file = data;
  if (path_is_file(file->path))
    unlink(file->hidden);
  else
    rename(file->hidden, file->path);
}

void hide_old_mex_file(Driver *driver, const char *path) {
  Arena *arena = driver->ctx->arena;
  HiddenMexFile *file = arena_new(arena, HiddenMexFile);
  *file = (HiddenMexFile){
      path, str_format(arena, "%s/.cuweld-%d-old", path_folder(arena, path), getpid())};
  // A job with a temporary folder runs its command as a child, and so lives to clean up after it.
  if (path_is_file(path) && temp_path(driver->ctx, "") && rename(path, file->hidden) == 0)
    context_defer(driver->ctx, restore_or_remove, file);
}

bool guard_direct_mex_link(Driver *driver, const Strings *words, const char *output) {
  Arena *arena = driver->ctx->arena;
  if (!strings_contain(words, "-shared")) return true;
  hide_old_mex_file(driver, output);
  if (allows_undefined(words)) return true;
  if (strings_contain(words, "-lmex"))
    vec_push(arena, &driver->argv, "-Wl,--no-undefined");
  else if (!str_ends(output, ".mexa64") && path_find_program(arena, "mkoctfile"))
    return add_octave_symbol_check(driver, "mkoctfile");
  return true;
}
