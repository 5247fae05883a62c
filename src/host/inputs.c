// Finds the files that a linker's line names, by the rules of the linker in use. It searches the
// folders for each -l, and replaces each linker script by the inputs that the script names.
#include "host/private.h"

#include <string.h>

enum { SCRIPT_DEPTH_LIMIT = 64, SCRIPT_INPUT_LIMIT = 1 << 18, SCRIPT_SIZE_LIMIT = 32 << 20 };

// The place where an input is named: an item of the line, and any scripts that it has led to.
typedef struct Mention {
  Input input;     // The fields that all inputs named there have in common
  Strings scripts; // The open scripts, outermost first
  size_t *named;   // How many inputs all scripts have named so far
} Mention;

InputFile *inputs_open(const Inputs *inputs, const char *path) {
  Arena *arena = inputs->ctx->arena;
  InputFile *file = map_get(&inputs->open->files, path);
  FileProbe sniff;
  if (file || map_has(&inputs->open->absent, path)) return file;
  if (!sniff_file(&inputs->open->scratch, path, &sniff)) {
    map_add(arena, &inputs->open->absent, path);
    return NULL;
  }
  file = arena_new(arena, InputFile);
  *file = (InputFile){.path = path, .sniff = sniff};
  map_put(arena, &inputs->open->files, path, file);
  return file;
}

bool input_map(Context *ctx, InputFile *file) {
  if (!file->mapped) file->mapped = file_map(ctx, file->path, &file->bytes);
  return file->mapped;
}

const Processor *inputs_processor(const Inputs *inputs) {
  return inputs->machine ? processor_of(inputs->machine) : processor_native();
}

bool input_is_foreign(const Inputs *inputs, const InputFile *file) {
  return inputs->machine && file->sniff.machine && file->sniff.machine != inputs->machine;
}

static void learn_machine(Inputs *inputs, const InputFile *file) {
  if (inputs->machine || !file) return;
  inputs->machine = file->sniff.machine;
  inputs->first_file = file->path;
}

static InputFile *open_usable(const Inputs *inputs, const char *folder, const char *name) {
  InputFile *file = inputs_open(inputs, path_join(inputs->ctx->arena, folder, name));
  return file && !input_is_foreign(inputs, file) ? file : NULL;
}

InputFile *inputs_search(const Inputs *inputs, const char *name, bool only_static) {
  Arena *arena = inputs->ctx->arena;
  bool exact = name[0] == ':';
  const char *shared = exact || only_static ? NULL : str_format(arena, "lib%s.so", name);
  const char *other = exact ? name + 1 : str_format(arena, "lib%s.a", name);
  vec_each(folder, &inputs->folders) {
    InputFile *file = shared ? open_usable(inputs, *folder, shared) : NULL;
    if (file || (file = open_usable(inputs, *folder, other))) return file;
  }
  return NULL;
}

static void add_input(Inputs *inputs, Input input) {
  input.place = inputs->list.count;
  vec_push(inputs->ctx->arena, &inputs->list, arena_copy(inputs->ctx->arena, &input, sizeof input));
}

static bool add_script(Inputs *inputs, InputFile *file, Mention place);

static bool add_found(Inputs *inputs, InputFile *file, const char *spelling, Mention place) {
  if (file && file->sniff.kind == FILE_OTHER) return add_script(inputs, file, place);
  learn_machine(inputs, file);
  place.input.kind = file ? INPUT_FILE : INPUT_MISSING;
  place.input.file = file;
  place.input.spelling = spelling;
  add_input(inputs, place.input);
  return true;
}

static bool add_library(Inputs *inputs, const char *name, Mention place) {
  return add_found(inputs, inputs_search(inputs, name, place.input.state.only_static),
                   str_format(inputs->ctx->arena, "-l%s", name), place);
}

static bool is_in_sysroot(Arena *arena, const LinkLine *line, const char *script) {
  const char *root = *line->sysroot ? path_real(arena, line->sysroot) : NULL;
  const char *real = root ? path_real(arena, script) : NULL;
  return real && str_starts(real, str_format(arena, "%s/", root));
}

