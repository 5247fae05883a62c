// Handles the lines of MATLAB's `mex` and Octave's `mkoctfile`, which build an interpreter's
// plug-ins. Their .cu files are compiled by nvcc, with the options that the tool gives its own C++
// sources, and the tool gets the objects. Where there is no MATLAB, `cuweld mex` runs `mkoctfile
// --mex`, and MATLAB's options are translated for it.
#include "driver/private.h"

#include <string.h>

// A line of mex or mkoctfile, divided into what nvcc is to do and what is left for the tool.
typedef struct MexLine {
  Driver *driver;
  const char *tool; // The path of the mex or mkoctfile to run
  bool octave;      // The tool is mkoctfile
  bool makes_mex;   // The output is a mex file, and not an oct file
  bool compile_only, dry_run, standalone, debug, optimize;
  const char *api; // The option that chooses MATLAB's interface, such as -R2018a, or NULL
  const char *name, *folder, *first_input; // From -output, -outdir and the inputs; or NULL
  Strings words;                           // The tool's words, with a place for each .cu file
  Strings for_nvcc;                        // The options for the .cu files, in GCC's terms
  Strings others;                          // The inputs that are not .cu files
  CompileJob compile;
} MexLine;

// Tells whether this `mex` is installed and is MATLAB's. TeX has a program named mex too.
static bool is_matlab(Arena *arena, const char *program) {
  const char *path = path_find_program(arena, program);
  const char *real = path ? path_real(arena, path) : NULL;
  return real && !str_ends(real, "tex");
}

static bool choose_tool(MexLine *line, const Invocation *call) {
  Arena *arena = line->driver->ctx->arena;
  line->makes_mex = call->kind == PROGRAM_MEX;
  line->octave =
      !line->makes_mex || (!strchr(call->program, '/') && !is_matlab(arena, call->program));
  line->tool =
      path_find_program(arena, line->makes_mex && line->octave ? "mkoctfile" : call->program);
  if (line->makes_mex && line->octave) vec_push(arena, &line->words, "--mex");
  return line->tool || report_missing_program(line->driver->ctx, call->program);
}

static bool is_assignment(const char *word) {
  size_t name = strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
  return name && word[name] == '=';
}

// Returns the words that an assignment gives its variable. In NAME='$NAME -more', the word $NAME
// means the value so far, and is left out.
static Strings assigned_words(Arena *arena, const char *assignment) {
  const char *value = strchr(assignment, '=') + 1;
  Strings words = words_split(arena, span_of_text(value)), plain = {0};
  if (words.count == 1 && strchr("\"'", *value))
    words = words_split(arena, span_of_text(words.items[0]));
  vec_each(word, &words) {
    if (**word != '$') vec_push(arena, &plain, *word);
  }
  return plain;
}

// Passes an assignment on to mkoctfile, which takes its variables from the environment and expands
// none. So a $NAME is replaced here by mkoctfile's own value. The words for a variable that
// mkoctfile lacks go on its line.
static bool assign_for_octave(MexLine *line, const char *assignment, const Strings *words) {
  Arena *arena = line->driver->ctx->arena;
  const char *name = str_of_span(arena, span_of(assignment, strcspn(assignment, "=")));
  if (!str_listed(name, "CC CXX CFLAGS CXXFLAGS FFLAGS CPPFLAGS LDFLAGS")) {
    strings_extend(arena, &line->words, words);
    return true;
  }
  Strings value = {0};
  if (strstr(assignment, str_format(arena, "$%s", name)) &&
      !octave_variables(line->driver, line->tool, name, &value))
    return false;
  strings_extend(arena, &value, words);
  vec_push(arena, &line->driver->env,
           str_format(arena, "%s=%s", name, strings_join(arena, &value, " ")));
  return true;
}

static bool take_assignment(MexLine *line, const char *assignment) {
  Arena *arena = line->driver->ctx->arena;
  Strings words = assigned_words(arena, assignment);
  if (str_listed(assignment, "NVCCFLAGS=* NVCC_FLAGS=*")) { // The names that MATLAB's mexcuda takes
    strings_extend(arena, &line->driver->options.nvcc, &words);
    return true;
  }
  if (str_listed(assignment, "CXXFLAGS=* CXXOPTIMFLAGS=* CPPFLAGS=* DEFINES=* INCLUDE=*"))
    strings_extend(arena, &line->for_nvcc, &words);
  if (line->octave) return assign_for_octave(line, assignment, &words);
  vec_push(arena, &line->words, assignment);
  return true;
}

static void take_input(MexLine *line, const char *path) {
  Arena *arena = line->driver->ctx->arena;
  if (!line->first_input) line->first_input = path;
  if (str_ends(path, ".cu")) {
    vec_push(arena, &line->compile.sources, (SourceFile){path, .place = line->words.count});
    vec_push(arena, &line->words, path);
    return;
  }
  vec_push(arena, &line->others, path);
  // mkoctfile refuses a file whose suffix it does not know.
  bool unknown = is_device_code_file(path) || str_ends(path, ".so") || strstr(path, ".so.");
  vec_push(arena, &line->words, line->octave && unknown ? str_format(arena, "-Wl,%s", path) : path);
}

