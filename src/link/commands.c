#include "link/commands.h"

#include "base/path.h"
#include "base/process.h"

typedef struct Script {
  Link *link;
  Arena *arena;
  Buffer text;
  const char *stem; // Starts the name of each file that the commands make
  size_t files;
} Script;

static bool is_linked(const Link *link, const HostObject *object) {
  return object->device.modules.count &&
         !(object->device.modules.items[0]->id &&
           map_has(&link->passed, object->device.modules.items[0]->id));
}

static const char *obstacle(const Link *link) {
  Arena *arena = link->ctx->arena;
  vec_each(library, &link->plan.libraries) {
    if ((*library)->used)
      return str_format(arena, "nvcc cannot link device code of the shared library %s",
                        (*library)->path);
  }
  if (link->plan.missing.count) return "nvcc cannot leave device symbols to a later link";
  vec_each(image, &link->plan.images) {
    if (image->strategy > STRATEGY_LTO) return "nvcc has nothing like -O";
  }
  vec_each(each, &link->selection.objects) {
    const HostObject *object = *each;
    if (object->device.modules.count > 1 && object->kind == FILE_OBJECT)
      return str_format(arena, "nvlink reads only the first module of %s", object->name);
    if (link->selection.replace_links && object->device.linked_ids.count &&
        (!object_is_only_device_link(object) || object->is_member || object->input->script))
      return str_format(arena, "the device link in %s cannot be taken off the line", object->name);
    if (object->device.modules.count &&
        span_contains(span_of_text(object->input->file->path), "/cuweld-"))
      return "cuweld compiles its .cu files: compile them with `nvcc -dc` first";
  }
  return NULL;
}

static void add_command(Script *script, const Strings *words, const char *into) {
  Strings target = {0};
  if (into) vec_push(script->arena, &target, into);
  buffer_format(&script->text, "%s%s%s\n", command_text(script->arena, words), into ? " > " : "",
                command_text(script->arena, &target));
}

static const char *ending_for(FileKind kind) {
  static const char *const endings[] = {[FILE_OBJECT] = ".o",
                                        [FILE_FATBIN] = ".fatbin",
                                        [FILE_CUBIN] = ".cubin",
                                        [FILE_PTX] = ".ptx",
                                        [FILE_LTOIR] = ".ltoir"};
  return endings[kind];
}

// nvcc knows a file by its ending, and takes every member of an archive. ar cannot tell two members
// of one name apart, so a member is cut out by its place.
static const char *file_for_nvcc(Script *script, const HostObject *object) {
  const InputFile *file = object->input->file;
  const char *ending = ending_for(object->kind);
  if (!object->is_member && str_ends(file->path, ending))
    return path_as_word(script->arena, file->path);
  const char *copy = str_format(script->arena, "%s-%zu%s", script->stem, ++script->files, ending);
  Strings words = {0};
  HostArchive *archive =
      object->is_member ? catalog_archive(&script->link->catalog, object->input->file) : NULL;
  ArchiveMember member;
  if (!archive)
    strings_add(script->arena, &words, "cat", path_as_word(script->arena, file->path));
  else if (archive->archive.thin &&
           archive_member(script->link->ctx, &archive->archive, object->offset, &member))
    strings_add(script->arena, &words, "cat",
                path_join(script->arena, path_folder(script->arena, file->path), member.name));
  else
    strings_add(script->arena, &words, "dd", str_format(script->arena, "if=%s", file->path),
                "status=none", "iflag=skip_bytes,count_bytes",
                str_format(script->arena, "skip=%td", object->bytes.data - file->bytes.data),
                str_format(script->arena, "count=%zu", object->bytes.size));
  buffer_format(&script->text, "# %s\n", str_printable(script->arena, object->name));
  add_command(script, &words, copy);
  return copy;
}

