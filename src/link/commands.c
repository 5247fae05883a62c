// Writes the nvcc and host commands that do a link without cuweld, for people who cannot ship it.
#include "link/private.h"

// A shell script that is being written.
typedef struct Script {
  const Link *link;
  const LinkOutcome *outcome;
  Arena *arena;
  Buffer text;
  const char *stem; // The start of the name of each file that the commands make
  size_t files;     // How many copies of inputs they make so far
} Script;

static bool is_linked(const Image *image, const HostObject *object) {
  vec_each(module, &image->modules) {
    if (object->device.modules.count && *module == object->device.modules.items[0]) return true;
  }
  return false;
}

static bool is_replaced(const LinkOutcome *outcome, const HostObject *object) {
  vec_each(verdict, &outcome->decisions.verdicts) {
    if (verdict->fate == FATE_REPLACED &&
        outcome->decisions.links.items[verdict_at].object == object)
      return true;
  }
  return false;
}

// Returns why the plain tools cannot do this link, or NULL if they can.
static const char *obstacle(const LinkOutcome *outcome) {
  Arena *arena = outcome->selection->ctx->arena;
  if (outcome->plan.sharing.uses.count)
    return str_format(arena, "nvcc cannot link device code of the shared library %s",
                      outcome->plan.sharing.uses.items[0].library->path);
  if (outcome->selection->is_alone && outcome->plan.images.count > 1)
    return "nvcc writes one image into an object";
  if (outcome->selection->edits.stubs.count)
    return str_format(arena, "cuweld changes a symbol in a copy of %s",
                      outcome->selection->edits.stubs.items[0].holder->name);
  if (outcome->plan.missing.count) return "nvcc cannot leave device symbols to a later link";
  vec_each(image, &outcome->plan.images) {
    vec_each(module, &image->modules) {
      if ((*module)->is_offloaded)
        return str_format(arena, "nvcc cannot read %s, which is from clang's new offload driver",
                          (*module)->name);
    }
    if (image->gaps.count)
      return "nvcc cannot leave out only the kernels that need a file for other GPUs";
    if (image->strategy > STRATEGY_LTO || (image_at && options_optimize(image->options)))
      return "nvcc has nothing like -O";
    vec_each(module, &image->modules) {
      if (image->apart[module_at])
        return "nvcc's LTO cannot keep modules apart that differ in their options";
    }
  }
  vec_each(each, &outcome->selection->objects) {
    const HostObject *object = *each;
    if (object->device.modules.count > 1 && object->kind == FILE_OBJECT)
      return str_format(arena, "nvlink reads only the first module of %s", object->name);
    if (is_replaced(outcome, object) &&
        (!object_is_only_device_link(object) || object->is_member || object->input->script))
      return str_format(arena, "the device link in %s cannot be taken off the line", object->name);
  }
  return NULL;
}

// Adds a command to the script. Its output goes to the file `into`, unless that is NULL.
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

