// What the files of the `driver` room share, and no other room may call.
#pragma once
#include "driver/driver.h"

// ---- gcc_line.c ----

// One option or operand of a line.
typedef struct Argument {
  const char *name;  // "-I" for both -Idir and -I dir. NULL for an operand
  const char *value; // The operand itself, or the option's value, or NULL
  Strings words;     // As they were written
} Argument;

typedef VEC(Argument) Arguments;

Arguments gcc_arguments(Arena *arena, const Strings *words);

// ---- names.c ----

typedef struct Invocation {
  const char *launcher; // Such as ccache, or NULL
  const char *program;
  ProgramKind kind;
  Strings words; // After the program's name
} Invocation;

// GCC or clang itself, and no script or wrapper, whose effect may change while it stays the same.
bool is_real_compiler(Arena *arena, const char *program);
bool is_launcher(const char *program);
// The launcher and the program, then `words`.
Strings invocation_argv(Arena *arena, const Invocation *call, const Strings *words);

const char *suffix_of(const char *path); // With its dot, or ""
bool is_cxx_source(const char *path);
bool is_device_code_file(const char *path); // .fatbin, .cubin, .ptx or .ltoir
// With ".d": "out/a.o" gives "out/a.d".
const char *with_suffix(Arena *arena, const char *path, const char *suffix);
// The same without the folder, and with `_` for each character that a shell might act on.
const char *plain_name(Arena *arena, const char *path, const char *suffix);

// ---- nvcc.c ----

// Whether it is an input that nvcc compiles to an object, or else refuses.
bool nvcc_is_source(const NvccArguments *arguments, const NvccArgument *argument);
// nvcc refuses some options of GCC's unless it is told to forward them. But Makefiles that were
// written for g++ have them, and their meaning is plain.
bool nvcc_is_for_gcc(const NvccArgument *argument);
// Whether cuweld knows what it does to a device link. `nvcc` may be run to list its options, and
// may be NULL.
bool nvcc_is_understood(Context *ctx, const LinkOptions *options, const char *nvcc,
                        const NvccArguments *arguments, const NvccArgument *argument);

// ---- depfile.c ----

typedef struct DepfileOptions {
  bool wanted;      // -MD or -MMD
  bool user_only;   // -MM or -MMD
  bool phony;       // -MP
  const char *path; // -MF, or NULL
  Strings targets;  // -MT and -MQ, as make should read them
} DepfileOptions;

// Takes -MD, -MMD, -MP, -MF, -MT or -MQ. False for any other name.
bool depfile_option(Arena *arena, DepfileOptions *options, const char *name, const char *value);
// The files in a rule that nvcc wrote: the source, then its headers.
Strings depfile_read(Arena *arena, const char *text);
// The rule that makes `object` depend on `files`.
Span depfile_rule(const Driver *driver, const DepfileOptions *options, const char *object,
                  const Strings *files);
// Whether a header is the system's or the toolkit's.
bool is_system_header(const Driver *driver, const char *path);

// ---- machine.c ----

// Sets the driver's toolkit and nvcc.
bool find_nvcc(Driver *driver);
// A host compiler that nvcc supports, of the same GCC as `program` if there is one. `program` may
// be NULL. NULL after an error.
const char *find_host_compiler(Driver *driver, const char *program, bool check_version);
// Whether this nvcc lists the option in its help, as a newer one may for one that the table lacks.
bool nvcc_lists_option(Driver *driver, const char *word);
// The architectures of this machine's GPUs; empty if it has none.
Arches machine_arches(Driver *driver);
// The output of a command that must succeed and that depends on nothing but `key`. NULL, with
// nothing reported, if it failed.
const char *remembered_output(Driver *driver, Digest key, const Strings *argv);

// ---- mex_link.c ----

