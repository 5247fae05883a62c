// What the files of the `driver` room share, and no other room may call.
//
// command.c picks one of three readers for a line. Those of a compiler and of mex both have flags.c
// turn the line's options into nvcc's, and compile.c run nvcc. *The line's compiler* is the one
// that the user named. *The host compiler* is the one that nvcc runs, which need not be the same.
#pragma once
#include "driver/driver.h"

// ---- The three kinds of line (compiler_line.c, mex.c, explicit_nvcc.c) ----

// A command, divided into its program and that program's arguments.
typedef struct Invocation {
  const char *launcher; // A program such as ccache that stands in front, or NULL
  const char *program;
  ProgramKind kind;
  Strings words; // The words after the program's name
} Invocation;

// Each of these does the work of driver_prepare for one kind of program.
bool prepare_compiler(Driver *driver, const Invocation *call);
bool prepare_mex(Driver *driver, const Invocation *call);
bool prepare_explicit_nvcc(Driver *driver, const Invocation *call);

// ---- The names of programs and files (names.c) ----

// Tells whether the program is GCC or clang itself. A script or a wrapper is not, and what one does
// may change while its file stays the same.
bool is_real_compiler(Arena *arena, const char *program);
// Tells whether the program is one such as ccache or distcc, which stands in front of a compiler.
bool is_launcher(const char *program);
// Returns the call's launcher and program, followed by `words`.
Strings invocation_argv(Arena *arena, const Invocation *call, const Strings *words);

// Returns the path's suffix with its dot, or "" if it has none.
const char *suffix_of(const char *path);
bool is_cxx_source(const char *path);
// Tells whether the path ends in .fatbin, .cubin, .ptx or .ltoir.
bool is_device_code_file(const char *path);
// Replaces the path's suffix. With ".d", "out/a.o" gives "out/a.d".
const char *with_suffix(Arena *arena, const char *path, const char *suffix);
// Makes a harmless file name from a path: it drops the folder, replaces the suffix, and puts `_`
// for each character that a shell might act on.
const char *plain_name(Arena *arena, const char *path, const char *suffix);

// ---- Dividing a line of GCC's options (gcc_line.c) ----

// One option of a line with its value, or one input.
typedef struct GccArgument {
  const char *name;  // "-I" for both -Idir and -I dir. NULL for an input
  const char *value; // The input itself, or the option's value, or NULL
  Strings words;     // The words as they were written
} GccArgument;

typedef VEC(GccArgument) GccArguments;

GccArguments gcc_arguments(Arena *arena, const Strings *words);

// ---- Classifying nvcc's arguments (nvcc.c) ----

// Tells whether the argument is an input that nvcc compiles to an object, or else refuses.
bool nvcc_is_source(const NvccArguments *arguments, const NvccArgument *argument);
// Tells whether the argument is one of GCC's common options, which nvcc refuses unless it is told
// to forward them. Makefiles that were written for g++ have them, and their meaning is plain.
bool nvcc_is_for_gcc(const NvccArgument *argument);
// Tells whether cuweld knows what the argument does to a device link. The program `nvcc` may be run
// to list its options, unless it is NULL.
bool nvcc_is_understood(Context *ctx, const LinkOptions *options, const char *nvcc,
                        const NvccArguments *arguments, const NvccArgument *argument);

// ---- Asking this machine's tools (machine.c) ----

// Sets the driver's toolkit and nvcc, unless it has an nvcc. Returns false after an error.
bool find_nvcc(Driver *driver);
// Finds a host compiler that nvcc supports, or any at all if not `check_version`. It prefers the
// g++ of the same GCC as `program`, which may be NULL. Returns NULL after reporting that there is
// none.
const char *find_host_compiler(Driver *driver, const char *program, bool check_version);
// Tells whether the driver's nvcc lists the option in its help. A newer nvcc may have options that
// cuweld's table lacks.
bool nvcc_lists_option(Driver *driver, const char *word);
// Returns the architectures of this machine's GPUs, or none if it has no GPU.
Arches machine_arches(Driver *driver);
// Returns what a command prints, from the cache if it has run before. Its output must depend only
// on its program, its words and `key`. Returns NULL, and reports nothing, if the command fails.
const char *remembered_output(Driver *driver, Digest key, const Strings *argv);

// ---- Dependency files (depfile.c) ----

typedef struct DepfileOptions {
  bool wanted;      // -MD or -MMD
  bool user_only;   // -MM or -MMD
  bool phony;       // -MP
  const char *path; // -MF, or NULL
  Strings targets;  // -MT and -MQ, as make should read them
} DepfileOptions;

// Notes the option if it is -MD, -MMD, -MP, -MF, -MT or -MQ, and passes over any other.
void depfile_option(Arena *arena, DepfileOptions *options, const char *name, const char *value);
// Returns the files in a rule that nvcc wrote: the source, and then its headers.
Strings depfile_read(Arena *arena, const char *text);
// Returns the rule that makes `object`, or else the options' targets, depend on `files`.
Span depfile_rule(const Driver *driver, const DepfileOptions *options, const char *object,
                  const Strings *files);

// ---- Running nvcc on sources (compile.c) ----

