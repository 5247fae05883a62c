// The `driver` room reads the lines of compilers, and of the other tools that a build runs.
//
// Its main job is the command that stands right after `cuweld`. If that is a compiler or mex, the
// .cu files on its line are compiled here, by nvcc, and what is left of the command is handed back
// to be run. If it is nvcc, it is handed back with its line rewritten into words that nvcc takes.
// Any other command is handed back as it is. Start reading at driver_prepare, in command.c.
//
// The room also reads the lines of nvcc, ptxas and fatbinary where the hook has stopped them
// further down in a build, and the line of `cuweld dlink`.
#pragma once
#include "cache/cache.h"
#include "options/options.h"
#include "toolkit/toolkit.h"

// ---- Preparing the command after `cuweld` (command.c) ----

typedef struct DriverOptions {
  LinkOptions link;
  Strings nvcc; // The values of -Xnvcc

  // Tells whether a word is an option of cuweld's, so that one in the wrong place can be reported.
  bool (*is_own_option)(const char *word);
  bool nested;         // An outer cuweld will see the host links that follow this command
  Strings keeping_ptx; // The changes to nvcc's environment that make it keep its PTX, if it must
} DriverOptions;

// The state of the work on one command, and its outcome.
typedef struct Driver {
  Context *ctx;
  DriverOptions options;
  Cache cache;            // Holds the answers of compilers and of the GPU's driver
  const Toolkit *toolkit; // This and `nvcc` are NULL until nvcc is needed
  const char *nvcc;

  Strings argv;     // The command that is left to run. It is empty if nothing is
  Strings env;      // The changes to that command's environment, as in Command.env
  bool needs_hook;  // That command is nvcc, whose device links only the hook brings to cuweld
  LinkOptions link; // The options for its links: the user's, adjusted to what its line asks for
  Buffer output;    // Text for standard output, as from -E
  Buffer messages;  // What nvcc has printed, for standard error
} Driver;

// Compiles the .cu files of the command `words`, and works out what is left to run. Returns false
// after an error. It fills `driver` in even then, since `messages` holds the compile errors.
bool driver_prepare(Context *ctx, const DriverOptions *options, const Strings *words,
                    Driver *driver);

// An *explicit* nvcc is one that the user has put right after `cuweld`. It gets this variable,
// which tells that to the cuweld that the hook then starts in nvcc's place. The value says whether
// an outer cuweld will see the host links that follow.
#define EXPLICIT_NVCC_VARIABLE "CUWELD_EXPLICIT_NVCC"
#define EXPLICIT_NVCC_ALONE "alone"   // None will
#define EXPLICIT_NVCC_NESTED "nested" // One will

// ---- Knowing programs by their names (names.c) ----

typedef enum ProgramKind {
  PROGRAM_OTHER,
  PROGRAM_C, // This and the next two are compilers that take GCC's options
  PROGRAM_CXX,
  PROGRAM_FORTRAN,
  PROGRAM_NVCC,
  PROGRAM_MEX,
  PROGRAM_MKOCTFILE,
} ProgramKind;

// Tells what a program is by its name, or else by the name that its symbolic link leads to.
ProgramKind program_kind(Arena *arena, const char *program);
// Adds to an error a fix that says how to get a program, if that is known.
void suggest_package(Context *ctx, Diagnostic *error, const char *program);
// Reports that a program is not installed, and returns false.
bool report_missing_program(Context *ctx, const char *program);

// ---- The line of `cuweld dlink` (nvcc.c) ----

// Fills `step` in from the arguments of `cuweld dlink` that are not cuweld's own options. Returns
// false after reporting an argument that it cannot take.
bool read_dlink_line(Context *ctx, const LinkOptions *options, NvccArguments arguments,
                     DeviceStep *step);

// ---- An nvcc that the hook has stopped (reached.c) ----

// The line of a *reached* nvcc: one that the hook has stopped, anywhere under `cuweld COMMAND`.
typedef struct ReachedNvcc {
  const char *program; // nvcc's real path
  NvccArguments arguments;
  bool is_read;           // The line could be read, with its options files
  const Toolkit *toolkit; // NULL if this nvcc runs no nvlink. The fields below then mean nothing
  bool links_host;        // The line ends in a host link, of a program or a shared library
  bool has_sources;       // The line has inputs that nvcc must compile
  size_t arch_count;      // How many real architectures the line names
} ReachedNvcc;

// Reads the words that follow nvcc's name. This runs nothing and reports nothing, since nvcc itself
// says best what is wrong with its line.
ReachedNvcc reached_read(Context *ctx, const char *program, const Strings *words);
// Returns one string for each input: a file name for its object, or "" if the input is no source.
Strings reached_object_names(Arena *arena, const ReachedNvcc *reached);
// Replaces the line's sources by their objects. `objects` has a path or "" for each input.
void reached_take_objects(Arena *arena, ReachedNvcc *reached, const Strings *objects);
// Returns the line's words, with those from its options files and nvcc's variables. `is_repeat` is
// for a second run of nvcc, and changes the words so that nvcc does not warn about them again.
Strings reached_words(Arena *arena, const ReachedNvcc *reached, bool is_repeat);
// Names what keeps cuweld from making the line's device link, such as an option that it does not
// know. Returns NULL if nothing does. `users` are the options that the user gave cuweld.
const char *reached_obstacle(Context *ctx, const ReachedNvcc *reached, const LinkOptions *users);
// Describes the device link of a line that has no obstacle, and whose sources have been replaced by
// objects. The step has the line's options on top of the user's.
DeviceStep reached_step(Context *ctx, const ReachedNvcc *reached, const LinkOptions *users);

// ---- Keeping a compile's PTX for -O and --tuning (keep_ptx.c) ----

// Tells whether links with these options need the PTX of their objects.
bool options_keep_ptx(const LinkOptions *options);
// Tells whether a line of nvcc's makes objects whose PTX links with these options need.
bool compile_keeps_ptx(const NvccArguments *arguments, const LinkOptions *options);
// Notes which PTX a run of ptxas with these words is about to assemble, for run_fatbinary.
void note_ptxas(Arena *arena, const Strings *argv);
// Runs a fatbinary that nvcc has started, and adds the noted PTX to its output. Returns false if
// either could not be done. A failure of fatbinary itself shows in the command's status.
bool run_fatbinary(Context *ctx, Command *command);