// Notes what a flag means for the .cu files. Returns whether the tool should get the flag too.
static bool take_flag(MexLine *line, const char *word) {
  Arena *arena = line->driver->ctx->arena;
  line->makes_mex |= str_listed(word, "--mex -mex");
  line->compile_only |= str_listed(word, "-c --compile -compile -M --depend -E -S");
  line->dry_run |= str_listed(word, "-n --just-print --dry-run");
  line->standalone |= str_listed(word, "--link-stand-alone -link-stand-alone");
  line->debug |= str_equal(word, "-g");
  line->optimize |= str_equal(word, "-O");
  if (str_listed(word, "-R2017b -R2018a -largeArrayDims -compatibleArrayDims")) line->api = word;
  if (line->octave && str_starts(word, "-D")) {
    // mkoctfile hands a macro to a shell, so the other sources get it with its quotes taken off.
    // The .cu files must get the same.
    Strings words = words_split(arena, span_of_text(word));
    vec_push(arena, &line->for_nvcc, strings_join(arena, &words, " "));
  } else if (!str_listed(word, "-O -cxx")) {
    vec_push(arena, &line->for_nvcc, word);
  }
  return !str_equal(word, "-dynamic") && // A flag of mexcuda's, for dynamic parallelism
         !(line->octave && str_listed(word, "-O -cxx -largeArrayDims -compatibleArrayDims"));
}

// Takes an option whose value is the next word.
static void take_pair(MexLine *line, const char *name, const char *value) {
  Arena *arena = line->driver->ctx->arena;
  if (str_listed(name, "-o -output --output")) {
    line->name = value;
  } else if (str_equal(name, "-outdir")) {
    line->folder = value;
  } else if (str_listed(name, "-I -D -U -L -l")) {
    const char *joined = str_format(arena, "%s%s", name, value);
    take_flag(line, joined);
    vec_push(arena, &line->words, joined);
  } else {
    line->standalone |= str_equal(name, "-client");
    strings_add(arena, &line->words, name, value);
    strings_add(arena, &line->for_nvcc, name, value);
  }
}

static bool read_line(MexLine *line, const Strings *words) {
  static const char pairs[] = "-o -output --output -outdir -I -D -U -L -l -f -client -setup -p "
                              "--print -idirafter -isystem -include";
  for (size_t at = 0; at < words->count; at++) {
    const char *word = words->items[at];
    if (str_listed(word, pairs) && at + 1 < words->count) {
      take_pair(line, word, words->items[++at]);
    } else if (is_assignment(word)) {
      if (!take_assignment(line, word)) return false;
    } else if (word[0] != '-') {
      take_input(line, word);
    } else if (take_flag(line, word)) {
      vec_push(line->driver->ctx->arena, &line->words, word);
    }
  }
  return true;
}

// Returns the options that MATLAB's mex gives its own C++ sources.
static Strings matlab_flags(const MexLine *line) {
  Arena *arena = line->driver->ctx->arena;
  const char *root = path_folder(arena, path_folder(arena, path_real(arena, line->tool)));
  Strings words = {0};
  strings_add(arena, &words, "-I", path_join(arena, root, "extern/include"), "-I",
              path_join(arena, root, "simulink/include"), "-DUSE_MEX_CMD", "-pthread");
  if (!line->standalone) vec_push(arena, &words, "-DMATLAB_MEX_FILE");
  if (!line->api)
    vec_push(arena, &words, "-DMATLAB_DEFAULT_RELEASE=R2017b");
  else
    strings_add(arena, &words,
                str_equal(line->api, "-compatibleArrayDims") ? "-DMX_COMPAT_32" : "-DMX_COMPAT_64",
                str_equal(line->api, "-R2018a") ? "-DMATLAB_MEXCMD_RELEASE=R2018a"
                                                : "-DMATLAB_MEXCMD_RELEASE=R2017b");
  if (line->optimize || !line->debug) strings_add(arena, &words, "-O2", "-DNDEBUG");
  return words;
}

// Sets `words` to the options that mkoctfile gives its own C++ sources.
static bool octave_flags(const MexLine *line, Strings *words) {
  Arena *arena = line->driver->ctx->arena;
  if (!octave_variables(line->driver, line->tool, "CPPFLAGS ALL_CXXFLAGS", words)) return false;
  if (line->makes_mex) vec_push(arena, words, "-I.");
  if (str_equal(line->api, "-R2018a")) vec_push(arena, words, "-DMX_HAS_INTERLEAVED_COMPLEX=1");
  return true;
}

static const char *in_folder(const MexLine *line, const char *name) {
  return path_join(line->driver->ctx->arena, line->folder ? line->folder : "", name);
}

static void name_objects(MexLine *line) {
  Arena *arena = line->driver->ctx->arena;
  bool named = line->octave && line->name && line->compile.sources.count + line->others.count == 1;
  vec_each(source, &line->compile.sources)
    source->output =
        in_folder(line, named ? line->name : with_suffix(arena, path_base(source->path), ".o"));
}

