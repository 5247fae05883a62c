// Handles the line of a compiler that takes GCC's options. Its .cu files are compiled by nvcc, to
// the same outputs that GCC would make of a .cpp file. The compiler gets the rest of the line, with
// their objects in their places if it is a link.
#include "driver/private.h"

#include <string.h>

// What a line asks the compiler to make. Of several goals on one line, the latest in this list
// wins.
typedef enum LineGoal {
  GOAL_LINK,
  GOAL_OBJECTS,  // -c
  GOAL_ASSEMBLY, // -S
  GOAL_SYNTAX,   // -fsyntax-only
  GOAL_TEXT,     // -E
  GOAL_RULES,    // -M or -MM
} LineGoal;

// A compiler's line, divided into what nvcc is to do and what is left for the compiler.
typedef struct CompilerLine {
  LineGoal goal;
  const char *output; // The value of -o, or NULL
  GccFlags flags;
  CompileJob compile;
  Strings words;        // The compiler's words. In a link, each .cu file has a place among them
  size_t other_inputs;  // How many inputs are not CUDA sources
  bool has_cxx;         // Some of those are C++ sources
  const char *language; // The value of the last -x so far, or NULL
} CompilerLine;

static void take_goal(CompilerLine *line, const char *name) {
  static const char *const names[] = {"-c", "-S", "-fsyntax-only", "-E", "-M -MM"};
  for (size_t i = 0; i < countof(names); i++)
    if (str_listed(name, names[i]) && line->goal <= i) line->goal = (LineGoal)(i + 1);
  if (str_equal(name, "-MM")) line->compile.depfile.user_only = true;
}

static bool is_cuda_source(const CompilerLine *line, const char *path) {
  if (!line->language) return str_ends(path, ".cu");
  return str_equal(line->language, "cu") && !str_ends(path, ".o") && !str_ends(path, ".a") &&
         !str_ends(path, ".so") && !strstr(path, ".so.") && !is_device_code_file(path);
}

static void take_input(Arena *arena, CompilerLine *line, const char *path) {
  if (is_cuda_source(line, path)) {
    vec_push(arena, &line->compile.sources, (SourceFile){path, .place = line->words.count});
    if (line->goal != GOAL_LINK) return;
  } else {
    line->other_inputs++;
    line->has_cxx |= line->language ? str_starts(line->language, "c++") : is_cxx_source(path);
  }
  vec_push(arena, &line->words, path);
}

static void take_language(Arena *arena, CompilerLine *line, const char *language) {
  // The compiler is not shown `-x cu`. But if an earlier -x named another language, the compiler
  // must be told that that one has ended.
  if (!str_equal(language, "cu"))
    strings_add(arena, &line->words, "-x", language);
  else if (line->language && !str_equal(line->language, "cu"))
    strings_add(arena, &line->words, "-x", "none");
  line->language = str_equal(language, "none") ? NULL : language;
}

static void take_option(Arena *arena, CompilerLine *line, const GccArgument *argument) {
  DepfileOptions *depfile = &line->compile.depfile;
  if (str_equal(argument->name, "-o")) line->output = argument->value;
  if (str_listed(argument->name, "-Wp,-MD,* -Wp,-MMD,*")) {
    Strings pieces = str_split(arena, argument->name, ",");
    depfile_option(arena, depfile, pieces.items[1], NULL);
    if (pieces.count > 2) depfile->path = pieces.items[2];
  }
  depfile_option(arena, depfile, argument->name, argument->value);
  flags_take(arena, &line->flags, argument);
  strings_extend(arena, &line->words, &argument->words);
}

static CompilerLine read_line(Arena *arena, const Strings *words) {
  CompilerLine line = {0};
  GccArguments arguments = gcc_arguments(arena, words);
  vec_each(argument, &arguments) {
    if (argument->name) take_goal(&line, argument->name);
  }
  vec_each(argument, &arguments) {
    if (!argument->name)
      take_input(arena, &line, argument->value);
    else if (str_equal(argument->name, "-x"))
      take_language(arena, &line, argument->value);
    else
      take_option(arena, &line, argument);
  }
  return line;
}

static bool uses_clangs_own_cuda(const Strings *words) {
  vec_each(word, words) {
    if (str_listed(*word, "--cuda-gpu-arch* --offload-arch* --cuda-path* --cuda-device-only"))
      return true;
  }
  return false;
}

