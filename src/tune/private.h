// What the files of the `tune` room share, and no other room may call.
#pragma once
#include "tune/tune.h"

#include <stdbool.h>

// ---- frames.c ----

PrintedFrames frames_of_log(Arena *arena, const char *log);
// Whether a function has a larger frame in `after`. Of kernels, only those in `kernels` count.
bool some_frame_grows(const PrintedFrames *before, const PrintedFrames *after,
                      const Strings *kernels);

// ---- host_file.c ----

typedef VEC(HostFile *) HostFiles;

// NULL after reporting damage. `known` has what objects tell of their device code beyond what a
// finished file does: a Module for a fatbin's digest in hex.
HostFile *host_file_read(Context *ctx, const char *name, const char *path, const Map *known);
// Whether a file's name is that of one of NVIDIA's libraries.
bool is_toolkit_library(const char *path);
// The folders that the file names relative to itself for the libraries that it needs.
Strings host_file_origin_folders(Arena *arena, const HostFile *file);

// ---- loops.c ----
// A call that a loop almost never makes, such as the printf of a check, still keeps ptxas from
// moving loads out of the loop, and costs each trip its convergence barriers. If the loop otherwise
// only reads, a copy without the call can run first. Where that copy would make the call, it puts
// the registers back and the original loop starts from the beginning.

// The new body of a function, with its braces. Among nested loops that qualify, the outermost gets
// the copy, or else the innermost.
const char *body_with_quick_loops(Arena *arena, Span body, bool takes_outermost);

// ---- mirror.c ----

// The place in that tree for a copy of `original`, an absolute path with no link in it. Nothing is
// at that place. NULL after reporting an error.
const char *mirror_place(Context *ctx, const char *original);
// Puts a link to the original back at its place.
void mirror_restore(const char *place, const char *original);

// ---- move_section.c ----
// Makes room for fatbins that have grown, by moving their section behind all else that is loaded.

// Why the section cannot move, or NULL.
const char *move_obstacle(Arena *arena, const FatbinSurvey *survey, const FatbinSection *store);
// `fatbins` has the new bytes of each of the store's pieces. `rewrite` becomes the new file. False
// after reporting why the section cannot move.
bool move_section(Context *ctx, const FatbinSurvey *survey, const FatbinSection *store,
                  const Span *fatbins, Rewrite *rewrite);

// ---- noise.c ----

typedef VEC(double) Samples;

// Adds up the scatter of several sets of samples, each about its own mean and relative to it.
typedef struct Scatter {
  double squares;
  size_t freedom; // The samples, less one for each set
} Scatter;

double samples_mean(const Samples *samples);   // 0 if there are none
double samples_median(const Samples *samples); // The same
void scatter_add(Scatter *scatter, const Samples *samples);
double scatter_noise(Scatter scatter); // The relative deviation of one sample, or 0 if unknown

// How many standard errors the mean of `after` lies below that of `before`.
double standard_errors_below(const Samples *before, const Samples *after, Scatter scatter);
// So many that chance gives more in one trial of ten thousand.
double standard_errors_needed(Scatter scatter);

// ---- statements.c ----

typedef enum StatementRole {
  STATEMENT_BOUNDARY,   // No access may cross it: a label, a branch, a barrier or anything unknown
  STATEMENT_ARITHMETIC, // It only sets registers
  STATEMENT_LOAD,
  STATEMENT_CONSTANT_LOAD, // Of memory that the kernel does not write
  STATEMENT_STORE,
} StatementRole;

typedef struct TextStatement {
  Span text;
  StatementRole role;
  const char *opcode; // Or its directive. "" for a label or a brace
  // Unless it is a boundary: the registers that it sets, their types if all are known, and for
  // arithmetic the names that it reads.
  Strings results, result_types, inputs;
  const char *label, *target; // That it is, or that it branches to. Else NULL
  Span name;                  // Of either, in the text

  // For a plain access to global or generic memory, with no predicate, between an address in a
  // register and a register of just its size. Else `size` is 0.
  unsigned size;      // 4 or 8
  const char *access; // Its opcode up to the type, such as "ld.global.nc"
  const char *base, *value;
  int64_t offset;
} TextStatement;

typedef VEC(TextStatement) TextStatements;

// `body` includes its braces.
TextStatements statements_read(Arena *arena, Span body);
// Passes a .loc directive, which ends with its line.
void lexer_skip_line(Lexer *lexer);

// ---- text_editor ----
// Text that is being copied with some changes, which are made from its start to its end.