bool is_mex_file(const char *path); // Or an oct file
// The words that `mkoctfile -p` prints for these variables, whose names spaces divide.
bool octave_variables(Driver *driver, const char *mkoctfile, const char *names, Strings *words);
// Adds to the driver's command what makes an unresolved symbol an error, unless it is Octave's.
bool add_octave_symbol_check(Driver *driver, const char *mkoctfile);
// An interpreter may have `path` loaded. This moves the file aside, so that no tool can write into
// it, and back when the context is freed if the link made no new one.
void set_aside(Driver *driver, const char *path);
// Does the same for a mex file that a compiler links with no mex or mkoctfile.
bool guard_direct_mex_link(Driver *driver, const Strings *words, const char *output);

// ---- carry.c ----

typedef struct CarryRequest {
  Arguments arguments;
  const char *compiler; // The line's, or NULL
  const char *host;     // nvcc's
  bool compiler_runs;
} CarryRequest;

typedef struct Carried {
  Strings host;      // For nvcc's host compiler
  Strings front_end; // For nvcc's own, which lays out the types of device code
} Carried;

// Whether an option is known to bear on neither macros nor types, as those of the link do.
bool is_for_compiler_alone(const char *name);
// Warns of each option that matters and cannot be carried. False for one that is in the wrong
// place.
bool carry_options(Driver *driver, const CarryRequest *request, Carried *carried);

// ---- compiler_line.c ----

bool prepare_compiler(Driver *driver, const Invocation *call);

// ---- mex.c ----

bool prepare_mex(Driver *driver, const Invocation *call);

// ---- source ----
// What is to be compiled, and how.

typedef enum Phase { PHASE_OBJECT, PHASE_PREPROCESS, PHASE_DEPENDENCIES } Phase;

typedef struct SourceFile {
  const char *path;      // "-" is standard input
  size_t place;          // The caller's: where on its line the object goes
  const char *output;    // Where its result goes. NULL if only a link reads it, or nothing
  const char *side_stem; // Then, how the names of side files such as .gcno start. Or NULL

  bool is_written; // By nvcc, to `output`
  Span result;     // Else the object, or the preprocessed text
  Strings files;   // If they were asked for: the source, then every header that it read
} SourceFile;

typedef struct Compile {
  Phase phase;
  Strings options;   // nvcc's own, with no phase, output or dependency option
  const char *host;  // The host compiler
  const char *cache; // A ccache or sccache to put before nvcc, or NULL
  DepfileOptions depfile;
  VEC(SourceFile) sources;
} Compile;

// ---- stand_in.c ----

bool prepare_stand_in(Driver *driver, const Invocation *call);

// ---- compile.c ----

// Fills in each source. Every source is tried, so that one run shows all the errors.
bool compile_sources(Driver *driver, Compile *compile);
// Writes a source's output, unless nvcc has, and its dependency file if one is wanted.
bool source_save(Driver *driver, const Compile *compile, const SourceFile *source);
bool source_save_depfile(Driver *driver, const Compile *compile, const SourceFile *source,
                         const char *target);
// Puts each source's object in a temporary file, and that file's name at its place in `line`.
bool sources_place(Driver *driver, const Compile *compile, Strings *line);

// ---- flags.c ----

// What is carried over from a compiler's line. Of each kind but `options`, the last one counts.
typedef struct Flags {
  Strings options;
  Arguments
      others; // Those that may change macros or types, and that a compiler must be asked about
  const char *optimize, *standard;
  bool debug, pic;
  bool compiler_runs; // The line's compiler will see the line too, and can refuse it itself
} Flags;

// Passes over an argument that does not bear on a .cu file.
void flags_take(Arena *arena, Flags *flags, const Argument *argument);
void flags_take_all(Arena *arena, Flags *flags, const Strings *words);
// Sets the options and host compiler for .cu files on the line of `program`, which may be NULL.
bool flags_apply(Driver *driver, const Flags *flags, const char *program, Compile *compile);

// nvcc's options that bring these words unharmed to the host compiler, and to the host linker.
void add_for_host(Arena *arena, Strings *options, const Strings *words);
void add_for_linker(Arena *arena, Strings *options, const char *word);

typedef enum CodeWanted { WANT_CUBIN = 1, WANT_LTO, WANT_BOTH } CodeWanted;

// nvcc's options for that code, and for PTX, of each architecture.
void add_gencode(Arena *arena, Strings *options, const Arches *arches, CodeWanted wanted);
