#include "link/output.h"

#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void remove_file(const char *path) {
  if (path_is_file(path)) unlink(path);
}

static bool is_an_input(const Link *link) {
  vec_each(input, &link->inputs.list) {
    if ((*input)->file && path_same_file((*input)->file->path, link->line.output)) return true;
  }
  return false;
}

// A linker writes its output's name into maps and dependency files, and into the version table of
// a file with no soname.
static bool may_record_name(const Link *link) {
  static const char recorders[] = "Map* M print-map dependency-file* default-symver save-temps* "
                                  "plugin-opt=save-temps "
                                  "time-trace* reproduce* separate-debug-file* thinlto-index-only*";
  vec_each(word, &link->words) {
    const char *name = *word + strspn(*word, "-");
    if (name != *word &&
        (str_listed(name, recorders) || (!link->line.soname && str_starts(name, "version-script"))))
      return true;
  }
  vec_each(item, &link->line.items) {
    if (item->kind == ITEM_SCRIPT) return true;
  }
  return false;
}

// The name is fixed, so the next link removes what a killed one left.
static const char *draft_path(const Link *link) {
  Arena *arena = link->ctx->arena;
  const char *output = link->line.output, *folder = path_folder(arena, output);
  const char *name = str_format(arena, DRAFT_PREFIX "%s", path_base(output));
  struct stat status;
  if (stat(output, &status) == 0 || access(folder, W_OK) != 0 || strlen(name) > NAME_MAX ||
      may_record_name(link))
    return output;
  return path_join(arena, folder, name);
}

bool output_begin(Link *link) {
  const char *output = link->line.output;
  if (path_is_file(output) && is_an_input(link))
    return fail(link->ctx, "usage", "the output %s is also an input", output);
  // A running program may have the old file mapped, and not every linker makes a new one.
  remove_file(output);
  link->draft = draft_path(link);
  if (link->draft == output) return true;
  remove_file(link->draft);
  strings_add(link->ctx->arena, &link->words, "-o", link->draft);
  return true;
}

// A shared library links with undefined symbols, so a module that cuweld missed would only show
// when the library is loaded.
static bool registers_every_module(Link *link) {
  Context *ctx = link->ctx;
  const char *output = link->line.output;
  Span bytes;
  ElfFile elf;
  ElfSymbols symbols;
  if (!link->line.shared || !path_is_file(link->draft)) return true;
  if (!file_map(ctx, link->draft, &bytes) || !elf_read(ctx, output, bytes, &elf) ||
      !elf_symbols(ctx, &elf, SHT_DYNSYM, &symbols))
    return false;
  vec_each(symbol, &symbols) {
    const char *id = str_after(symbol->name, REGISTER_PREFIX);
    if (id && !symbol->section)
      return fail(ctx, "code-lost",
                  "the host linker took the object of %s into %s, and cuweld did not foresee it: "
                  "name that object on the line",
                  module_id_source(ctx->arena, id), output);
  }
  return true;
}

// A build would link again each time for want of our temporary files, so the linker stands in for
// them.
static bool mend_dependency_file(Link *link, const char *linker) {
  Context *ctx = link->ctx;
  const char *path = link->line.dependency_file;
  Span text;
  if (!path || !ctx->temp_dir || !file_read(ctx->arena, path, &text)) return true;
  Buffer mended = {.arena = ctx->arena};
  const char *rest = (const char *)text.data;
  for (const char *at = NULL; (at = strstr(rest, ctx->temp_dir));) {
    buffer_format(&mended, "%.*s%s", (int)(at - rest), rest, linker);
    rest = at + strlen(ctx->temp_dir);
    rest += strcspn(rest, " :\n");
  }
  buffer_add_text(&mended, rest);
  return file_write(ctx, path, buffer_span(&mended));
}

bool output_finish(Link *link, const char *linker) {
  const char *output = link->line.output;
  if (!files_unchanged(link->ctx) || !registers_every_module(link) ||
      !mend_dependency_file(link, linker))
    return false;
  return link->draft == output || rename(link->draft, output) == 0 ||
         fail(link->ctx, "cannot-write", "cannot write %s: %s", output, strerror(errno));
}

void output_discard(const Link *link) { remove_file(link->draft); }
