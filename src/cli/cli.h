// What the files of the `cli` room share.
#pragma once
#include "format/format.h"
#include "link/link.h"
#include "options/options.h"
#include "tune/tune.h"

// ---- cli ----
// The `cli` room is the command: its options, its subcommands, and all that it prints. No other
// room prints or exits. main.c chooses what to do from the name and the first word.

enum { EXIT_USAGE = 2 };

typedef struct Cli {
  Context *ctx;
  LinkOptions link;
  Strings nvcc; // From -Xnvcc
  bool leaves_nvcc;
  bool verbose;
  const char *diagnostics_format;
  size_t printed;      // How many diagnostics have been shown
  const char *mistake; // The first bad value, which counts only if --help does not follow
  bool has_arch_option;
  bool done; // --help or --version was answered
} Cli;

// ---- progress.c ----
// The line on a terminal that says what a slow job is doing.

// Names what goes on from now, such as "host link". NULL takes the line away.
void progress_phase(const char *phase);
// A context's `on_wait`: tools that run take the phase's place.
void progress_tools(Context *ctx, const char *tool, size_t done, size_t total);
// Wipes the line, to make room for other text. It comes back by itself.
void progress_clear(void);
bool output_is_terminal(void);

// ---- signals.c ----

// Makes signals set the context's `interrupt`. Those that the caller ignores stay ignored.
void signals_catch(Context *ctx);
// The exit status that stands for a child's ending. A signal is kept for signals_resend.
int signals_status_of(int wait_status);
// Dies of the signal that stopped this process or its child, if one did.
void signals_resend(void);

// ---- tune_report.c ----

void print_tuning_table(Arena *arena, const TuneOutcome *outcome);
void print_tuning_json(Context *ctx, const Strings *argv, const TuneOutcome *outcome, bool ok);

// ---- answer.c ----

// Its words: the folder, the form, the symbol for --why, and the command if it is a compiler's.
#define REQUEST_VARIABLE "CUWELD_EXPLAIN_REQUEST"
enum { REQUEST_FOLDER, REQUEST_FORM, REQUEST_SYMBOL, REQUEST_COMMAND };

// Whether this process runs under `cuweld explain`, and so must leave the link's output alone.
bool is_explaining(void);
// Hands the link's plan to `cuweld explain`, and returns the status for the compiler driver.
// `linker_line` is NULL for `cuweld dlink`.
int explain_link(Cli *cli, Link *link, const LinkOutcome *outcome, const Strings *linker_line);

// ---- bazel.c ----

bool is_bazel(const char *program);
// `argv` with those options. `folder` has cuweld under the linkers' names.
Command bazel_command(Cli *cli, const Strings *argv, const char *folder);

// ---- collect2.c ----

// In the place of a collect2 that the hook has stopped. If the hook will reach the linker too,
// collect2 is run with no real-ld to find, and so prints what it does without cuweld.
int run_collect2(Cli *cli, const char *program, const Strings *argv);
// Where that could not be done, cuweld is run as real-ld. Under -v it then prints the line once
// more, with the real linker's path. Under any other name this does nothing.
void show_real_linker(Cli *cli, const Strings *argv);

// ---- dlink.c ----
// A device link that is a job of its own.

// Gives the bytes of its product.
bool make_device_step(Context *ctx, const DeviceStep *step, StepProduct *product);
// Writes its product, and returns the exit status.
int run_device_step(Cli *cli, const DeviceStep *step);

// ---- doctor.c ----
// `cuweld doctor`: what it has found so far, and its trials.

typedef struct Doctor {
  Cli *cli;
  const char *compiler; // The one to link with
  bool brings_main;     // It links a `main` of its own unless it is told not to
  bool has_gpu, has_ffts;
  const char *program; // What the trial linked
} Doctor;

// Each gives what it found, for one line of the report, or NULL after reporting what is missing.
const char *doctor_link(Doctor *doctor);
const char *doctor_run(Doctor *doctor);
const char *doctor_optimize(Doctor *doctor);
const char *doctor_fft(Doctor *doctor);

// ---- environment.c ----
// What cuweld puts in a command's environment, so that the links under it come back to cuweld.

// A file or folder of this installation, such as "libexec/cuweld".
const char *own_path(Arena *arena, const char *name);
// libexec/cuweld, where cuweld has the linkers' names. NULL after reporting a broken install.
const char *linker_folder(Context *ctx);
// Whether an outer cuweld has prepared this process's environment.
bool is_under_cuweld(Arena *arena);
// The changes, as a Command takes them.
Strings command_environment(Cli *cli);
// Those of them that load the hook. None if it cannot be loaded.
Strings hook_environment(Cli *cli);
// The same, also where LD_PRELOAD cannot hold cuweld's path. It then names a link in the job's
// temporary folder, so the command must end before the job does.
Strings hook_environment_anywhere(Cli *cli);
// The change that gives COMPILER_PATH the value which it had before the outer cuweld.
const char *compiler_path_without_cuweld(Arena *arena);

// ---- gpus.c ----

// Gives the GPUs that `values` name, sorted, each once and with no suffix. `native` asks the
// driver. Returns 0, or the exit status after reporting an error.
int gpus_resolve(Cli *cli, const Strings *values, GpuList *list);

// ---- hooked.c ----
// What cuweld does when the hook starts it.

// `program` is the real path of what the hook stopped, and `argv` that program's own.
int run_hooked(Cli *cli, const char *program, const Strings *argv);