typedef struct TextEditor {
  Buffer out;
  const uint8_t *copied; // Up to here
} TextEditor;

static inline void text_replace(TextEditor *editor, Span old, const char *new) {
  buffer_add(&editor->out, editor->copied, (size_t)(old.data - editor->copied));
  buffer_add_text(&editor->out, new);
  editor->copied = old.data + old.size;
}

static inline Span text_finish(TextEditor *editor, Span text) {
  text_replace(editor, span_of(text.data + text.size, 0), "");
  return buffer_span(&editor->out);
}

// ---- timed_run.c ----

typedef struct KernelTime {
  const char *name;
  unsigned device;
  uint64_t launches, nanoseconds;
  uint64_t shape; // Stands for the sizes of its grids and blocks
} KernelTime;

typedef VEC(KernelTime) KernelTimes;

typedef struct TimedRun {
  const char *failure; // Such as "exited with status 3", or NULL
  bool timed_out;
  const char *output; // The end of what the run or its check printed, if it failed
  double duration_ms;
  const char *timer_fault; // Why a process could not be timed, or NULL
  bool has_started_cuda;
  KernelTimes kernels; // Added up over all processes
  Strings files;       // The programs and libraries of the processes that used CUDA
} TimedRun;

// The command as it must be run to use the copies. Where that takes the redirector, its list is
// written to `list`. False after reporting an error.
bool command_with_copies(Context *ctx, const RunSetup *setup, const FileCopies *copies,
                         const char *list, Command *command);
// `deadline` is as in a Command. False if the command could not be started, or after an interrupt.
bool run_timed(Context *ctx, const RunSetup *setup, const FileCopies *copies, double deadline,
               TimedRun *run);

// ---- variant.c ----

enum { FORM_WHOLE = 1, FORM_RELOCATABLE };
enum { HINT_STREAMING = 1, HINT_BYPASS_L1 };
enum { USAGE_LOW = 1, USAGE_HIGH };
enum { VECTORS_OF_STORES = 1, VECTORS_ALL };
enum { LOOPS_OUTER = 1, LOOPS_INNER };
enum { MOST_KERNEL_REGISTERS = 255, KNOB_CHOICES = 2 };

// As a tuning file spells them. A value of 1 is the first choice. KNOB_REGISTERS has no choices.
typedef struct KnobWords {
  const char *name;
  const char *choices[KNOB_CHOICES];
} KnobWords;

extern const KnobWords knob_words[KNOB_COUNT];

bool variant_equal(Variant a, Variant b);
bool variant_has_hints(Variant variant);

// ---- vectors.c ----
// Joins a thread's neighbouring loads or stores into single accesses of 16 bytes. The compiler may
// not, since it cannot know that the address is aligned, nor that the stores in between go
// elsewhere. Here a guard tests both as the kernel runs, and the original accesses run wherever it
// fails.

// The new body of a function, with its braces.
const char *body_with_vectors(Arena *arena, Span body, bool joins_loads);

// ---- proposals.c ----

typedef struct TriedVariant {
  Variant variant;
  Digest code;
  double time; // 0 until it is timed, and for one that cannot be made or was ruled out
  bool is_ruled_out;
  unsigned registers; // That its code uses, or 0
} TriedVariant;

typedef struct KernelHistory {
  const SearchedKernel *kernel;
  double original; // Its time
  VEC(TriedVariant) tried;
} KernelHistory;

TriedVariant *history_find(const KernelHistory *history, Variant variant); // Or NULL
// The fastest that has been timed, or NULL. A cache hint may slow the next kernel, so it must win
// by a margin, and is left out unless `allows_hints`.
const TriedVariant *history_best(const KernelHistory *history, bool allows_hints);
// The most promising variant that has not been tried, which is added to the history. It differs
// from the best one in one knob. Zeroed if none is left.
Variant history_propose(Arena *arena, KernelHistory *history);

// ---- ptx_text.c ----

bool ptx_text_read(Arena *arena, Span text, PtxText *ptx);
// The text with each kernel's register limit, loops, vectors and cache hints. `variants` goes by a
// kernel's name.
Span ptx_text_vary(Arena *arena, const PtxText *ptx, const Map *variants);
// The first definition of a function, or NULL.
const TextFunction *ptx_texts_find(const PtxTexts *texts, const char *name);

// What holds for a kernel together with all the functions that it names.
typedef struct KernelSource {
  Digest digest;       // Of their instructions, without names, labels or line numbers
  bool has_any_depth;  // They recurse, or call through a pointer
  bool sets_registers; // They use setmaxnreg, which relies on the kernel's exact number
} KernelSource;

