#include "driver/compile.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "driver/manifest.h"
#include "driver/names.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

// A unit that the cache did not have.
typedef struct Miss {
  Unit *unit;
  Digest key;
  const char *input, *output, *depfile;
} Miss;

static bool read_source(Context *ctx, Unit *unit, Span *text) {
  bool piped = str_equal(unit->source, "-");
  if (!file_read(ctx->arena, piped ? "/dev/stdin" : unit->source, text))
    return fail(ctx, "unreadable-input", "cannot read %s: %s", unit->source, strerror(errno));
  if (piped) unit->source = temp_write(ctx, "stdin.cu", *text);
  return unit->source != NULL;
}

// A file for the unit at `index`, named after its source so that a linker's messages make sense.
static const char *scratch_path(Context *ctx, const Unit *unit, size_t index, const char *suffix) {
  const char *folder = temp_path(ctx, str_format(ctx->arena, "unit%zu", index));
  if (!folder) return NULL;
  folder_create(ctx->arena, folder, 0700); // A failure shows when the file is written
  char *name = str_copy(ctx->arena, with_suffix(ctx->arena, path_base(unit->source), suffix));
  for (char *at = name; *at; at++)
    if (!isalnum((unsigned char)*at) && !strchr("._-+", *at)) *at = '_';
  return path_join(ctx->arena, folder, name);
}

// nvcc pastes a source's name into shell commands between double quotes. A name that the shell
// would act on is therefore reached through an #include.
static const char *safe_input(Context *ctx, const Unit *unit, size_t index) {
  const char *path = path_absolute(ctx->arena, unit->source);
  if (!strpbrk(path, "$`\"\\")) return unit->source;
  const char *proxy = scratch_path(ctx, unit, index, strrchr(path, '.') ? strrchr(path, '.') : "");
  const char *text =
      str_format(ctx->arena, strchr(path, '"') ? "#include <%s>\n" : "#include \"%s\"\n", path);
  return proxy && file_write(ctx, proxy, span_of_text(text)) ? proxy : NULL;
}

static bool plan_miss(Driver *driver, const Compile *compile, size_t index, Miss *miss,
                      Command *command) {
  Context *ctx = driver->ctx;
  miss->input = safe_input(ctx, miss->unit, index);
  miss->output = scratch_path(ctx, miss->unit, index, ".out");
  miss->depfile = scratch_path(ctx, miss->unit, index, ".d");
  if (!miss->input || !miss->output || !miss->depfile) return false;
  Strings *argv = &command->argv;
  vec_push(ctx->arena, argv, driver->nvcc);
  strings_extend(ctx->arena, argv, &compile->options);
  if (compile->phase == PHASE_DEPENDENCIES)
    strings_add(ctx->arena, argv, "-M", "-o", miss->depfile);
  else if (compile->phase == PHASE_PREPROCESS)
    strings_add(ctx->arena, argv, "-E", "-o", miss->output);
  else
    strings_add(ctx->arena, argv, "-c", "-o", miss->output, "-MD", "-MF", miss->depfile);
  strings_add(ctx->arena, argv, "-MT", "object", miss->input);
  return true;
}

static bool read_product(Context *ctx, const Miss *miss, const char *path, Span *bytes) {
  return file_read(ctx->arena, path, bytes) ||
         fail(ctx, "tool-failed", "nvcc wrote no output for %s", miss->unit->source);
}

static bool collect(Driver *driver, const Compile *compile, const Miss *miss,
                    const Command *command) {
  Context *ctx = driver->ctx;
  Unit *unit = miss->unit;
  unit->messages = command->output;
  if (!command_succeeded(command)) {
    // Its messages go out as they are, since editors read them.
    Command silent = *command;
    silent.output = "";
    return command_report_failure(ctx, &silent, unit->source);
  }
  if (compile->phase == PHASE_PREPROCESS)
    return read_product(ctx, miss, miss->output, &unit->result);
  Span rule;
  if (!read_product(ctx, miss, miss->depfile, &rule)) return false;
  unit->files = depfile_read(ctx->arena, str_of_span(ctx->arena, rule));
  if (miss->input != unit->source && unit->files.count) unit->files.items[0] = unit->source;
  return compile->phase == PHASE_DEPENDENCIES ||
         read_product(ctx, miss, miss->output, &unit->result);
}