// ---- nvcc.c ----
// cuweld in the place of an nvcc that the hook has stopped.

// `command` would run that nvcc as it was called. Returns the exit status.
int run_nvcc(Cli *cli, Command *command);

// ---- nvlink.c ----

typedef struct Watch {
  bool skips_nvlink;      // nvcc is stopped where nvlink would start, and not only where it fails
  bool ends_in_host_link; // So what cuweld sees of nvlink is of use only until nvcc ends
  // nvlink's words are held back until this many runs have succeeded, since a later one may fail.
  size_t runs;
  // For each input of nvcc's line, a name for the object that nvcc compiles from it, or "".
  // watch_begin makes a path of each name, where the object is saved if nvcc is stopped.
  Strings objects;
  const char *folder; // Set by watch_begin
} Watch;

typedef struct WatchResult {
  bool has_stopped; // nvcc ended at nvlink, and the objects are saved
  bool is_empty; // It was stopped because no run had code for its architecture, though none failed
  const char *words; // What nvlink said and has not been shown
} WatchResult;

// Adds to nvcc's variables. That nvcc must be a child of this process.
bool watch_begin(Context *ctx, Watch *watch, Strings *env);
WatchResult watch_end(Arena *arena, const Watch *watch);
// cuweld in the place of an nvlink that the hook has stopped. Returns the exit status.
int run_nvlink(Cli *cli, Command *command);

// ---- offload_wrapper.c ----

bool is_offload_wrapper(const char *path);
// `program` is the file that the hook found running, or NULL if clang found cuweld by that name.
int run_offload_wrapper(Cli *cli, const char *program, const Strings *argv);

// ---- options.c ----

typedef enum OptionKind {
  OPTION_FLAG,   // bool
  OPTION_TEXT,   // const char *
  OPTION_PATH,   // const char *, made absolute so that it holds in nested links
  OPTION_CHOICE, // const char *, one of the words of `value`: "text|json"
  OPTION_LIST,   // Strings; may be repeated
  OPTION_ARCHES, // Arches; may be repeated
  OPTION_JOBS,   // const char *, a number that is put into its variable at once
} OptionKind;

typedef struct Option {
  const char *names; // Divided by spaces: "-v --verbose"
  const char *value; // The value's name for --help, or NULL for a flag
  OptionKind kind;
  size_t offset; // Of its field
  const char *variable;
  const char *help; // NULL leaves it out of --help
} Option;

// What a subcommand takes. Its --help is printed from this.
typedef struct Syntax {
  const char *usage; // "cuweld dlink [options] INPUT... -o OUT.o"
  const char *about;
  const Option *options;
  size_t option_count;
  bool takes_command; // Options end at the first other word
  bool is_outermost;  // A subcommand may follow, with a --help of its own
  // Offered each option first. Gives how many words from `at` on are another program's, for `rest`.
  size_t (*count_foreign)(Arena *arena, const Strings *words, size_t at);
} Syntax;

// Reads the CUWELD_* variables.
void options_from_environment(Cli *cli);
// "CUWELD_NAME=value" for each option of `cli` that the environment does not already give so. The
// links under a command are other processes, and get their options this way.
Strings options_to_environment(const Cli *cli);
bool options_is_common(const char *name);
// False after reporting a bad value, of an option or a variable.
bool options_check(Cli *cli);
// Reads common options into `cli` and the subcommand's into `target`; `rest` gets the other words.
// A value follows as the next word or after '='. False after an error, --help or --version, and
// the caller then returns options_status. Unless `is_outermost`, it ends with options_check.
bool options_parse(Cli *cli, const Syntax *syntax, void *target, const Strings *words,
                   Strings *rest);
int options_status(const Cli *cli);
// Reports a mistake on the command line, and returns its exit status.
int usage_error(Cli *cli, const Syntax *syntax, const char *format, ...) PRINTF_LIKE(3);

// ---- output.c ----

// Sends the context's traces and progress to standard error, as `cli` asks.
void output_attach(Cli *cli);
// Ends the phase that progress shows, and prints the diagnostics that have not been printed yet.
void output_diagnostics(Cli *cli);

// ---- subcommands ----
// Each takes the words after its name, and returns the exit status.

int run_cache(Cli *cli, const Strings *words);

int run_dlink(Cli *cli, const Strings *words);

int run_doctor(Cli *cli, const Strings *words);

int run_explain(Cli *cli, const Strings *words);

int run_fft(Cli *cli, const Strings *words);

int run_inspect(Cli *cli, const Strings *words);

int run_shrink(Cli *cli, const Strings *words);

int run_tune(Cli *cli, const Strings *words);

// cuweld under a linker's name. `words` starts with that name.
int run_linker(Cli *cli, const char *program, const Strings *words); // See linker_find

// ---- wrap.c ----

// `words` as a command, in the environment that brings its links to cuweld. Its .cu files are
// compiled by now, into files that last as long as the context. If that was its whole job, as with
// -c, its argv is empty. Returns 0, or the exit status after an error.
int wrap_command(Cli *cli, const Strings *words, Command *command);
int run_wrapped(Cli *cli, const Strings *words);
// Runs the command that ends this process's job, and gives its status.
int finish_with(Cli *cli, Command *command);
// cuweld under the name cuweld-nvcc or nvcc, for builds that take one word for nvcc.
int run_as_nvcc(Cli *cli, const Strings *argv);