// What nvcc is to make of each source, as under -c, -E and -M.
typedef enum CompilePhase { PHASE_OBJECT, PHASE_PREPROCESS, PHASE_DEPENDENCIES } CompilePhase;

// A CUDA source of a line.
typedef struct SourceFile {
  const char *path;   // "-" is standard input
  size_t place;       // The index of the word on the caller's line that its object replaces
  const char *output; // Where its result goes. NULL if only a link reads that, or nothing does
  // If it has no output: how the names of its side files, such as .gcno, must start. It may be
  // NULL.
  const char *side_stem;

  // compile_sources sets the rest.
  bool is_written; // nvcc has written `output` itself
  Span result;     // The object or the preprocessed text, unless `is_written`
  Strings files;   // The source and then every header that it read, if those were asked for
} SourceFile;

// All the CUDA sources of a line, and how they are to be compiled.
typedef struct CompileJob {
  CompilePhase phase;
  Strings options;   // nvcc's options, but for those of the phase, output and dependency file
  const char *host;  // The host compiler
  const char *cache; // A ccache or sccache to put before nvcc, or NULL
  DepfileOptions depfile;
  VEC(SourceFile) sources;
} CompileJob;

// Runs nvcc on each source, and returns whether all compiled. Every source is tried, so that one
// run shows all the errors.
bool compile_sources(Driver *driver, CompileJob *compile);
// Writes a source's output, unless nvcc has, and its dependency file if one is wanted.
bool source_save(Driver *driver, const CompileJob *compile, const SourceFile *source);
// Writes only the source's dependency file, if one is wanted, with a rule for `target`.
bool source_save_depfile(Driver *driver, const CompileJob *compile, const SourceFile *source,
                         const char *target);
// Puts each source's object in a temporary file, and that file's name at its place in `line`.
bool sources_place(Driver *driver, const CompileJob *compile, Strings *line);

// ---- From GCC's options to nvcc's (flags.c) ----

// The options of a compiler's line that bear on its .cu files. Of several -O, -std or -g, the last
// one counts.
typedef struct GccFlags {
  Strings options;     // Those that are already in nvcc's form
  GccArguments others; // Those that may change macros or types, which carry.c must ask about
  const char *optimize, *standard; // Such as "-O2" and "gnu++17", or NULL
  bool debug, pic;
  bool compiler_runs; // The line's compiler will see the options too, and can refuse them itself
} GccFlags;

// Adds an argument to the flags, unless it does not bear on a .cu file.
void flags_take(Arena *arena, GccFlags *flags, const GccArgument *argument);
void flags_take_all(Arena *arena, GccFlags *flags, const Strings *words);
// Sets the job's options and host compiler, from the flags and from cuweld's own options. `program`
// is the line's compiler, or NULL. Returns false after an error.
bool flags_apply(Driver *driver, const GccFlags *flags, const char *program, CompileJob *compile);

// These add the options that bring words unharmed through nvcc, to the host compiler and to the
// host linker.
void add_for_host(Arena *arena, Strings *options, const Strings *words);
void add_for_linker(Arena *arena, Strings *options, const char *word);

// A set of two bits: which kinds of code a compile makes, besides PTX.
typedef enum GencodeKinds { GENCODE_CUBIN = 1, GENCODE_LTO, GENCODE_BOTH } GencodeKinds;

// Adds a -gencode for each architecture, which asks for these kinds of code and for PTX.
void add_gencode(Arena *arena, Strings *options, const Arches *arches, GencodeKinds kinds);

// ---- Options that a compiler must be asked about (carry.c) ----
// To *carry* an option of the line is to give it to nvcc for the .cu files too.

typedef struct CarryRequest {
  GccArguments arguments;
  const char *compiler; // The line's compiler, or NULL
  const char *host;     // The host compiler
  bool compiler_runs;   // As in GccFlags
} CarryRequest;

typedef struct CarriedOptions {
  Strings host;      // For the host compiler
  Strings front_end; // For nvcc's own front end, which lays out the types of device code
} CarriedOptions;

// Tells whether an option is known to change neither macros nor types, as those for the link do
// not.
bool is_for_compiler_alone(const char *name);
// Chooses the options to carry, and warns of each that matters and cannot be carried. Returns false
// after reporting an option that the line's compiler does not have.
bool carry_options(Driver *driver, const CarryRequest *request, CarriedOptions *carried);

// ---- Guarding the link of a mex file (mex_link.c) ----

// Tells whether the path is named as a mex file, or as one of Octave's oct files.
bool is_mex_file(const char *path);
// Sets `words` to what `mkoctfile -p` prints for the variables in `names`, which spaces divide.
bool octave_variables(Driver *driver, const char *mkoctfile, const char *names, Strings *words);
// Adds to the driver's command the options that make an undefined symbol an error, unless Octave
// defines it.
bool add_octave_symbol_check(Driver *driver, const char *mkoctfile);
// Renames the file at `path`, which an interpreter may have loaded, so that no tool can write into
// it. When the context is freed, the file is put back unless the link has made a new one.
void hide_old_mex_file(Driver *driver, const char *path);
// Takes both of those precautions for a mex file that a compiler links, with no mex or mkoctfile.
bool guard_direct_mex_link(Driver *driver, const Strings *words, const char *output);
