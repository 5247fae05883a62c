// Runs nvcc on the .cu files of a line, side by side, and puts each result where the line wants it.
//
// A compile's *side files* are those that the host compiler writes beside the object, such as .gcno
// and .dwo.
#include "driver/private.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

// nvcc pastes the names of files into shell commands between double quotes, where the shell still
// acts on these characters.
#define SHELL_ACTS_ON "$`\"\\"

// One source's run of nvcc.
typedef struct NvccRun {
  SourceFile *source;
  const char *input, *output;
  const char *depfile; // NULL if no headers are to be listed
} NvccRun;

// Checks that the source can be read. Standard input is saved in a temporary file, which becomes
// the source's path.
static bool find_source(Context *ctx, SourceFile *source) {
  Span text;
  if (!str_equal(source->path, "-"))
    return access(source->path, R_OK) == 0 ||
           fail(ctx, "unreadable-input", "cannot read %s: %s", source->path, strerror(errno));
  if (!file_read(ctx->arena, "/dev/stdin", &text))
    return fail(ctx, "unreadable-input", "cannot read %s: %s", source->path, strerror(errno));
  source->path = temp_write(ctx, "stdin.cu", text);
  return source->path != NULL;
}

// Returns a temporary path for the source at `index`. The file is named after the source, so that a
// linker's messages about it make sense.
static const char *scratch_path(Context *ctx, const SourceFile *source, size_t index,
                                const char *suffix) {
  const char *folder = temp_path(ctx, str_format(ctx->arena, "source%zu", index));
  if (!folder) return NULL;
  folder_create(ctx->arena, folder, 0700); // A failure is reported when the file is written
  return path_join(ctx->arena, folder, plain_name(ctx->arena, source->path, suffix));
}

// Returns the path to give nvcc for a source. If the shell would act on a character in the real
// path, that is a temporary file which only includes the source.
static const char *safe_input(Context *ctx, const SourceFile *source, size_t index) {
  const char *path = path_absolute(ctx->arena, source->path);
  if (!strpbrk(path, SHELL_ACTS_ON)) return source->path;
  const char *including =
      scratch_path(ctx, source, index, strrchr(path, '.') ? strrchr(path, '.') : "");
  const char *text =
      str_format(ctx->arena, strchr(path, '"') ? "#include <%s>\n" : "#include \"%s\"\n", path);
  return including && file_write(ctx, including, span_of_text(text)) ? including : NULL;
}

// Tells whether the options ask for side files. The host compiler names them after the object, and
// writes that name into the object.
static bool has_side_files(const CompileJob *compile) {
  static const char *const signs[] = {"coverage",    "-fprofile-",    "-gsplit-dwarf",
                                      "-save-temps", "-fstack-usage", "-fcallgraph-info"};
  vec_each(option, &compile->options) {
    for (size_t i = 0; option_at && i < countof(signs); i++)
      if (strstr(*option, signs[i]) && (str_listed(option[-1], "-Xcompiler --compiler-options") ||
                                        str_listed(*option, "-Xcompiler=* --compiler-options=*")))
        return true;
  }
  return false;
}

// Tells whether nvcc can be given this path for its output. Otherwise nvcc writes a temporary file,
// and cuweld copies that.
static bool nvcc_can_write(const char *path) {
  return path && *path != '-' && !strpbrk(path, SHELL_ACTS_ON) && !str_starts(path, "/dev/") &&
         (path_is_file(path) || access(path, F_OK) != 0);
}

static void remove_file(void *path) { unlink(path); }

// Returns the file that nvcc is to write for the source at `index`. An object that only a link will
// read is temporary. If it has side files, it is written in the folder where those belong, under a
// name that gives them theirs, and is removed when cuweld ends.
static const char *choose_output(Context *ctx, const CompileJob *compile, size_t index) {
  const SourceFile *source = &compile->sources.items[index];
  if (compile->phase == PHASE_OBJECT && nvcc_can_write(source->output)) return source->output;
  if (source->output || !has_side_files(compile) || !nvcc_can_write(source->side_stem))
    return scratch_path(ctx, source, index, ".out");
  char *path = str_format(ctx->arena, "%s.cuweld-%d-%zu", source->side_stem, getpid(), index);
  context_defer(ctx, remove_file, path);
  return path;
}

