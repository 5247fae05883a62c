// The `cli` room is the command itself: its options, its subcommands, and all that it prints. No
// other room prints or exits, and none calls this one, so this is its only header.
//
// Start reading at main.c, which chooses what to do. The user runs cuweld with a subcommand, or in
// front of a command such as `make`. Under that command cuweld is then started again, in the place
// of each linker, nvcc and some other tools. The *hook* (runtime/hook) does most of that: it is
// loaded into every program, and *stops* those tools by executing cuweld instead.
//
// Every function here whose name starts with `run_` returns the process's exit status.
#pragma once
#include "format/format.h"
#include "link/link.h"
#include "options/options.h"
#include "tune/tune.h"

enum { EXIT_USAGE = 2 };

// The state of this run of the command, with the values of the common options.
typedef struct Cli {
  Context *ctx;
  LinkOptions link;
  Strings nvcc; // The values of -Xnvcc
  bool leaves_nvcc;
  bool verbose;
  const char *diagnostics_format;
  size_t printed;       // How many of the context's diagnostics have been shown
  const char *mistake;  // The error for the first bad value. It waits, in case --help follows
  bool has_arch_option; // The line has had an --arch, which replaced that of the variable
  bool done;            // --help or --version has been answered
} Cli;

// ---- Reading options (options.c) ----

// The kinds of option, each with the type of the field that holds its value.
typedef enum OptionKind {
  OPTION_FLAG,   // bool
  OPTION_TEXT,   // const char *
  OPTION_PATH,   // const char *, made absolute so that it holds for links in other folders
  OPTION_CHOICE, // const char *, one of the words of Option.value, such as "text|json"
  OPTION_LIST,   // Strings. The option may be repeated
  OPTION_ARCHES, // Arches. The option may be repeated
  OPTION_JOBS,   // const char *, a number that is also put into its variable at once
} OptionKind;

// One row of a table of options.
typedef struct Option {
  const char *names; // Its spellings, divided by spaces: "-v --verbose"
  const char *value; // The name of its value for --help, or NULL for a flag
  OptionKind kind;
  size_t offset;        // The offset of its field, in Cli or in the subcommand's own struct
  const char *variable; // The environment variable that also sets it. Only common options have one
  const char *help;     // Its text in --help, or NULL to leave it out
} Option;

// What a subcommand takes. Its --help is printed from this.
typedef struct Syntax {
  const char *usage; // Such as "cuweld dlink [options] INPUT... -o OUT.o"
  const char *about;
  const Option *options; // Its own options. It takes the common ones too
  size_t option_count;
  bool takes_command; // The options end at the first word that is none
  bool is_outermost;  // This is cuweld's own line, so a subcommand with its own --help may follow
  // If this is set, it is offered each option first. It returns how many words from `at` on are
  // meant for another program, and those go to `rest`.
  size_t (*count_foreign)(Arena *arena, const Strings *words, size_t at);
} Syntax;

// Sets the common options from their CUWELD_ variables.
void options_from_environment(Cli *cli);
// Returns "CUWELD_NAME=value" for each common option whose value differs from the environment's.
// The links under a command are other processes, and this is how they get their options.
Strings options_to_environment(const Cli *cli);
bool options_is_common(const char *name);
// Ends the reading of options. Returns false after reporting a bad value of an option or variable.
bool options_check(Cli *cli);
// Reads the common options into `cli` and the subcommand's own into `target`, and puts the other
// words in `rest`. A value follows its option as the next word or after '='. Returns false after an
// error, --help or --version, and the caller must then return options_status. Unless the syntax
// `is_outermost`, this ends by calling options_check.
bool options_parse(Cli *cli, const Syntax *syntax, void *target, const Strings *words,
                   Strings *rest);
int options_status(const Cli *cli);
// Reports a mistake on the command line, and returns the exit status for that.
int usage_error(Cli *cli, const Syntax *syntax, const char *format, ...) PRINTF_LIKE(3);

// ---- The values of --gpu (gpus.c) ----

// Fills `list` with the GPUs that `values` name, sorted, each once and with no suffix. For `native`
// it asks the driver. Returns 0, or the exit status after reporting an error.
int gpus_resolve(Cli *cli, const Strings *values, GpuList *list);

// ---- Printing to standard error (output.c) ----
// On a terminal, the *progress line* says what a slow job is doing and for how long it has run.

