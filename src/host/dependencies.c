// Finds the shared libraries that a link's output will load. It follows the DT_NEEDED entries of
// the libraries on the line, and looks for each name where the dynamic linker would.
#include "host/private.h"

#include <string.h>

typedef struct DependencyWalk {
  const Inputs *inputs;
  Dependencies found;
  Map names; // The set of names, and of real paths, that have been seen
} DependencyWalk;

static bool is_system_library(Arena *arena, const char *path) {
  const char *real = path_real(arena, path);
  return !real || str_starts(real, "/usr/lib/") || str_starts(real, "/usr/lib64/") ||
         str_starts(real, "/lib/") || str_starts(real, "/lib64/");
}

static void visit(DependencyWalk *walk, InputFile *file, const char *name, const Dependency *parent,
                  const Input *input) {
  Context *ctx = walk->inputs->ctx;
  if (!file->sniff.has_cuda && !file->sniff.has_modules &&
      is_system_library(ctx->arena, file->path))
    return;
  Dependency *dependency = arena_new(ctx->arena, Dependency);
  *dependency = (Dependency){.file = file, .parent = parent, .input = input};
  Context *probe = context_aside(ctx);
  if (!input_map(probe, file) || !elf_read(probe, file->path, file->bytes, &dependency->elf))
    return;
  dependency->dynamic = elf_dynamic_info(ctx->arena, &dependency->elf);
  dependency->name = dependency->dynamic.soname ? dependency->dynamic.soname : name;
  map_add(ctx->arena, &walk->names, dependency->name);
  const char *real = path_real(ctx->arena, file->path);
  if (real && map_add(ctx->arena, &walk->names, str_format(ctx->arena, "file %s", real)))
    vec_push(ctx->arena, &walk->found, dependency);
}

// Adds the folders of a colon-separated list. $ORIGIN stands for the folder of `origin_file`.
static void add_path(Arena *arena, Strings *folders, const char *list, const char *origin_file) {
  Strings entries = str_split(arena, list, ":");
  vec_each(entry, &entries) {
    const char *rest = str_after(*entry, "$ORIGIN");
    if (!rest) rest = str_after(*entry, "${ORIGIN}");
    vec_push(arena, folders,
             rest ? str_format(arena, "%s%s", path_folder(arena, origin_file), rest) : *entry);
  }
}

// Returns the folders in which to look for the libraries that `user` needs. First come those that
// the dynamic linker searches, in its order, and then those that only the link's line names.
static Strings search_folders(const DependencyWalk *walk, const Dependency *user) {
  Arena *arena = walk->inputs->ctx->arena;
  const LinkLine *line = walk->inputs->line;
  Strings folders = {0};
  for (const Dependency *at = user->dynamic.runpath ? NULL : user; at; at = at->parent)
    add_path(arena, &folders, at->dynamic.runpath ? NULL : at->dynamic.rpath, at->file->path);
  add_path(arena, &folders, env_value("LD_LIBRARY_PATH"), line->output);
  add_path(arena, &folders, user->dynamic.runpath, user->file->path);
  vec_each(list, &line->rpath_links) add_path(arena, &folders, *list, line->output);
  vec_each(list, &line->rpaths) add_path(arena, &folders, *list, line->output);
  strings_extend(arena, &folders, &walk->inputs->folders);
  strings_add(arena, &folders, "/usr/local/lib", path_folder(arena, user->file->path));
  return folders;
}

static void visit_needed(DependencyWalk *walk, const Dependency *user) {
  Arena *arena = walk->inputs->ctx->arena;
  Strings folders = search_folders(walk, user), here = {0};
  vec_push(arena, &here, "");
  vec_each(name, &user->dynamic.needed) {
    if (map_has(&walk->names, *name)) continue;
    vec_each(folder, strchr(*name, '/') ? &here : &folders) {
      InputFile *file = inputs_open(walk->inputs, path_join(arena, *folder, *name));
      if (!file || file->sniff.kind != FILE_SHARED || input_is_foreign(walk->inputs, file))
        continue;
      map_add(arena, &walk->names, *name);
      // If libraries need each other in a loop, this may be the old output, which the link
      // replaces.
      if (!path_same_file(file->path, walk->inputs->line->output))
        visit(walk, file, *name, user, user->input);
      break;
    }
  }
}

Dependencies dependencies_find(const Inputs *inputs) {
  DependencyWalk walk = {.inputs = inputs};
  vec_each(each, &inputs->list) {
    const Input *input = *each;
    if (!input->file ||
        (input->file->sniff.kind != FILE_SHARED && input->file->sniff.kind != FILE_PROGRAM))
      continue;
    const char *path = input->file->path;
    visit(&walk, input->file, str_starts(input->spelling, "-l") ? path_base(path) : path, NULL,
          input);
  }
  vec_each(dependency, &walk.found) visit_needed(&walk, *dependency);
  return walk.found;
}