// Fills in the run for the source at `index`, and the command that carries it out.
static bool plan_run(Driver *driver, const CompileJob *compile, size_t index, NvccRun *run,
                     Command *command) {
  Context *ctx = driver->ctx;
  *run = (NvccRun){.source = &compile->sources.items[index]};
  if (!find_source(ctx, run->source) || !(run->input = safe_input(ctx, run->source, index)) ||
      !(run->output = choose_output(ctx, compile, index)))
    return false;
  if (path_same_file(run->output, run->source->path))
    return fail(ctx, "usage", "%s is both a source and the output", run->output);
  Strings *argv = &command->argv;
  strings_extend(ctx->arena, &command->env, &driver->options.keeping_ptx);
  // nvcc's variables of options are unset, since their words are already among the options.
  strings_add(ctx->arena, &command->env, NVCC_VARIABLES);
  // Neither ccache nor sccache looks into -Xcompiler, so a hit would bring back no side file.
  bool is_cached = compile->cache && compile->phase == PHASE_OBJECT && !has_side_files(compile);
  if (is_cached) vec_push(ctx->arena, argv, compile->cache);
  // ccache must use its depend mode. Its usual `nvcc -E` shows only one of the passes over a
  // source, while -MD lists the headers of them all.
  if (is_cached) vec_push(ctx->arena, &command->env, "CCACHE_DEPEND=1");
  vec_push(ctx->arena, argv, driver->nvcc);
  strings_extend(ctx->arena, argv, &compile->options);
  if (compile->phase == PHASE_DEPENDENCIES) {
    run->depfile = run->output;
    strings_add(ctx->arena, argv, "-M", "-MT", "object");
  } else if (compile->phase == PHASE_OBJECT && (compile->depfile.wanted || is_cached)) {
    if (!(run->depfile = scratch_path(ctx, run->source, index, ".d"))) return false;
    strings_add(ctx->arena, argv, "-c", "-MD", "-MF", run->depfile, "-MT", "object");
  } else {
    vec_push(ctx->arena, argv, compile->phase == PHASE_OBJECT ? "-c" : "-E");
  }
  strings_add(ctx->arena, argv, "-o", run->output, run->input);
  return true;
}

static bool read_product(Context *ctx, const NvccRun *run, const char *path, Span *bytes) {
  return file_read(ctx->arena, path, bytes) ||
         fail(ctx, "tool-failed", "nvcc wrote no output for %s", run->source->path);
}

// Takes the messages, headers and result of a finished run into its source.
static bool collect(Driver *driver, const NvccRun *run, const Command *command) {
  Context *ctx = driver->ctx;
  SourceFile *source = run->source;
  // nvcc's messages are passed on unchanged, since editors read them.
  buffer_add_text(&driver->messages, command->output);
  if (!command_succeeded(command)) {
    Command silent = *command;
    silent.output = "";
    return command_report_failure(ctx, &silent, source->path);
  }
  if (run->depfile) {
    Span rule;
    if (!read_product(ctx, run, run->depfile, &rule)) return false;
    source->files = depfile_read(ctx->arena, str_of_span(ctx->arena, rule));
    if (run->input != source->path && source->files.count) source->files.items[0] = source->path;
  }
  source->is_written = run->output == source->output;
  return source->is_written || run->output == run->depfile ||
         read_product(ctx, run, run->output, &source->result);
}

bool compile_sources(Driver *driver, CompileJob *compile) {
  Context *ctx = driver->ctx;
  size_t count = compile->sources.count;
  NvccRun *runs = arena_array(ctx->arena, NvccRun, count);
  Command *commands = arena_array(ctx->arena, Command, count);
  for (size_t i = 0; i < count; i++)
    if (!plan_run(driver, compile, i, &runs[i], &commands[i])) return false;
  if (!commands_run(ctx, commands, count)) return false;
  bool ok = true;
  for (size_t i = 0; i < count; i++) ok &= collect(driver, &runs[i], &commands[i]);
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

bool source_save_depfile(Driver *driver, const CompileJob *compile, const SourceFile *source,
                         const char *target) {
  const DepfileOptions *options = &compile->depfile;
  if (!options->wanted) return true;
  const char *path = options->path ? options->path : with_suffix(driver->ctx->arena, target, ".d");
  // When -MF names one file for several sources, it holds the rules of all those so far.
  Buffer rules = {.arena = driver->ctx->arena};
  for (const SourceFile *each = options->path ? compile->sources.items : source; each <= source;
       each++)
    buffer_add_span(&rules, depfile_rule(driver, options, target, &each->files));
  return write_result(driver, source, path, buffer_span(&rules));
}

bool source_save(Driver *driver, const CompileJob *compile, const SourceFile *source) {
  Arena *arena = driver->ctx->arena;
  const char *path = source->output;
  const char *target =
      str_equal(path, "-") ? with_suffix(arena, path_base(source->path), ".o") : path;
  return source_save_depfile(driver, compile, source, target) &&
         (source->is_written || write_result(driver, source, path, source->result));
}

bool sources_place(Driver *driver, const CompileJob *compile, Strings *line) {
  for (size_t i = 0; i < compile->sources.count; i++) {
    const SourceFile *source = &compile->sources.items[i];
    const char *path = scratch_path(driver->ctx, source, i, ".o");
    if (!path || !file_write(driver->ctx, path, source->result)) return false;
    line->items[source->place] = path;
  }
  return true;
}