// A relative name in a script is tried beside the script, then in the current folder, and then
// where -l looks. mold tries the current folder first.
static bool add_named_by_script(Inputs *inputs, const char *name, Mention place) {
  Arena *arena = inputs->ctx->arena;
  const LinkLine *line = inputs->line;
  const char *script = *vec_last(&place.scripts);
  if (str_starts(name, "-l")) return add_library(inputs, name + 2, place);
  if (name[0] == '/' && is_in_sysroot(arena, line, script))
    name = str_format(arena, "%s%s", line->sysroot, name);
  else
    name = line_rooted(arena, line, name);
  InputFile *file = line->flavor == FLAVOR_MOLD ? inputs_open(inputs, name) : NULL;
  if (!file) file = inputs_open(inputs, path_join(arena, path_folder(arena, script), name));
  if (!file) file = inputs_open(inputs, name);
  if (!file && name[0] != '/') file = inputs_search(inputs, str_format(arena, ":%s", name), false);
  return add_found(inputs, file, file ? file->path : name, place);
}

static bool run_step(Inputs *inputs, const ScriptStep *step, Mention place) {
  Arena *arena = inputs->ctx->arena;
  place.input.state.as_needed |= step->as_needed;
  if (step->kind == SCRIPT_INPUT || step->kind == SCRIPT_INCLUDE)
    return add_named_by_script(inputs, step->text, place);
  if (step->kind == SCRIPT_FOLDER) {
    strings_add_once(arena, &inputs->folders, line_rooted(arena, inputs->line, step->text));
  } else if (step->kind == SCRIPT_UNDEFINED) {
    vec_push(arena, &inputs->line->undefined, step->text);
  } else {
    place.input.kind = step->kind == SCRIPT_GROUP_START ? INPUT_GROUP_START : INPUT_GROUP_END;
    add_input(inputs, place.input);
  }
  return true;
}

static bool may_open_script(Context *ctx, const Mention *place, const char *path) {
  vec_each(outer, &place->scripts) {
    if (str_equal(*outer, path) ||
        (str_equal(path_base(*outer), path_base(path)) && path_same_file(*outer, path)))
      return fail(ctx, "input-loop", "linker scripts name each other in a loop: %s -> %s",
                  strings_join(ctx->arena, &place->scripts, " -> "), path);
  }
  return place->scripts.count < SCRIPT_DEPTH_LIMIT ||
         fail(ctx, "limit-exceeded", "%s: linker scripts are nested more than %d deep", path,
              SCRIPT_DEPTH_LIMIT);
}

static bool add_script(Inputs *inputs, InputFile *file, Mention place) {
  Context *ctx = inputs->ctx;
  if (!may_open_script(ctx, &place, file->path)) return false;
  // A pipe is passed over, since reading it would take its text away from the linker.
  if (!file->mapped && (!path_is_file(file->path) || !input_map(ctx, file))) return true;
  if (file->bytes.size > SCRIPT_SIZE_LIMIT && !memchr(file->bytes.data, 0, SCRIPT_SIZE_LIMIT))
    return fail(ctx, "limit-exceeded", "%s: a linker script holds more than %d MiB", file->path,
                SCRIPT_SIZE_LIMIT >> 20);
  Script script = script_parse(ctx->arena, file->bytes);
  if ((*place.named += script.steps.count) > SCRIPT_INPUT_LIMIT)
    return fail(ctx, "limit-exceeded", "%s: linker scripts name more than %d inputs in all",
                file->path, SCRIPT_INPUT_LIMIT);
  if (!place.input.script) place.input.script = file->path;
  vec_push(ctx->arena, &place.scripts, file->path);
  place.input.fixed |= !script.only_inputs;
  vec_each(step, &script.steps) {
    if (!run_step(inputs, step, place)) return false;
  }
  return true;
}