// Returns the path by which nvcc is to read an object, and first adds a command that makes a copy
// if one is needed. nvcc knows a file by its ending, and would take every member of an archive. ar
// cannot tell two members of one name apart, so a member is cut out by its offset.
static const char *file_for_nvcc(Script *script, const HostObject *object) {
  const InputFile *file = object->input->file;
  const char *ending = ending_for(object->kind);
  if (!object->is_member && str_ends(file->path, ending))
    return path_as_word(script->arena, file->path);
  const char *copy = str_format(script->arena, "%s-%zu%s", script->stem, ++script->files, ending);
  Strings words = {0};
  HostArchive *archive =
      object->is_member ? catalog_archive(script->outcome->selection->catalog, object->input->file)
                        : NULL;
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

static bool add_device_link(Script *script, const Image *image, const char *output) {
  const LinkOutcome *outcome = script->outcome;
  Arena *arena = script->arena;
  const char *nvcc = toolkit_require_tool(outcome->selection->ctx,
                                          script->link->tools.tool_runner.toolkit, "nvcc");
  Strings words = {0};
  strings_add(arena, &words, nvcc, "-dlink", "-Xcompiler", "-fPIC");
  vec_each(arch, &image->arches)
    vec_push(arena, &words,
             str_format(arena, "-gencode=arch=%s,code=%s", arch_name(arena, "compute_", *arch),
                        arch_name(arena, "sm_", *arch)));
  if (image->strategy == STRATEGY_LTO) vec_push(arena, &words, "-dlto");
  if (!outcome->plan.dropped.count) strings_add(arena, &words, "-Xnvlink", "-ignore-host-info");
  Strings lto = codegen_lto_words(arena, &image->lto, "-Xnvvm=");
  for (size_t i = 0; image->strategy == STRATEGY_LTO && i < lto.count; i++)
    strings_add(arena, &words, "-Xnvlink", lto.items[i]);
  vec_each(option, &image->options->nvlink) strings_add(arena, &words, "-Xnvlink", *option);
  vec_each(each, &outcome->selection->objects) {
    const HostObject *object = *each;
    if (!is_linked(image, object) || module_is_device_runtime(object->device.modules.items[0]))
      continue;
    if (module_is_debug(object->device.modules.items[0])) strings_add_once(arena, &words, "-G");
    const char *file = file_for_nvcc(script, object);
    strings_add_once(arena, &words, file);
  }
  strings_add(arena, &words, "-o", output);
  if (nvcc) add_command(script, &words, NULL);
  return nvcc != NULL;
}

// Returns a word of the user's command as the plain host link must have it, or NULL if it comes off
// the line.
static const char *host_word(const LinkOutcome *outcome, const char *word) {
  const Selection *selection = outcome->selection;
  vec_each(each, &selection->objects) {
    const Input *input = (*each)->input;
    if (input->item && str_equal(word, input->item->text) &&
        (is_replaced(outcome, *each) || file_kind_is_device_code((*each)->kind)))
      return NULL;
  }
  vec_each(redirect, &selection->edits.redirects) {
    const Input *input = selection->inputs.list.items[redirect->place];
    if (!input->script && str_equal(str_after(word, "-l"), input->item->text))
      return input->spelling;
  }
  return word;
}

static void add_linker_word(Script *script, Strings *words, const char *word, bool is_driver) {
  if (is_driver && word[0] == '-' && word[1] != 'l') vec_push(script->arena, words, "-Xlinker");
  vec_push(script->arena, words, word);
}

// Adds the user's `command`, with the device-link `objects` first. A group at its end repeats the
// libraries that have to be searched again, and has those that cuweld added.
static void add_host_link(Script *script, const Strings *command, const Strings *objects,
                          bool is_driver) {
  const LinkOutcome *outcome = script->outcome;
  Strings words = {0}, libraries = {0};
  vec_each(word, command) {
    const char *kept = host_word(outcome, *word);
    if (kept) vec_push(script->arena, &words, kept);
    if (word == command->items) strings_extend(script->arena, &words, objects);
  }
  vec_each(each, &outcome->selection->objects) {
    const Input *input = (*each)->input;
    bool added = !input->item, holds_cuda = input->file->sniff.has_cuda;
    bool late =
        (size_t)(each - outcome->selection->objects.items) >= outcome->selection->line_objects;
    if (added ||
        ((*each)->is_member && !input->state.whole_archive && (holds_cuda || late || !is_driver)) ||
        is_runtime_file(input->file->path))
      strings_add_once(script->arena, &libraries,
                       str_starts(input->spelling, "-l") && !(*each)->is_member
                           ? input->spelling
                           : input->file->path);
  }
  if (!is_driver) vec_push(script->arena, &libraries, "-lc");
  if (libraries.count) add_linker_word(script, &words, "--start-group", is_driver);
  vec_each(library, &libraries) add_linker_word(script, &words, *library, is_driver);
  if (libraries.count) add_linker_word(script, &words, "--end-group", is_driver);
  vec_each(folder, &outcome->selection->edits.run_paths)
    add_linker_word(script, &words, str_format(script->arena, "-rpath=%s", *folder), is_driver);
  add_command(script, &words, NULL);
}

const char *plain_commands(const Link *link, const LinkOutcome *outcome, const Strings *command,
                           bool is_driver) {
  Arena *arena = outcome->selection->ctx->arena;
  const char *reason = obstacle(outcome);
  vec_each(word, command) {
    if (str_ends(*word, ".cu"))
      reason = "cuweld compiles its .cu files: compile them with `nvcc -dc` first";
  }
  if (reason) {
    report(outcome->selection->ctx, SEVERITY_ERROR, "no-plain-commands",
           "no plain commands do the link of %s: %s", outcome->selection->line->output, reason);
    return NULL;
  }
  Script script = {
      link,
      outcome,
      arena,
      {.arena = arena},
      .stem = str_format(arena, "%s-dlink", path_as_word(arena, outcome->selection->line->output))};
  Strings objects = {0};
  vec_each(image, &outcome->plan.images) {
    const char *object = image_at ? str_format(arena, "%s%zu.o", script.stem, image_at + 1)
                                  : str_format(arena, "%s.o", script.stem);
    vec_push(arena, &objects,
             outcome->selection->is_alone ? outcome->selection->line->output : object);
    if (!add_device_link(&script, image, *vec_last(&objects))) return NULL;
  }
  if (!outcome->selection->is_alone) add_host_link(&script, command, &objects, is_driver);
  return buffer_text(&script.text);
}