// If the program is an MPI wrapper, takes the -I and -D options that it would add, since nvcc does
// not know where mpi.h is.
static bool take_mpi_flags(Driver *driver, const Invocation *call, GccFlags *flags) {
  Arena *arena = driver->ctx->arena;
  if (!str_starts(path_base(call->program), "mpi")) return true;
  Command show = {0};
  strings_add(arena, &show.argv, call->program, "-show");
  if (!commands_run(driver->ctx, &show, 1)) return false;
  Strings words = words_split(arena, span_of_text(command_succeeded(&show) ? show.output : ""));
  // Only the C++ wrapper links the library of MPI's C++ bindings, so under the others the .cu files
  // must not use them.
  if (call->kind != PROGRAM_CXX)
    strings_add(arena, &words, "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX");
  GccArguments arguments = gcc_arguments(arena, &words);
  vec_each(argument, &arguments) {
    if (argument->name && str_listed(argument->name, "-I -D")) flags_take(arena, flags, argument);
  }
  return true;
}

static bool check_line(Context *ctx, const CompilerLine *line) {
  const char *source = line->compile.sources.items[0].path;
  if (line->goal == GOAL_ASSEMBLY)
    return fail(ctx, "unsupported-input", "%s: -S does not apply to CUDA; use `nvcc -ptx`", source);
  if (line->goal != GOAL_LINK && line->goal != GOAL_SYNTAX && line->output &&
      line->other_inputs + line->compile.sources.count > 1)
    return fail(ctx, "usage", "-o names one file, but %s is not the only input to compile", source);
  vec_each(source, &line->compile.sources) {
    if (line->output && path_same_file(line->output, source->path))
      return fail(ctx, "usage", "%s is both a source and the output", line->output);
  }
  return true;
}

// Writes the output of -M or -MM: one rule for each .cu file.
static bool save_rules(Driver *driver, const CompilerLine *line) {
  Arena *arena = driver->ctx->arena;
  const CompileJob *compile = &line->compile;
  const char *path = compile->depfile.path ? compile->depfile.path : line->output;
  Buffer rules = {.arena = arena};
  vec_each(source, &compile->sources) {
    const char *object = with_suffix(arena, path_base(source->path), ".o");
    buffer_add_span(&rules, depfile_rule(driver, &compile->depfile, object, &source->files));
  }
  if (path && !str_equal(path, "-")) return file_write(driver->ctx, path, buffer_span(&rules));
  buffer_add_span(&driver->output, buffer_span(&rules));
  return true;
}

static bool save_results(Driver *driver, const CompilerLine *line) {
  if (line->goal == GOAL_RULES) return save_rules(driver, line);
  if (line->goal == GOAL_SYNTAX) return true;
  vec_each(source, &line->compile.sources) {
    if (!source_save(driver, &line->compile, source)) return false;
  }
  return true;
}

// Writes the dependency files of the .cu files on a line that links. If the compiler has inputs
// too, OUTPUT.d is its to write, so each .cu file then gets OUTPUT-NAME.d.
static bool save_link_depfiles(Driver *driver, const CompilerLine *line) {
  Arena *arena = driver->ctx->arena;
  const char *output = line->output ? line->output : "a.out";
  CompileJob compile = line->compile;
  if (!compile.depfile.path && !line->other_inputs)
    compile.depfile.path = with_suffix(arena, output, ".d");
  if (!compile.depfile.targets.count) depfile_option(arena, &compile.depfile, "-MQ", output);
  vec_each(source, &compile.sources) {
    const char *name = str_format(arena, "%s-%s", output, path_base(source->path));
    if (!source_save_depfile(driver, &compile, source, name)) return false;
  }
  return true;
}

// Returns the words that the line's compiler gets. On a line of C or Fortran, a -std for C++ is
// meant for the .cu files alone, and the compiler would object to it.
static Strings words_for_compiler(Arena *arena, const Invocation *call, const CompilerLine *line) {
  Strings words = {0};
  vec_each(word, &line->words) {
    if (line->has_cxx || call->kind == PROGRAM_CXX || !str_listed(*word, "-std=c++* -std=gnu++*"))
      vec_push(arena, &words, *word);
  }
  if (line->flags.pic && line->goal == GOAL_LINK) vec_push(arena, &words, "-fPIC");
  return words;
}