// Has the context print its early diagnostics, its lines for -v and its progress, as `cli` asks.
void output_attach(Cli *cli);
// Takes the progress line away, and prints the diagnostics that have not been printed yet.
void output_diagnostics(Cli *cli);
bool output_is_terminal(void);
// Has the progress line name the phase that starts now, such as "host link". NULL takes it away.
void progress_phase(const char *phase);
// Serves as Context.on_wait. While tools run, the progress line names them instead of the phase.
void progress_tools(Context *ctx, const char *tool, size_t done, size_t total);
// Wipes the progress line, to make room for other text. It is drawn again a moment later.
void progress_clear(void);

// ---- Ending on a signal (signals.c) ----

// Makes the signals that would end the process set the context's `interrupt` instead. One that the
// parent had us ignore stays ignored.
void signals_catch(Context *ctx);
// Returns the exit status that stands for the way in which a child ended. If a signal killed the
// child, that signal is remembered for signals_resend.
int signals_status_of(int wait_status);
// Ends the process by the signal that interrupted it or killed its child. Returns if there was
// none.
void signals_resend(void);

// ---- The subcommands, each in the file of its name ----
// Each takes the words that follow its name.

int run_cache(Cli *cli, const Strings *words);
int run_dlink(Cli *cli, const Strings *words);
int run_doctor(Cli *cli, const Strings *words);
int run_explain(Cli *cli, const Strings *words);
int run_fft(Cli *cli, const Strings *words);
int run_inspect(Cli *cli, const Strings *words);
int run_shrink(Cli *cli, const Strings *words);
int run_tune(Cli *cli, const Strings *words);

// ---- A device link that is a job of its own (dlink.c) ----

// Makes the device link, and leaves its bytes in `product`. Returns false after an error.
bool make_device_step(Context *ctx, const DeviceStep *step, StepProduct *product);
// Makes the device link and writes its output, or under `cuweld explain` answers for it.
int run_device_step(Cli *cli, const DeviceStep *step);

// ---- Answering `cuweld explain` from inside a link (explain_link.c) ----

// This variable holds the request, as quoted words: the folder for the answers, their form, the
// symbol for --why, and for --commands the user's command if that is a compiler's.
#define REQUEST_VARIABLE "CUWELD_EXPLAIN_REQUEST"
enum { REQUEST_FOLDER, REQUEST_FORM, REQUEST_SYMBOL, REQUEST_COMMAND };

// Tells whether this process runs under `cuweld explain`, and so must leave a link's output alone.
bool is_explaining(void);
// Leaves the link's plan where `cuweld explain` will find it, and returns the exit status to give
// the compiler driver. `linker_line` is NULL for a device link that is a job of its own.
int explain_link(Cli *cli, Link *link, const LinkOutcome *outcome, const Strings *linker_line);

// ---- The trial links of `cuweld doctor` (doctor_trials.c) ----

// What the doctor's checks have found so far.
typedef struct Doctor {
  Cli *cli;
  const char *compiler;   // The compiler that the trials link with
  bool brings_main;       // That compiler links a `main` of its own unless it is told not to
  bool has_gpu, has_ffts; // There is a GPU; there is cuFFT's Device API or libmathdx
  const char *program;    // The program that doctor_link has linked, or NULL
} Doctor;

// Each trial returns the text for its line of the report. It returns NULL after reporting its
// failure, and also if the earlier checks have shown that it cannot be made.
const char *doctor_link(Doctor *doctor);
const char *doctor_run(Doctor *doctor);
const char *doctor_optimize(Doctor *doctor);
const char *doctor_fft(Doctor *doctor);

// ---- The report of `cuweld tune` (tune_report.c) ----

void print_tuning_table(Arena *arena, const TuneOutcome *outcome);
void print_tuning_json(Context *ctx, const Strings *argv, const TuneOutcome *outcome, bool ok);

// ---- Running a command under cuweld (wrap.c, bazel.c) ----

// Makes a command of `words`, with the environment that brings its links to cuweld. Any .cu files
// on its line are compiled here, into files that last as long as the context. If that was its whole
// job, as with -c, the command's argv is empty. Returns 0, or the exit status after an error.
int wrap_command(Cli *cli, const Strings *words, Command *command);
// Does `cuweld COMMAND`. There must be at least one word.
int run_wrapped(Cli *cli, const Strings *words);
// Does `cuweld nvcc`, when cuweld itself is called cuweld-nvcc or nvcc. Those names are for builds
// that take only one word for nvcc.
int run_as_nvcc(Cli *cli, const Strings *argv);
// Runs the command that ends this process's job, and returns its exit status. Where there is
// nothing to clean up afterwards, the process becomes the command and this does not return.
int finish_with(Cli *cli, Command *command);