static bool run_misses(Driver *driver, const Compile *compile, const Miss *misses,
                       Command *commands, size_t count) {
  struct timespec start;
  clock_gettime(CLOCK_REALTIME, &start);
  if (!commands_run(driver->ctx, commands, count)) return false;
  bool ok = true;
  for (size_t i = 0; i < count; i++) {
    if (collect(driver, compile, &misses[i], &commands[i]))
      manifest_store(driver, compile, misses[i].key, misses[i].unit, start);
    else
      ok = false;
  }
  return ok;
}

bool compile_units(Driver *driver, Compile *compile) {
  Context *ctx = driver->ctx;
  Miss *misses = arena_array(ctx->arena, Miss, compile->units.count);
  Command *commands = arena_array(ctx->arena, Command, compile->units.count);
  size_t count = 0;
  for (size_t i = 0; i < compile->units.count; i++) {
    Unit *unit = &compile->units.items[i];
    double start = clock_ms();
    Span text;
    if (!read_source(ctx, unit, &text)) return false;
    misses[count] = (Miss){unit, .key = manifest_key(driver, compile, unit, text)};
    if (manifest_load(driver, compile, misses[count].key, unit))
      trace_step(ctx, start, "%s: object from the cache", unit->source);
    else if (plan_miss(driver, compile, i, &misses[count], &commands[count]))
      count++;
    else
      return false;
  }
  bool ok = !count || run_misses(driver, compile, misses, commands, count);
  vec_each(unit, &compile->units) {
    if (unit->messages) buffer_add_text(&driver->messages, unit->messages);
  }
  return ok;
}

static bool write_result(Driver *driver, const Unit *unit, const char *path, Span bytes) {
  if (str_equal(path, "-") || str_equal(path, "/dev/stdout")) {
    buffer_add_span(&driver->output, bytes);
    return true;
  }
  if (path_same_file(path, unit->source))
    return fail(driver->ctx, "usage", "%s is both a source and the output", path);
  return file_write(driver->ctx, path, bytes);
}

bool unit_save_depfile(Driver *driver, const Compile *compile, const Unit *unit,
                       const char *target) {
  const DepfileOptions *options = &compile->depfile;
  if (!options->wanted) return true;
  const char *path = options->path ? options->path : with_suffix(driver->ctx->arena, target, ".d");
  // When several sources share one file, it holds the rules of all.
  Buffer rules = {.arena = driver->ctx->arena};
  for (const Unit *each = options->path ? compile->units.items : unit; each <= unit; each++)
    buffer_add_span(&rules, depfile_rule(driver, options, target, &each->files));
  return write_result(driver, unit, path, buffer_span(&rules));
}

bool unit_save(Driver *driver, const Compile *compile, const Unit *unit, const char *path) {
  Arena *arena = driver->ctx->arena;
  const char *target =
      str_equal(path, "-") ? with_suffix(arena, path_base(unit->source), ".o") : path;
  return unit_save_depfile(driver, compile, unit, target) &&
         write_result(driver, unit, path, unit->result);
}

bool units_place(Driver *driver, const Compile *compile, Strings *line) {
  for (size_t i = 0; i < compile->units.count; i++) {
    const Unit *unit = &compile->units.items[i];
    const char *path = scratch_path(driver->ctx, unit, i, ".o");
    if (!path || !file_write(driver->ctx, path, unit->result)) return false;
    line->items[unit->place] = path;
    driver_export(driver, "CUWELD_REUSE_OUTPUT", "1");
  }
  return true;
}
