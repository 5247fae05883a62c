// Looks after the host link's output file. Where it can, cuweld has the real linker write a *draft*
// beside the output, and renames that once it is checked, so that the output appears whole or not
// at all. But linkers differ in what they do with an old file, a symbolic link or a device at the
// output's name. Where that would make a difference, the linker writes the output itself.
#include "link/private.h"

#include "shrink/shrink.h"
#include "tune/tune.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_plain_file(const char *path, struct stat *status) {
  return lstat(path, status) == 0 && S_ISREG(status->st_mode);
}

static void remove_file(const char *path) {
  if (is_plain_file(path, &(struct stat){0})) unlink(path);
}

static bool is_an_input(const Selection *selection) {
  vec_each(input, &selection->inputs.list) {
    if ((*input)->file && path_same_file((*input)->file->path, selection->line->output))
      return true;
  }
  return false;
}

// Whether renaming a draft gives the same result as the linker's own writing. Linkers write through
// a symbolic link and into an empty file, and mold writes into a file that has other hard links.
static bool can_use_draft(const Selection *selection) {
  const LinkLine *line = selection->line;
  struct stat status;
  bool is_plain = lstat(line->output, &status) != 0 ||
                  (S_ISREG(status.st_mode) && status.st_size && status.st_nlink == 1);
  // gold records the file's name in a shared library that has no soname, and the other linkers may
  // do so under a version script.
  return is_plain && !line->names_output &&
         !(line->shared && !line->soname &&
           (line->flavor == FLAVOR_GOLD || line->may_bind_local)) &&
         !str_equal(line->output, "-") &&
         access(path_folder(selection->ctx->arena, line->output), W_OK) == 0 &&
         strlen(DRAFT_PREFIX) + strlen(path_base(line->output)) <= NAME_MAX;
}

const char *output_begin(const Selection *selection, bool may_draft, Strings *words) {
  Arena *arena = selection->ctx->arena;
  const char *output = selection->line->output;
  if (path_is_file(output) && is_an_input(selection)) {
    report(selection->ctx, SEVERITY_ERROR, "usage", "the output %s is also an input", output);
    return NULL;
  }
  if (!may_draft || !can_use_draft(selection)) return output;
  // The draft's name is always the same, so the next link removes what a killed one left.
  const char *draft = path_join(arena, path_folder(arena, output),
                                str_format(arena, DRAFT_PREFIX "%s", path_base(output)));
  remove_file(draft);
  strings_add(arena, words, "-o", draft);
  return draft;
}

// Returns `log` with each `old` replaced by `name`.
static const char *with_name(Arena *arena, const char *log, const char *old, const char *name) {
  Buffer text = {.arena = arena};
  for (const char *at = NULL; (at = strstr(log, old)); log = at + strlen(old))
    buffer_format(&text, "%.*s%s", (int)(at - log), log, name);
  buffer_add_text(&text, log);
  return buffer_text(&text);
}

const char *output_named_in(const Selection *selection, const char *draft, const char *log) {
  Context *ctx = selection->ctx;
  vec_each(copy, &selection->edits.replacements) {
    if (copy->words.count == 1 && ctx->temp_dir && str_starts(copy->words.items[0], ctx->temp_dir))
      log = with_name(ctx->arena, log, copy->words.items[0],
                      selection->inputs.list.items[copy->place]->file->path);
  }
  log = with_name(ctx->arena, log, draft, selection->line->output);
  // A linker may also spell the folder in its own way, or leave it out.
  return with_name(ctx->arena, log, path_base(draft), path_base(selection->line->output));
}

bool output_names_draft(const Selection *selection, const char *draft) {
  Context *ctx = context_aside(selection->ctx);
  // The draft is mapped in a context of its own, since the job's mapped files count as inputs,
  // which must not change.
  Context own = {.arena = ctx->arena};
  Span bytes;
  ElfFile elf;
  bool names = false;
  if (draft != selection->line->output && file_map(&own, draft, &bytes) &&
      elf_read(ctx, draft, bytes, &elf))
    vec_each(section, &elf.sections)
      names |= str_listed(section->name, ".dynstr .comment") &&
               span_contains(section->data, path_base(draft));
  context_clean(&own);
  return names;
}