static bool add_item(Inputs *inputs, const LineItem *item, size_t *named) {
  Arena *arena = inputs->ctx->arena;
  Mention place = {.input = {.state = item->state, .item = item}, .named = named};
  if (item->kind == ITEM_GROUP_START || item->kind == ITEM_GROUP_END) {
    place.input.kind = item->kind == ITEM_GROUP_START ? INPUT_GROUP_START : INPUT_GROUP_END;
    add_input(inputs, place.input);
    return true;
  }
  if (item->state.binary) return true;
  if (item->kind == ITEM_LIBRARY) return add_library(inputs, item->text, place);
  const char *path = line_rooted(arena, inputs->line, item->text);
  InputFile *file = inputs_open(inputs, path);
  if (!file && item->kind == ITEM_SCRIPT)
    file = inputs_search(inputs, str_format(arena, ":%s", path), false);
  place.input.fixed = item->kind == ITEM_SCRIPT;
  return add_found(inputs, file, path, place);
}

// Adds the folders that GNU ld and gold search without being told. lld and mold have none, and rely
// on the compiler's -L options.
static void add_default_folders(Inputs *inputs) {
  Arena *arena = inputs->ctx->arena;
  const LinkLine *line = inputs->line;
  if (line->no_default_folders || line->flavor > FLAVOR_GOLD) return;
  const char *triplet = str_format(
      arena, "%s-linux-gnu",
      machine_name(arena, inputs->machine ? inputs->machine : processor_native()->machine));
  const char *list =
      line->flavor == FLAVOR_BFD
          ? str_format(arena,
                       "/usr/local/lib/%1$s /lib/%1$s /usr/lib/%1$s /usr/local/lib64 /lib64 "
                       "/usr/lib64 /usr/local/lib /lib /usr/lib /usr/%1$s/lib",
                       triplet)
          : str_format(arena, "/lib/%1$s /usr/lib/%1$s /lib /usr/lib", triplet);
  Strings folders = str_split(arena, list, " ");
  vec_each(folder, &folders)
    vec_push(arena, &inputs->folders, str_format(arena, "%s%s", line->sysroot, *folder));
}

bool inputs_find(Context *ctx, LinkLine *line, Inputs *inputs) {
  *inputs = (Inputs){.ctx = ctx, .line = line, .open = arena_new(ctx->arena, OpenFiles)};
  inputs->open->scratch.arena = ctx->arena;
  Map seen = {0};
  vec_each(folder, &line->folders) {
    if (map_add(ctx->arena, &seen, *folder)) vec_push(ctx->arena, &inputs->folders, *folder);
  }
  // The processor is learnt from a file that is named by its path, which is certain to be linked. A
  // library that a search finds first might be one that the linker passes over.
  vec_each(item, &line->items) {
    if (item->kind == ITEM_FILE && !item->state.binary && !inputs->machine)
      learn_machine(inputs, inputs_open(inputs, line_rooted(ctx->arena, line, item->text)));
  }
  add_default_folders(inputs);
  size_t named = 0;
  vec_each(item, &line->items) {
    if (!add_item(inputs, item, &named)) return false;
  }
  return true;
}

Inputs inputs_copy(const Inputs *inputs) {
  Inputs copy = *inputs;
  copy.list.capacity = copy.folders.capacity = 0; // So that each list is copied before it grows
  return copy;
}

bool inputs_add(Inputs *inputs, const char *spelling, InputState state) {
  size_t named = 0;
  Mention place = {.input = {.state = state}, .named = &named};
  if (str_starts(spelling, "-l")) return add_library(inputs, spelling + 2, place);
  return add_found(inputs, inputs_open(inputs, spelling), spelling, place);
}

bool inputs_are_found(const Inputs *inputs) {
  vec_each(input, &inputs->list) {
    if ((*input)->kind == INPUT_MISSING) return false;
  }
  return true;
}

bool inputs_report_missing(const Inputs *inputs) {
  bool ok = true;
  vec_each(each, &inputs->list) {
    const char *spelling = (*each)->spelling;
    Span ignored;
    if ((*each)->kind != INPUT_MISSING) continue;
    if (str_starts(spelling, "-l")) {
      ok = fail(inputs->ctx, "unreadable-input", "cannot find %s", spelling);
    } else if (!file_map(inputs->ctx, spelling, &ignored)) {
      report_fix(inputs->ctx, *vec_last(&inputs->ctx->diagnostics),
                 "check its path, and that the step which makes it has succeeded");
      ok = false;
    }
  }
  return ok;
}