bool is_bazel(const char *program);
// Returns Bazel's command `argv`, with the options that bring its links to cuweld. `folder` is the
// one that linker_folder gives.
Command bazel_command(Cli *cli, const Strings *argv, const char *folder);

// ---- The environment that brings a command's links back to cuweld (environment.c) ----
// Changes to an environment are strings as Command.env takes them.

// Returns the path of a file or folder of this installation, such as "libexec/cuweld".
const char *own_path(Arena *arena, const char *name);
// Returns the folder libexec/cuweld, which has cuweld under the linkers' names. Returns NULL after
// reporting that the installation is broken.
const char *linker_folder(Context *ctx);
// Tells whether an outer cuweld has prepared this process's environment.
bool is_under_cuweld(Arena *arena);
// Returns all the changes that a command under cuweld needs.
Strings command_environment(Cli *cli);
// Returns only the changes that load the hook, or none if it cannot be loaded.
Strings hook_environment(Cli *cli);
// Returns the changes that load the hook, even if LD_PRELOAD cannot hold cuweld's path. LD_PRELOAD
// then names a link in the job's temporary folder, so the command must end before the job does.
Strings hook_environment_anywhere(Cli *cli);
// Returns the change that gives COMPILER_PATH the value which it had before the outer cuweld.
const char *compiler_path_without_cuweld(Arena *arena);

// ---- cuweld in the place of another tool (hooked.c, linker.c, collect2.c, nvcc.c) ----

// Takes over from any tool but collect2 that the hook has stopped. `program` is the tool's real
// path, and `argv` is the tool's own.
int run_hooked(Cli *cli, const char *program, const Strings *argv);
// Does a host link. `words` starts with the linker's name. `program` is the linker that the hook
// has stopped, or NULL if cuweld was found under that name and must look for the real linker.
int run_linker(Cli *cli, const char *program, const Strings *words);
// Tells whether the path names clang-linker-wrapper, which clang's new offload driver runs in the
// place of a linker.
bool is_offload_wrapper(const char *path);
// Takes over from clang-linker-wrapper. `program` is as for run_linker.
int run_offload_wrapper(Cli *cli, const char *program, const Strings *argv);
// Takes over from a collect2 that is about to print its linker's path. If the hook will reach that
// linker too, collect2 is run with no real-ld to find, and so prints what it would without cuweld.
int run_collect2(Cli *cli, const char *program, const Strings *argv);
// If cuweld was run as real-ld with -v, prints the linker's line once more, with the real linker's
// path. That serves where run_collect2 could not withdraw real-ld.
void show_real_linker(Cli *cli, const Strings *argv);
// Takes over from nvcc. `command` would run that nvcc as it was called.
int run_nvcc(Cli *cli, Command *command);

// ---- Watching nvcc's runs of nvlink (nvlink.c) ----
// To *stop* nvcc is to save the objects that it has compiled, and make it end at a run of nvlink.

// What the cuweld that runs nvcc asks of the cuweld in the place of each nvlink.
typedef struct NvlinkWatch {
  bool skips_nvlink;      // Stop nvcc where nvlink would start, and not only where it fails
  bool ends_in_host_link; // What cuweld learns of nvcc's link is of use only until nvcc ends
  // What nvlink prints is held back until this many runs have succeeded, since a later one may
  // fail.
  size_t runs;
  // For each input of nvcc's line, a name for the object that nvcc compiles from it, or "".
  // watch_begin turns each name into the path where the object is saved if nvcc is stopped.
  Strings objects;
  const char *folder; // The folder that the two sides share, which watch_begin sets
} NvlinkWatch;

typedef struct NvlinkWatchResult {
  bool has_stopped;  // nvcc was stopped, and the objects are saved
  bool is_empty;     // The cause is that no run had code for its architecture, though none failed
  const char *words; // What nvlink printed and the user has not been shown
} NvlinkWatchResult;

// Sets the watch up, and adds its variables to `env`, which is for an nvcc that must run as a child
// of this process. Returns false if the folder or its request cannot be written.
bool watch_begin(Context *ctx, NvlinkWatch *watch, Strings *env);
// Finds out what happened, once that nvcc has ended.
NvlinkWatchResult watch_end(Arena *arena, const NvlinkWatch *watch);
// Takes over from nvlink. `command` would run that nvlink as it was called.
int run_nvlink(Cli *cli, Command *command);
