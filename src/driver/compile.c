#include "driver/compile.h"

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "driver/manifest.h"
#include "driver/names.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

// A source that the cache did not have.
typedef struct Miss {
  SourceFile *source;
  Digest key;
  const char *input, *output, *depfile;
} Miss;

static bool read_source(Context *ctx, SourceFile *source, Span *text) {
  bool piped = str_equal(source->path, "-");
  if (!file_read(ctx->arena, piped ? "/dev/stdin" : source->path, text))
    return fail(ctx, "unreadable-input", "cannot read %s: %s", source->path, strerror(errno));
  if (piped) source->path = temp_write(ctx, "stdin.cu", *text);
  return source->path != NULL;
}

// A file for the source at `index`, named after its source so that a linker's messages make sense.
static const char *scratch_path(Context *ctx, const SourceFile *source, size_t index,
                                const char *suffix) {
  const char *folder = temp_path(ctx, str_format(ctx->arena, "source%zu", index));
  if (!folder) return NULL;
  folder_create(ctx->arena, folder, 0700); // A failure shows when the file is written
  char *name = str_copy(ctx->arena, with_suffix(ctx->arena, path_base(source->path), suffix));
  for (char *at = name; *at; at++)
    if (!isalnum((unsigned char)*at) && !strchr("._-+", *at)) *at = '_';
  return path_join(ctx->arena, folder, name);
}

// nvcc pastes a source's name into shell commands between double quotes. A name that the shell
// would act on is therefore reached through an #include.
static const char *safe_input(Context *ctx, const SourceFile *source, size_t index) {
  const char *path = path_absolute(ctx->arena, source->path);
  if (!strpbrk(path, "$`\"\\")) return source->path;
  const char *proxy =
      scratch_path(ctx, source, index, strrchr(path, '.') ? strrchr(path, '.') : "");
  const char *text =
      str_format(ctx->arena, strchr(path, '"') ? "#include <%s>\n" : "#include \"%s\"\n", path);
  return proxy && file_write(ctx, proxy, span_of_text(text)) ? proxy : NULL;
}

static bool plan_miss(Driver *driver, const Compile *compile, size_t index, Miss *miss,
                      Command *command) {
  Context *ctx = driver->ctx;
  miss->input = safe_input(ctx, miss->source, index);
  miss->output = scratch_path(ctx, miss->source, index, ".out");
  miss->depfile = scratch_path(ctx, miss->source, index, ".d");
  if (!miss->input || !miss->output || !miss->depfile) return false;
  Strings *argv = &command->argv;
  strings_extend(ctx->arena, &command->env, &driver->options.keeping_ptx);
  strings_add(ctx->arena, &command->env, NVCC_VARIABLES); // Their words are among the options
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
         fail(ctx, "tool-failed", "nvcc wrote no output for %s", miss->source->path);
}

static bool collect(Driver *driver, const Compile *compile, const Miss *miss,
                    const Command *command) {
  Context *ctx = driver->ctx;
  SourceFile *source = miss->source;
  source->messages = command->output;
  if (!command_succeeded(command)) {
    // Its messages go out as they are, since editors read them.
    Command silent = *command;
    silent.output = "";
    return command_report_failure(ctx, &silent, source->path);
  }
  if (compile->phase == PHASE_PREPROCESS)
    return read_product(ctx, miss, miss->output, &source->result);
  Span rule;
  if (!read_product(ctx, miss, miss->depfile, &rule)) return false;
  source->files = depfile_read(ctx->arena, str_of_span(ctx->arena, rule));
  if (miss->input != source->path && source->files.count) source->files.items[0] = source->path;
  return compile->phase == PHASE_DEPENDENCIES ||
         read_product(ctx, miss, miss->output, &source->result);
}

static bool run_misses(Driver *driver, const Compile *compile, const KnownCompile *known,
                       const Miss *misses, Command *commands, size_t count) {
  struct timespec start;
  clock_gettime(CLOCK_REALTIME, &start);
  if (!commands_run(driver->ctx, commands, count)) return false;
  bool ok = true;
  for (size_t i = 0; i < count; i++) {
    if (!collect(driver, compile, &misses[i], &commands[i]))
      ok = false;
    else if (!known->obstacle)
      manifest_store(driver, compile, known, misses[i].key, misses[i].source, start);
  }
  return ok;
}

bool compile_sources(Driver *driver, Compile *compile) {
  Context *ctx = driver->ctx;
  Miss *misses = arena_array(ctx->arena, Miss, compile->sources.count);
  Command *commands = arena_array(ctx->arena, Command, compile->sources.count);
  size_t count = 0;
  bool is_wanted = driver->cache.folder && compile->phase == PHASE_OBJECT && compile->sources.count;
  KnownCompile known =
      is_wanted ? compile_known(driver, compile) : (KnownCompile){.obstacle = "no cache"};
  for (size_t i = 0; i < compile->sources.count; i++) {
    SourceFile *source = &compile->sources.items[i];
    double start = clock_ms();
    Span text;
    if (!read_source(ctx, source, &text)) return false;
    misses[count] = (Miss){source, .key = manifest_key(&known, source, text)};
    if (is_wanted && known.obstacle)
      trace(ctx, "%s is not cached: %s", source->path, known.obstacle);
    if (!known.obstacle && manifest_load(driver, misses[count].key, source))
      trace_step(ctx, start, "%s: object from the cache", source->path);
    else if (plan_miss(driver, compile, i, &misses[count], &commands[count]))
      count++;
    else
      return false;
  }
  bool ok = !count || run_misses(driver, compile, &known, misses, commands, count);
  vec_each(source, &compile->sources) {
    if (source->messages) buffer_add_text(&driver->messages, source->messages);
  }
  return ok;
}

static bool write_result(Driver *driver, const SourceFile *source, const char *path, Span bytes) {
  if (str_equal(path, "-") || str_equal(path, "/dev/stdout")) {
    buffer_add_span(&driver->output, bytes);
    return true;
  }
  if (path_same_file(path, source->path))
    return fail(driver->ctx, "usage", "%s is both a source and the output", path);
  return file_write(driver->ctx, path, bytes);
}

bool source_save_depfile(Driver *driver, const Compile *compile, const SourceFile *source,
                         const char *target) {
  const DepfileOptions *options = &compile->depfile;
  if (!options->wanted) return true;
  const char *path = options->path ? options->path : with_suffix(driver->ctx->arena, target, ".d");
  // When several sources share one file, it holds the rules of all.
  Buffer rules = {.arena = driver->ctx->arena};
  for (const SourceFile *each = options->path ? compile->sources.items : source; each <= source;
       each++)
    buffer_add_span(&rules, depfile_rule(driver, options, target, &each->files));
  return write_result(driver, source, path, buffer_span(&rules));
}

bool source_save(Driver *driver, const Compile *compile, const SourceFile *source,
                 const char *path) {
  Arena *arena = driver->ctx->arena;
  const char *target =
      str_equal(path, "-") ? with_suffix(arena, path_base(source->path), ".o") : path;
  return source_save_depfile(driver, compile, source, target) &&
         write_result(driver, source, path, source->result);
}

bool sources_place(Driver *driver, const Compile *compile, Strings *line) {
  for (size_t i = 0; i < compile->sources.count; i++) {
    const SourceFile *source = &compile->sources.items[i];
    const char *path = scratch_path(driver->ctx, source, i, ".o");
    if (!path || !file_write(driver->ctx, path, source->result)) return false;
    line->items[source->place] = path;
  }
  return true;
}