KernelSource ptx_texts_kernel(Arena *arena, const PtxTexts *texts, const char *kernel);

// ---- tuning.c ----

Tuning tuning_empty(Context *ctx, const char *path);

// Takes the place of each entry for the same kernel and GPU.
void tuning_put(Context *ctx, Tuning *tuning, const TuningEntry *entry);
bool tuning_write(Context *ctx, const Tuning *tuning);

// A kernel's name without the parts that change when its file is edited or moved, as they do for a
// static kernel and for one in an unnamed namespace.
const char *kernel_stable_name(Arena *arena, const char *name);
// The text of an entry's `source`.
const char *source_text(Arena *arena, Digest source);

// ---- launches.c ----

// NULL after reporting damage.
const RunnableCode *runnable_read(Context *ctx, const char *name, Span bytes);
// The bytes of a function or a variable. Empty if it has none.
Span runnable_bytes(const RunnableCode *code, const char *name);

// Whether the kernel needs no more shared memory, and no stack that the driver would not give it.
bool memory_still_fits(Arena *arena, const RunnableCode *original, const RunnableCode *varied,
                       const char *kernel);
// The first kernel or variable of `original` that `varied` lacks or has in another size, or NULL.
const char *lost_symbol(const RunnableCode *original, const RunnableCode *varied);
bool have_same_kernels(const RunnableCode *original, const RunnableCode *other);

// ---- search.c ----

// The fewest runs that can confirm a variant: the first, one to try it, and two of each to compare.
enum { FEWEST_RUNS = 6 };

typedef struct Trial {
  Variant *variants;   // For each kernel. Building may change them: see remake.h
  Digest *codes;       // Of each kernel's machine code. Set by building
  unsigned *registers; // That each uses. Set by building
  void *built;         // The runner's own. NULL if it could not be built
} Trial;

typedef VEC(Trial *) Trials;

// Kernel time in one run, in any unit.
typedef struct Timing {
  double *kernels; // Infinite for a variant that must not be kept

  double total; // With the kernels that are not searched
} Timing;

typedef enum RunEnd {
  RUN_TIMED,
  RUN_RULED_OUT, // The trial's run failed
  RUN_STOP,      // The search must end: it was interrupted, time is up, or there was an error
} RunEnd;

typedef struct Runner {
  void *data;
  bool (*build)(void *data, const Trials *trials); // False to stop
  // `trial` is NULL for the original. `planned` is how many more runs the search expects to make.
  RunEnd (*run)(void *data, const Trial *trial, size_t planned, Timing *timing);
  size_t (*runs_left)(void *data);
  bool (*builds_slowly)(void *data); // So that it pays to build many trials at once
} Runner;

typedef struct SearchResult {
  const Trial *kept;   // Or NULL
  Comparison *kernels; // Their `after` is 0 if nothing is kept
  Comparison total;
} SearchResult;

// `first` is the timing of the original that showed which kernels are hot.
SearchResult search_variants(Arena *arena, const SearchedKernel *kernels, size_t count,
                             Timing first, Runner runner);

// ---- lto_source.c ----

typedef struct LtoSource {
  Span text; // Empty unless ptxas makes just the original's kernels of it
  Codegen codegen;
} LtoSource;

// False after an error, such as a missing toolkit.
bool lto_source_find(Context *ctx, ToolRunner *tool_runner, const HostFile *file,
                     const RunnableCode *original, Arch arch, const RecordedOptions *recorded,
                     LtoSource *source);

// ---- replay.c ----
// Makes a finished file's device link again, from the modules that the file still holds.

typedef struct Replay {
  const HostFile *file;
  const HostFiles *others; // Their modules serve where the file's own do not
  const Fatbin *image;
  Arch arch;
  const LinkOptions *recorded; // As far as the image tells
  // The image's code. If it has none for the GPU, this becomes the plain link's.
  const RunnableCode *original;

  const char *problem, *fix; // Why the link cannot be made again, or NULL
  Target target;             // Ready for build_in_rounds
  Map optimized;             // The kernels and functions whose code is not the plain link's
} Replay;

// False after an error, such as a missing toolkit.
bool replay_link(Context *ctx, ToolRunner *tool_runner, Replay *replay);

// ---- image.c ----

typedef struct TunableKernel {
  Hindrance hindrance;
  unsigned registers, most_registers;
  Digest source;
  bool is_fixed[KNOB_COUNT]; // The build has set it, or it does not apply
} TunableKernel;