static bool add_device_link(Script *script, const char *output) {
  Link *link = script->link;
  Arena *arena = script->arena;
  const Image *image = &link->plan.images.items[0];
  const char *nvcc = toolkit_require_tool(link->ctx, link->toolbox.toolkit, "nvcc");
  Strings words = {0};
  strings_add(arena, &words, nvcc, "-dlink", "-Xcompiler", "-fPIC");
  vec_each(arch, &image->arches)
    vec_push(arena, &words,
             str_format(arena, "-gencode=arch=%s,code=%s", arch_name(arena, "compute_", *arch),
                        arch_name(arena, "sm_", *arch)));
  if (image->strategy == STRATEGY_LTO) vec_push(arena, &words, "-dlto");
  if (!link->plan.dropped.count) strings_add(arena, &words, "-Xnvlink", "-ignore-host-info");
  vec_each(option, &link->options->nvlink) strings_add(arena, &words, "-Xnvlink", *option);
  vec_each(each, &link->selection.objects) {
    const HostObject *object = *each;
    if (!is_linked(link, object) || module_is_device_runtime(object->device.modules.items[0]))
      continue;
    if (module_is_debug(object->device.modules.items[0])) strings_add_once(arena, &words, "-G");
    const char *file = file_for_nvcc(script, object);
    strings_add_once(arena, &words, file);
  }
  strings_add(arena, &words, "-o", output);
  if (nvcc) add_command(script, &words, NULL);
  return nvcc != NULL;
}

// The word as the host link must have it, or NULL if it comes off the line.
static const char *host_word(const Link *link, const char *word) {
  vec_each(each, &link->inputs.list) {
    const Input *input = *each;
    if (!input->edited || input->script) continue;
    bool library = input->item->kind == ITEM_LIBRARY;
    if (!str_equal(library ? str_after(word, "-l") : word, input->item->text)) continue;
    if (!input->replacement.count) return NULL;
    if (library && str_equal(input->spelling, input->file->path)) return input->spelling;
  }
  return word;
}

static void add_linker_word(Script *script, Strings *words, const char *word, bool is_driver) {
  if (is_driver && word[0] == '-' && word[1] != 'l') vec_push(script->arena, words, "-Xlinker");
  vec_push(script->arena, words, word);
}

static void add_host_link(Script *script, const Strings *command, const char *object,
                          bool is_driver) {
  Link *link = script->link;
  Strings words = {0}, libraries = {0};
  vec_each(word, command) {
    const char *kept = host_word(link, *word);
    if (kept) vec_push(script->arena, &words, kept);
    if (word == command->items && object) vec_push(script->arena, &words, object);
  }
  vec_each(each, &link->selection.objects) {
    const Input *input = (*each)->input;
    bool added = !input->item, holds_cuda = input->file->sniff.has_cuda;
    bool late = (size_t)(each - link->selection.objects.items) >= link->selection.line_objects;
    if (added ||
        ((*each)->is_member && !input->state.whole_archive && (holds_cuda || late || !is_driver)) ||
        str_starts(path_base(input->file->path), "libcudart"))
      strings_add_once(script->arena, &libraries,
                       str_starts(input->spelling, "-l") && !(*each)->is_member
                           ? input->spelling
                           : input->file->path);
  }
  if (!is_driver) vec_push(script->arena, &libraries, "-lc");
  if (libraries.count) add_linker_word(script, &words, "--start-group", is_driver);
  vec_each(library, &libraries) add_linker_word(script, &words, *library, is_driver);
  if (libraries.count) add_linker_word(script, &words, "--end-group", is_driver);
  for (size_t i = 0; i + 1 < link->additions.options.count; i++)
    if (str_equal(link->additions.options.items[i], "-rpath"))
      add_linker_word(script, &words,
                      str_format(script->arena, "-rpath=%s", link->additions.options.items[i + 1]),
                      is_driver);
  add_command(script, &words, NULL);
}

const char *plain_commands(Link *link, const Strings *command, bool is_driver) {
  Arena *arena = link->ctx->arena;
  const char *reason = obstacle(link);
  if (reason) {
    report(link->ctx, SEVERITY_ERROR, "no-plain-commands",
           "no plain commands do the link of %s: %s", link->line.output, reason);
    return NULL;
  }
  Script script = {link,
                   arena,
                   {.arena = arena},
                   .stem = str_format(arena, "%s-dlink", path_as_word(arena, link->line.output))};
  const char *object = link->alone ? link->line.output : str_format(arena, "%s.o", script.stem);
  if (!link->plan.images.count)
    object = NULL;
  else if (!add_device_link(&script, object))
    return NULL;
  if (!link->alone) add_host_link(&script, command, object, is_driver);
  return buffer_text(&script.text);
}