// Replaces the words by a response file that holds them. Words that came in such a file may be too
// many for a command line.
static bool move_to_response_file(Driver *driver, Strings *words) {
  Arena *arena = driver->ctx->arena;
  const char *path =
      temp_write(driver->ctx, "compiler.rsp", span_of_text(words_quote(arena, words)));
  if (!path) return false;
  *words = (Strings){0};
  vec_push(arena, words, str_format(arena, "@%s", path));
  return true;
}

// For -E with -MD, runs nvcc a second time to list the headers, which it cannot do in the run that
// preprocesses.
static bool list_headers_of_text(Driver *driver, const CompileJob *compile) {
  if (compile->phase != PHASE_PREPROCESS || !compile->depfile.wanted) return true;
  CompileJob listing = *compile;
  listing.phase = PHASE_DEPENDENCIES;
  return compile_sources(driver, &listing);
}

// Returns how the names of a source's side files start, on a line that links. As in GCC 11 and
// later, that is OUTPUT-SOURCE, unless the line's only input has the output's name.
static const char *side_stem(Arena *arena, const CompilerLine *line, const char *source) {
  const char *name = with_suffix(arena, path_base(source), "");
  const char *output = line->output ? line->output : "a.out";
  if (str_equal(path_base(output), "a.out") || str_ends(output, ".exe"))
    output = with_suffix(arena, output, "");
  if (line->other_inputs + line->compile.sources.count == 1 && str_equal(name, path_base(output)))
    return output;
  return str_format(arena, "%s-%s", output, name);
}

static void name_outputs(Arena *arena, CompilerLine *line) {
  vec_each(source, &line->compile.sources) {
    const char *object = with_suffix(arena, path_base(source->path), ".o");
    if (line->goal == GOAL_LINK) source->side_stem = side_stem(arena, line, source->path);
    if (line->goal == GOAL_OBJECTS) source->output = line->output ? line->output : object;
    if (line->goal == GOAL_TEXT) source->output = line->output ? line->output : "-";
  }
}

static bool compile_line(Driver *driver, const Invocation *call, CompilerLine *line) {
  CompileJob *compile = &line->compile;
  if (line->goal == GOAL_TEXT) compile->phase = PHASE_PREPROCESS;
  if (line->goal == GOAL_RULES) compile->phase = PHASE_DEPENDENCIES;
  if (call->launcher && str_listed(path_base(call->launcher), "ccache sccache"))
    compile->cache = call->launcher;
  name_outputs(driver->ctx->arena, line);
  if (line->output && is_mex_file(line->output)) line->flags.pic = true;
  line->flags.compiler_runs = line->goal == GOAL_LINK || line->other_inputs;
  // flags_apply runs before check_line so that an option in the wrong place is reported first: its
  // value may have been taken for an input.
  if (!path_find_program(driver->ctx->arena, call->program) && line->goal == GOAL_LINK)
    return report_missing_program(driver->ctx, call->program);
  if (!take_mpi_flags(driver, call, &line->flags) ||
      !flags_apply(driver, &line->flags, call->program, compile) ||
      !check_line(driver->ctx, line) || !compile_sources(driver, compile) ||
      !list_headers_of_text(driver, compile))
    return false;
  if (line->goal != GOAL_LINK) return save_results(driver, line);
  return save_link_depfiles(driver, line) && sources_place(driver, compile, &line->words);
}

bool prepare_compiler(Driver *driver, const Invocation *call) {
  Arena *arena = driver->ctx->arena;
  Strings expanded, words = call->words;
  if (!words_expand(driver->ctx, &call->words, NULL, &expanded)) return false;
  CompilerLine line = read_line(arena, &expanded);
  if (line.compile.sources.count && !uses_clangs_own_cuda(&expanded)) {
    // A response file that is a pipe can be read only once, so it was left alone above. Now that
    // cuweld is to rewrite the line, the options in it are needed too.
    if (!words_expand(driver->ctx, &call->words, &(bool){false}, &expanded)) return false;
    CompilerLine whole = read_line(arena, &expanded);
    if (whole.compile.sources.count) line = whole;
    if (!compile_line(driver, call, &line)) return false;
    if (line.goal != GOAL_LINK && !line.other_inputs) return true;
    words = words_for_compiler(arena, call, &line);
    if (expanded.count > call->words.count && !move_to_response_file(driver, &words)) return false;
  }
  driver->argv = invocation_argv(arena, call, &words);
  return line.goal != GOAL_LINK || !line.output || !is_mex_file(line.output) ||
         guard_direct_mex_link(driver, &expanded, line.output);
}