// What the images of all files are made again with.
typedef struct Rebuilder {
  ToolRunner tool_runner;
  HostFiles files;  // A linked image may hold modules of any of them
  const Map *known; // See host_file_read
} Rebuilder;

// Adds each image of the file that serves this GPU.
bool images_find(Context *ctx, const HostFile *file, unsigned gpu, TunableImages *images);
// Whether new code stands beside the image's other code, and not in the place of some.
bool image_adds_code(const TunableImage *image);
// False after an error, such as a missing toolkit. An image that cannot be tuned is no error.
bool image_prepare(Context *ctx, Rebuilder *rebuilder, TunableImage *image);
TunableKernel image_kernel(Arena *arena, const TunableImage *image, const char *name);
// A run of ptxas on the PTX of an image that has no parts.
ToolJob image_job(Arena *arena, const TunableImage *image);
unsigned image_most_registers(const TunableImage *image, const char *name);

// ---- remake.c ----
// Makes an image's machine code again, with variants of some kernels.

typedef struct Remake {
  const TunableImage *image; // Prepared, and with no hindrance
  // By a kernel's name: a Variant of the caller's, which is changed to what was made. Its register
  // limit falls to what launches allow, and a variant that cannot be made safely is zeroed.
  Map variants;

  const RunnableCode *code; // NULL if there is none that keeps every launch
  const char *problem;      // Why not, or why a variant was zeroed
  Map limits;               // By name: the Variant that holds another kernel to its registers
} Remake;

typedef VEC(Remake *) Remakes;

// Side by side. False if a tool could not be run or the job was interrupted.
bool remake_images(Context *ctx, ToolRunner *tool_runner, const Remakes *remakes);
// The image's new code, or else its original. `remakes` may be NULL.
const RunnableCode *code_among(const Remakes *remakes, const TunableImage *image);

// ---- room.c ----

typedef struct NewCode {
  const TunableImage *image;
  const RunnableCode *code;
} NewCode;

typedef VEC(NewCode) NewCodes;

// The result has the old size, or is larger. Leaves `bytes` as it is if the piece has no new code.
bool fatbin_with_code(Context *ctx, const FoundFatbin *piece, const NewCodes *codes, Span *bytes);
// Why the code cannot be put into the image's file, or NULL.
const char *room_obstacle(Context *ctx, const TunableImage *image, const RunnableCode *code);

// ---- copy.c ----
// Writes a finished file again with new machine code for one GPU in some of its images.

// Takes those of `remakes` that have code and belong to `file`. `output` may be the file itself,
// and appears whole or not at all.
bool copy_write(Context *ctx, const HostFile *file, const Remakes *remakes, const char *output);

// ---- hot_kernels.c ----

typedef VEC(SeenKernel) SeenKernels;

// The GPU on which the run spent most time, as 90 for sm_90. `gpus` goes by a device's ordinal.
unsigned busiest_gpu(const TimedRun *run, const GpuNumbers *gpus);
// Those on that GPU, the longest first. The time of each is added up over its devices.
SeenKernels kernels_seen(Arena *arena, const TimedRun *run, const GpuNumbers *gpus, unsigned gpu);
// Reads the run's files into the rebuilder, and finds out which kernels can be searched.
bool kernels_locate(Context *ctx, Rebuilder *rebuilder, const TimedRun *run, unsigned gpu,
                    const KernelChoice *choice, SeenKernels *kernels);
// Of the kernel's machine code in each of its images. `remakes` may be NULL, for the original.
Digest kernel_code_digest(const SeenKernel *kernel, const Remakes *remakes);

// ---- trials.c ----

typedef struct TrialRunner {
  Context *ctx;
  const TuneRequest *request;
  Rebuilder rebuilder;
  unsigned gpu;
  SeenKernels seen;           // In the first run
  VEC(SeenKernel *) searched; // In the search's order
  size_t runs, planned;
  size_t original_runs;
  double original_ms, longest_ms; // The sum and the most, of the original's runs
  bool builds_slowly;
  bool has_failed; // An error has been reported
} TrialRunner;

// False if it failed, or was stopped.
bool run_original(TrialRunner *runner, const FileCopies *copies, TimedRun *run);
Runner runner_for_search(TrialRunner *runner);
Timing timing_of(const TrialRunner *runner, const SeenKernels *kernels);
// The files that a built trial changes. For NULL, all that any trial may change.
HostFiles trial_files(const TrialRunner *runner, const Trial *trial);
