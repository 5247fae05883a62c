// What other rooms may call of the `driver` room.
#pragma once
#include "cache/cache.h"
#include "options/options.h"
#include "toolkit/toolkit.h"

// ---- driver ----
// The `driver` room reads the command that stands right after `cuweld`. If that is a compiler or
// mex, its .cu files are compiled here, by nvcc, and what is left of it is handed back to be run.
// An nvcc is handed back with words that it takes, and any other command as it is. command.h is the
// way in. The room also reads the lines of the tools that the hook stops.

typedef struct DriverOptions {
  LinkOptions link;
  Strings nvcc; // From -Xnvcc

  bool (*is_own_option)(const char *word); // Of those that stand before the command
  bool nested;         // An outer cuweld will see the host links that follow this command
  Strings keeping_ptx; // Under -O, the variables with which nvcc keeps its PTX, as in a Command
} DriverOptions;

typedef struct Driver {
  Context *ctx;
  DriverOptions options;
  Cache cache;            // For what compilers and the GPU's driver answer
  const Toolkit *toolkit; // These two are NULL until nvcc is needed
  const char *nvcc;

  Strings argv;     // What is left to run; empty if nothing is
  Strings env;      // Its variables, as in a Command
  bool needs_hook;  // It is nvcc, which nothing but the hook brings back to cuweld
  LinkOptions link; // For the links under it: the user's, with what the command itself asks
  Buffer output;    // For standard output, as from -E
  Buffer messages;  // What nvcc said, for standard error
} Driver;

// ---- keep_ptx.c ----

bool options_keep_ptx(const LinkOptions *options);
// Before ptxas runs with these words.
void note_ptxas(Arena *arena, const Strings *argv);
// Runs a fatbinary of nvcc's, and adds the PTX to its output. False if it could not be run.
bool run_fatbinary(Context *ctx, Command *command);

// ---- names.c ----

typedef enum ProgramKind {
  PROGRAM_OTHER,
  PROGRAM_C, // These three take GCC's options
  PROGRAM_CXX,
  PROGRAM_FORTRAN,
  PROGRAM_NVCC,
  PROGRAM_MEX,
  PROGRAM_MKOCTFILE,
} ProgramKind;

ProgramKind program_kind(Arena *arena, const char *program);

// Adds to an error how to get a program, if that is known.
void suggest_package(Context *ctx, Diagnostic *error, const char *program);
// Reports that a program is not installed, and returns false.
bool report_missing_program(Context *ctx, const char *program);

// ---- nvcc.c ----

// The words of `cuweld dlink` that are not cuweld's own.
bool read_dlink_line(Context *ctx, const LinkOptions *options, NvccArguments arguments,
                     DeviceStep *step);

// ---- command.c ----

// Fills `driver` in even when it fails, since `messages` then holds the compile errors.
bool driver_prepare(Context *ctx, const DriverOptions *options, const Strings *words,
                    Driver *driver);

// ---- reached.c ----

typedef struct ReachedNvcc {
  const char *program; // Its real path
  NvccArguments arguments;
  bool is_read;           // Its options are understood
  const Toolkit *toolkit; // NULL if it runs no nvlink, and the rest is then unset
  bool links_host;        // It ends in a host link, of a program or a shared library
  bool has_sources;
  size_t arch_count; // How many real architectures it names
} ReachedNvcc;

// `words` follow nvcc's name. It runs nothing and reports nothing, since nvcc says best what is
// wrong with its own line.
ReachedNvcc reached_read(Context *ctx, const char *program, const Strings *words);
// For each input in turn, a file name for its object, or "" if it is no source.
Strings reached_object_names(Arena *arena, const ReachedNvcc *reached);
// Puts each of `objects` that is not "" in the place of its source.
void reached_take_objects(Arena *arena, ReachedNvcc *reached, const Strings *objects);
// The line's words, with those of its options files and variables. With `is_repeat`, they give nvcc
// no cause to repeat its warnings about them.
Strings reached_words(Arena *arena, const ReachedNvcc *reached, bool is_repeat);
// What keeps cuweld from making the line's device link, such as an option that it does not know. Or
// NULL.
const char *reached_obstacle(Context *ctx, const ReachedNvcc *reached, const LinkOptions *users);
// The device link of a line with no obstacle, and with no source left. It has the line's
// options and the user's.
DeviceStep reached_step(Context *ctx, const ReachedNvcc *reached, const LinkOptions *users);
// Whether a line of nvcc's makes objects whose PTX these options need.
bool compile_keeps_ptx(const NvccArguments *arguments, const LinkOptions *options);

// ---- stand_in.c ----

// Tells the cuweld which the hook then starts that the user put it in front of this very line.
#define STAND_IN_VARIABLE "CUWELD_STAND_IN"
#define STAND_IN_ALONE "alone" // No outer cuweld will see the host links that follow
#define STAND_IN_NESTED "nested"