static bool compile_cuda(MexLine *line) {
  Arena *arena = line->driver->ctx->arena;
  Strings words = {0};
  if (!line->octave)
    words = matlab_flags(line);
  else if (!octave_flags(line, &words))
    return false;
  strings_extend(arena, &words, &line->for_nvcc);
  if (line->compile_only && !line->dry_run) name_objects(line);
  GccFlags flags = {.pic = true};
  flags_take_all(arena, &flags, &words);
  return flags_apply(line->driver, &flags, NULL, &line->compile) &&
         compile_sources(line->driver, &line->compile);
}

// On a line that does not link, writes the objects of the .cu files, and takes those files out of
// the tool's words.
static bool save_objects(MexLine *line) {
  for (size_t i = line->compile.sources.count; i-- > 0;) {
    const SourceFile *source = &line->compile.sources.items[i];
    if (source->output && !source_save(line->driver, &line->compile, source)) return false;
    const char **place = line->words.items + source->place;
    memmove(place, place + 1, (--line->words.count - source->place) * sizeof *place);
  }
  return true;
}

// Returns the name of the link's output. It is always given to the tool, which would otherwise name
// the output after the first input, and that may now be a temporary object.
static const char *output_name(const MexLine *line) {
  Arena *arena = line->driver->ctx->arena;
  const char *suffix = !line->octave ? ".mexa64" : line->makes_mex ? ".mex" : ".oct";
  if (line->standalone) suffix = "";
  if (!line->name) return with_suffix(arena, path_base(line->first_input), suffix);
  return str_ends(line->name, suffix) ? line->name : str_format(arena, "%s%s", line->name, suffix);
}

// Escapes the path of a link's output, which mkoctfile pastes into a shell command as it is. Quotes
// would not do, since mkoctfile looks for the suffix at the very end of the word.
static const char *escape_for_shell(Arena *arena, const char *path) {
  Buffer escaped = {.arena = arena};
  for (const char *at = path; *at; at++) {
    if (strchr(" \t!\"#$&'()*;<>?[\\]`{|}~", *at)) buffer_add_text(&escaped, "\\");
    buffer_add(&escaped, at, 1);
  }
  return buffer_text(&escaped);
}

static void add_output(MexLine *line, const char *name) {
  Arena *arena = line->driver->ctx->arena;
  if (!line->octave && line->folder) strings_add(arena, &line->words, "-outdir", line->folder);
  if (name && line->octave)
    strings_add(arena, &line->words, "-o",
                line->compile_only ? in_folder(line, name)
                                   : escape_for_shell(arena, in_folder(line, name)));
  if (name && !line->octave)
    strings_add(arena, &line->words, "-output",
                str_ends(name, ".mexa64") ? with_suffix(arena, name, "") : name);
}

// Compiles the other sources for -c with -outdir under Octave. mkoctfile has no -outdir, and its -o
// names one object, so each source gets a run of its own.
static bool compile_into_folder(MexLine *line) {
  Driver *driver = line->driver;
  Arena *arena = driver->ctx->arena;
  vec_each(source, &line->others) {
    Command command = {.env = driver->env};
    vec_push(arena, &command.argv, line->tool);
    vec_each(word, &line->words) {
      if (*word == *source || !strings_contain(&line->others, *word))
        vec_push(arena, &command.argv, *word);
    }
    strings_add(arena, &command.argv, "-o",
                in_folder(line, with_suffix(arena, path_base(*source), ".o")));
    if (!command_run_attached(driver->ctx, &command)) return false;
    if (!command_succeeded(&command)) return command_report_failure(driver->ctx, &command, *source);
  }
  return true;
}

bool prepare_mex(Driver *driver, const Invocation *call) {
  Arena *arena = driver->ctx->arena;
  MexLine line = {.driver = driver};
  Strings words;
  if (!choose_tool(&line, call) || !words_expand(driver->ctx, &call->words, NULL, &words) ||
      !read_line(&line, &words))
    return false;
  // If the folder cannot be made, that is reported when the output is written.
  if (line.folder && !line.dry_run) folder_create(arena, line.folder, 0777);
  if (line.compile.sources.count && !compile_cuda(&line)) return false;
  bool links = line.first_input && !line.compile_only;
  if (links ? !sources_place(driver, &line.compile, &line.words) : !save_objects(&line))
    return false;
  if (!links && line.first_input && !line.others.count) return true;
  if (!links && line.octave && line.folder && !line.name && line.others.count)
    return compile_into_folder(&line);
  add_output(&line, links ? output_name(&line) : line.name);
  driver->argv = invocation_argv(arena, &(Invocation){.program = line.tool}, &line.words);
  if (!links || line.standalone) return true;
  if (!line.dry_run) hide_old_mex_file(driver, in_folder(&line, output_name(&line)));
  return !line.octave || add_octave_symbol_check(driver, line.tool);
}