// Checks that a shared library has no undefined entry point. It links even with undefined symbols,
// so a module that cuweld missed would otherwise show only when the library is loaded.
static bool registers_every_module(const Selection *selection, const char *draft) {
  Context *ctx = selection->ctx;
  const char *output = selection->line->output;
  Span bytes;
  ElfFile elf;
  ElfSymbols symbols;
  if (!selection->line->shared || !selection->edits.tail.count || !path_is_file(draft)) return true;
  if (!file_map(ctx, draft, &bytes) || !elf_read(ctx, output, bytes, &elf) ||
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

// Warns if the output does not export the entry points by which it claims a foreign library's
// modules. Only the linker knows what a version script or the like hides. Another file's device
// link may yet take those modules, so this is no error.
static void warn_of_hidden_exports(const Selection *selection, const char *draft) {
  Context *ctx = selection->ctx;
  Span bytes;
  ElfFile elf;
  ElfSymbols symbols;
  Map exported = {0};
  if (!selection->edits.exports.count || !path_is_file(draft) || !file_map(ctx, draft, &bytes) ||
      !elf_read(ctx, draft, bytes, &elf) || !elf_symbols(ctx, &elf, SHT_DYNSYM, &symbols))
    return;
  vec_each(symbol, &symbols) map_add(ctx->arena, &exported, symbol->name);
  vec_each(export, &selection->edits.exports) {
    if (map_has(&exported, export->name)) continue;
    report_fix(ctx,
               report(ctx, SEVERITY_WARNING, "unsupported-input",
                      "%s cannot share the device code of %s when it is loaded, since a version "
                      "script or the like hides the symbols that this takes",
                      selection->line->output, export->library),
               "export `" REGISTER_PREFIX "*`, or link that library with cuweld");
    return;
  }
}

// Returns the path of the input that this temporary file has replaced, or else `linker`.
static const char *original_of(const Selection *selection, const char *temporary,
                               const char *linker) {
  vec_each(replacement, &selection->edits.replacements) {
    if (strings_contain(&replacement->words, temporary))
      return selection->inputs.list.items[replacement->place]->file->path;
  }
  return linker;
}

// Replaces cuweld's temporary files in the linker's dependency file by files that last. A build
// would otherwise link again each time, since the temporary files are gone.
static bool mend_dependency_file(const Selection *selection, const char *linker) {
  Context *ctx = selection->ctx;
  const char *path = selection->line->dependency_file;
  Span text;
  if (!path || !ctx->temp_dir || !file_read(ctx->arena, path, &text)) return true;
  Buffer mended = {.arena = ctx->arena};
  const char *rest = (const char *)text.data;
  for (const char *at = NULL; (at = strstr(rest, ctx->temp_dir));) {
    size_t length = strlen(ctx->temp_dir);
    length += strcspn(at + length, " :\n");
    buffer_add(&mended, rest, (size_t)(at - rest));
    for (const char *name =
             original_of(selection, str_of_span(ctx->arena, span_of(at, length)), linker);
         *name; name++)
      buffer_format(&mended, "%s%c", *name == ' ' ? "\\" : "", *name);
    rest = at + length;
  }
  buffer_add_text(&mended, rest);
  return file_write(ctx, path, buffer_span(&mended));
}

// Adds an object's modules and images, each with the PTX that its compile kept. The linker drops
// that PTX, so it has to come from the objects.
static bool add_fatbins(Context *ctx, const HostObject *object, Modules *fatbins) {
  ElfFile elf;
  modules_extend(ctx->arena, fatbins, &object->device.modules);
  if (!object->device.images.count) return true;
  if (!elf_read(ctx, object->name, object->bytes, &elf)) return false;
  vec_each(image, &object->device.images) {
    Module *module = module_of_fatbin(ctx->arena, NULL, *image);
    if (!kept_ptx_read(ctx, &elf, module->digest, &module->kept)) return false;
    vec_push(ctx->arena, fatbins, module);
  }
  return true;
}

// Carries out --tuning, and does nothing without that option. Returns false after reporting an
// error.
static bool tune_output(const Selection *selection, const LinkOptions *options, const char *draft) {
  Context *ctx = selection->ctx;
  TuningTarget target = {selection->line->output,
                         .path = options->tuning ? path_real(ctx->arena, draft) : NULL};
  if (!target.path || !path_is_file(target.path)) return true;
  vec_each(object, &selection->objects) {
    if ((*object)->kind == FILE_OBJECT && !add_fatbins(ctx, *object, &target.objects)) return false;
  }
  vec_each(library, &selection->dependencies) {
    if ((*library)->file->sniff.has_cuda || (*library)->file->sniff.has_modules)
      vec_push(ctx->arena, &target.libraries, (*library)->file->path);
  }
  return tuning_apply(ctx, options, &target);
}

// Carries out --shrink. The linker's own output is right, so a fault here is only a warning.
static void shrink_output(const Selection *selection, const LinkOptions *options,
                          const char *draft) {
  Context *ctx = selection->ctx;
  const char *path = options->shrink ? path_real(ctx->arena, draft) : NULL;
  if (!path || !path_is_file(path)) return;
  Context *aside = context_aside(ctx);
  ShrinkResult shrunk;
  double start = clock_ms();
  if (shrink_file(aside, selection->line->output, path, path,
                  &(ShrinkOptions){.is_final = options->is_final, .no_cache = options->no_cache},
                  &shrunk)) {
    report_all(ctx, &aside->diagnostics);
    trace_step(ctx, start, "shrank %s from %" PRIu64 " to %" PRIu64 " bytes",
               selection->line->output, shrunk.file_before, shrunk.file_after);
  } else if (!context_interrupted(ctx)) {
    Diagnostic *warning = report(ctx, SEVERITY_WARNING, "not-shrunk",
                                 "%s stays as the linker wrote it", selection->line->output);
    vec_each(each, &aside->diagnostics) report_detail(ctx, warning, "%s", (*each)->message);
  }
}

bool output_finish(const Selection *selection, const LinkOptions *options, const char *draft,
                   const char *linker) {
  const char *output = selection->line->output;
  bool ok = files_unchanged(selection->ctx) && registers_every_module(selection, draft) &&
            mend_dependency_file(selection, linker);
  if (ok) warn_of_hidden_exports(selection, draft);
  ok = ok && tune_output(selection, options, draft);
  if (ok) shrink_output(selection, options, draft);
  ok = ok && !context_interrupted(selection->ctx) &&
       (draft == output || rename(draft, output) == 0 ||
        fail(selection->ctx, "cannot-write", "cannot write %s: %s", output, strerror(errno)));
  if (!ok) remove_file(draft);
  return ok;
}

// GNU ld and gold remove the old output when a symbol is undefined. lld and mold leave it.
void output_abandon(const Selection *selection, const char *draft) {
  const char *output = selection->line->output;
  if (draft && (draft != output || context_interrupted(selection->ctx))) remove_file(draft);
  struct stat status;
  if (draft != output && selection->line->flavor <= FLAVOR_GOLD && stat(output, &status) == 0 &&
      S_ISREG(status.st_mode) && status.st_size && !path_same_file(output, "/proc/self/fd/1") &&
      !path_same_file(output, "/proc/self/fd/2") && !is_an_input(selection))
    unlink(output);
}
