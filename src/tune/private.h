// What the files of the `tune` room share. The sections go from the bottom up: editing a kernel's
// PTX, making an image's code again, writing that code into a file, timing a run, and the search.
#pragma once
#include "shrink/shrink.h"
#include "tune/tune.h"
#include "whole/whole.h"

// ---- The values of the knobs (variant.c) ----

enum { FORM_WHOLE = 1, FORM_RELOCATABLE };
enum { HINT_STREAMING = 1, HINT_BYPASS_L1 };
enum { USAGE_LOW = 1, USAGE_HIGH };
enum { VECTORS_OF_STORES = 1, VECTORS_ALL };
enum { LOOPS_OUTER = 1, LOOPS_INNER };
enum { MOST_KERNEL_REGISTERS = 255, KNOB_CHOICES = 2 };

// A knob's name and choices, as a tuning file spells them. A value of 1 is the first choice.
// KNOB_REGISTERS has no choices, since its value is a number.
typedef struct KnobWords {
  const char *name;
  const char *choices[KNOB_CHOICES];
} KnobWords;

extern const KnobWords knob_words[KNOB_COUNT];

bool variant_equal(Variant a, Variant b);
bool variant_has_hints(Variant variant);

// ---- Changing a tuning file (tuning.c) ----

// Does what tuning_read does, for text that is already in memory.
bool tuning_parse(Context *ctx, const char *path, Span text, Tuning *tuning);
Tuning tuning_empty(Context *ctx, const char *path);
// Adds an entry, in the place of the one for the same kernel and GPU if there is one.
void tuning_put(Context *ctx, Tuning *tuning, const TuningEntry *entry);
bool tuning_write(Context *ctx, const Tuning *tuning);

// Returns a kernel's *stable name*: its demangled name without the id of its source file. That id
// is in the name of a static kernel and of one in an unnamed namespace, and can change when the
// file is edited or moved.
const char *kernel_stable_name(Arena *arena, const char *name);
// Spells the digest of a kernel's PTX for an entry's `source` field.
const char *source_text(Arena *arena, Digest source);

// ---- The statements of a PTX function (statements.c) ----

typedef enum StatementRole {
  STATEMENT_BOUNDARY,   // No access may cross it: a label, a branch, a barrier or anything unknown
  STATEMENT_ARITHMETIC, // It only sets registers
  STATEMENT_LOAD,
  STATEMENT_CONSTANT_LOAD, // A load from memory that the kernel does not write
  STATEMENT_STORE,
} StatementRole;

typedef struct TextStatement {
  Span text;
  StatementRole role;
  const char *opcode; // Or its directive. It is "" for a label or a brace
  // The registers that it sets, the types of those whose type is known, and for arithmetic the
  // names that it reads. All are empty for a boundary.
  Strings results, result_types, inputs;
  const char *label;  // The label that the statement defines, or NULL
  const char *target; // The label that it branches to, or NULL
  Span name;          // Where `label` or `target` lies in the text

  // These describe a *plain access*: a load or store of global or generic memory that has no
  // predicate, has its address in a register, and moves a register of exactly its size.
  unsigned size;            // 4 or 8 bytes, or 0 if the statement is no plain access
  const char *access;       // Its opcode up to the type, such as "ld.global.nc"
  const char *base, *value; // The registers that hold the address and the data
  int64_t offset;
} TextStatement;

typedef VEC(TextStatement) TextStatements;

// Splits a function's body, with its braces, into statements. Returns none if it cannot be read.
TextStatements statements_read(Arena *arena, Span body);
// Skips the rest of the current line. A .loc directive ends there, and has no semicolon.
void lexer_skip_line(Lexer *lexer);

// Copies a text while making changes to it, which must come in order from its start to its end.
typedef struct TextEditor {
  Buffer out;
  const uint8_t *copied; // The old text has been copied up to here
} TextEditor;

static inline void text_replace(TextEditor *editor, Span old, const char *new) {
  buffer_add(&editor->out, editor->copied, (size_t)(old.data - editor->copied));
  buffer_add_text(&editor->out, new);
  editor->copied = old.data + old.size;
}

// Copies the rest of `text`, and returns the new text.
static inline Span text_finish(TextEditor *editor, Span text) {
  text_replace(editor, span_of(text.data + text.size, 0), "");
  return buffer_span(&editor->out);
}

// ---- The guarded variants (loops.c, vectors.c) ----
// A guarded variant has faster code for the usual case, and falls back to the original code in any
// other. Both functions take a function's body with its braces, and return the new body.

// Puts a copy without rare calls before each loop that allows it. Among nested loops that do, the
// outermost gets the copy if `takes_outermost`, and otherwise the innermost.
const char *body_with_quick_loops(Arena *arena, Span body, bool takes_outermost);
// Joins neighbouring stores, and loads too if `joins_loads`, into accesses of 16 bytes.
const char *body_with_vectors(Arena *arena, Span body, bool joins_loads);

// ---- Editing a PTX file (ptx_text.c) ----

typedef struct TextFunction {
  const char *name;
  bool is_kernel;
  Span body;
  Span register_limit; // Its .maxnreg directive, or else an empty span just before the body

  // The values of its .maxnreg and of its launch bounds. Each is 0 if it is not given.
  unsigned most_registers;
  uint64_t block_threads, resident_blocks;
} TextFunction;

typedef struct PtxText {
  Span text;
  VEC(TextFunction *) functions; // Those with a body, in order
  Map names;                     // The same functions, by name
} PtxText;

typedef VEC(const PtxText *) PtxTexts;

// Finds the functions in a PTX file. Returns false if the text cannot be read.
bool ptx_text_read(Arena *arena, Span text, PtxText *ptx);
// Returns the text with each kernel's register limit, loops, vectors and cache hints changed as its
// variant says. `variants` maps a kernel's name to its Variant.
Span ptx_text_vary(Arena *arena, const PtxText *ptx, const Map *variants);
// Returns the first definition of a function in any of the texts, or NULL.
const TextFunction *ptx_texts_find(const PtxTexts *texts, const char *name);

// What holds for a kernel together with all the functions that it leads to.
typedef struct KernelSource {
  Digest digest;       // Of their instructions, without names, labels or line numbers
  bool has_any_depth;  // They recurse or call through a pointer, so their stack has no bound
  bool sets_registers; // They use setmaxnreg, which relies on the kernel's exact register count
} KernelSource;

KernelSource ptx_texts_kernel(Arena *arena, const PtxTexts *texts, const char *kernel);

// ---- Keeping every launch working (launches.c) ----

// A cubin that is ready to run, with all that its launches depend on.
typedef struct RunnableCode {
  Cubin cubin;
  Kernels kernels;
  CallTree tree;
  CallCycles cycles;
  Map symbols, kernel_names, nodes; // By name: defined symbols, `kernels`, and the tree's kernels
} RunnableCode;

// Reads a cubin. Returns NULL after reporting damage.
const RunnableCode *runnable_read(Context *ctx, const char *name, Span bytes);
// Returns the bytes of a function or a variable, which are empty if the cubin does not define it.
Span runnable_bytes(const RunnableCode *code, const char *name);

// What the program's source and build say about a kernel's registers and launches.
typedef struct DeclaredLimits {
  const TextFunction *directives; // The kernel in its PTX, or NULL
  unsigned file_limit;            // From -maxrregcount, or 0
  bool is_cooperative;            // It may be launched cooperatively
} DeclaredLimits;

// Returns the most registers that a variant of the kernel may use. That is never fewer than the
// original uses.
unsigned most_registers(const Kernel *original, Arch arch, DeclaredLimits limits);
// Returns whether the varied kernel needs no more shared memory than the original, and no stack
// that the driver would not give it.
bool memory_still_fits(Arena *arena, const RunnableCode *original, const RunnableCode *varied,
                       const char *kernel);
// Returns the first kernel or public variable of `original` that `varied` lacks, or has in another
// size. Returns NULL if there is none.
const char *lost_symbol(const RunnableCode *original, const RunnableCode *varied);
// Returns whether `other` has every kernel of `original` byte for byte, and has lost no symbol.
bool have_same_kernels(const RunnableCode *original, const RunnableCode *other);

// The sizes of stack frames, as ptxas prints them under -v.
typedef struct PrintedFrames {
  Strings names; // Each is a kernel's name, a space, and the name of itself or of a function
  Map sizes;     // A uint64_t for each of those names
} PrintedFrames;

PrintedFrames frames_of_log(Arena *arena, const char *log);
// Returns whether some function has a larger frame in `after`, or `after` shows no frames at all. A
// kernel's own frame counts only if the kernel is in `kernels`.
bool some_frame_grows(const PrintedFrames *before, const PrintedFrames *after,
                      const Strings *kernels);

// ---- Finished programs and libraries (host_file.c) ----

typedef struct HostFile {
  const char *name; // For messages
  const char *path;
  FatbinSurvey survey;
  const FatbinSection *images; // The section of the fatbins that a GPU loads, or NULL
  Modules modules;             // From nvcc -dc, in the order of the host link
  bool launches_cooperatively; // Its host code may ask for a cooperative launch
} HostFile;

typedef VEC(HostFile *) HostFiles;

// Reads a program or library. `known` maps a fatbin's digest in hex to the Module of the object
// that it came from, which tells more than a finished file does, such as its kept PTX. Returns NULL
// after reporting damage.
HostFile *host_file_read(Context *ctx, const char *name, const char *path, const Map *known);
// Returns whether a file has the name of one of NVIDIA's libraries.
bool is_toolkit_library(const char *path);
// Returns the folders that the file's run path names through $ORIGIN.
Strings host_file_origin_folders(Arena *arena, const HostFile *file);

// ---- Making a file's device link again (replay.c) ----

typedef struct LinkReplay {
  const HostFile *file;
  const HostFiles *others; // Other files, whose modules the image may also hold
  const Fatbin *image;
  Arch arch;
  const LinkOptions *recorded; // The link's options, as far as the image records them
  // The image's code for the GPU. If that is NULL, replay_link sets it to the new plain link's.
  const RunnableCode *original;

  // The results.
  const char *problem, *fix; // Why the link cannot be made again and what would help, or NULL
  Target target;             // Ready for build_in_rounds
  Map optimized;             // The kernels and functions whose code is not the plain link's
} LinkReplay;

// Finds the image's modules, and links them again. Returns false after an error, such as a missing
// toolkit. A link that cannot be made again is no error, and sets `problem`.
bool replay_link(Context *ctx, ToolRunner *tool_runner, LinkReplay *replay);

// The PTX of an image that link-time optimisation made, and the options that assemble it.
typedef struct LtoSource {
  Span text; // Empty unless ptxas makes exactly the original's kernels from it
  Codegen codegen;
} LtoSource;

// Runs link-time optimisation on the file's modules again to get that PTX. Returns false after an
// error, such as a missing toolkit.
bool lto_source_find(Context *ctx, ToolRunner *tool_runner, const HostFile *file,
                     const RunnableCode *original, Arch arch, const RecordedOptions *recorded,
                     LtoSource *source);

// ---- The images of a file (image.c) ----

// Why a kernel cannot be tuned.
typedef struct TuningObstacle {
  const char *why; // NULL if it can be tuned
  const char *fix; // What the user can do, or NULL
} TuningObstacle;

// One fatbin that a GPU loads, with all that it takes to make its code for that GPU again.
typedef struct TunableImage {
  const HostFile *file;
  const FoundFatbin *found;
  const FatbinEntry *loaded; // The cubin that the GPU takes, or NULL if the driver compiles PTX
  Arch arch;                 // Of the new code
  Strings kernels;

  // The rest is set by image_prepare.
  bool is_prepared;
  TuningObstacle obstacle;
  const RunnableCode *original;
  PtxTexts texts;
  Map codegens;        // By a kernel's name: the options of the file that defines it
  bool is_cooperative; // Its kernels may be launched cooperatively
  // For an image without parts: the kernels whose stack has no bound, and if there are any, the
  // frames of the original code.
  Strings unbounded;
  PrintedFrames frames;
  // An image that a device link made without LTO is built again in parts, by -O's rounds. `target`
  // and `optimized` are then those of its LinkReplay.
  bool has_parts;
  Target target;
  Map optimized;
} TunableImage;

typedef VEC(TunableImage *) TunableImages;

// What may be varied in one kernel of an image.
typedef struct TunableKernel {
  TuningObstacle obstacle;
  unsigned registers, most_registers; // What the original uses, and what a variant may use
  Digest source;                      // Of its PTX
  bool is_fixed[KNOB_COUNT];          // The build has set the knob, or the knob does not apply
} TunableKernel;

// The tools and files with which images are made again.
typedef struct Rebuilder {
  ToolRunner tool_runner;
  HostFiles files;  // A linked image may hold modules of any of these
  const Map *known; // As for host_file_read
} Rebuilder;

// Adds each image of the file that has kernels for this GPU. Returns false after reporting damage.
bool images_find(Context *ctx, const HostFile *file, unsigned gpu, TunableImages *images);
// Returns whether new code is added beside the image's other code, instead of replacing a cubin.
bool image_adds_code(const TunableImage *image);
// Finds the image's PTX and options, once. Returns false after an error, such as a missing toolkit.
// An image that cannot be tuned is no error, and gets an obstacle.
bool image_prepare(Context *ctx, Rebuilder *rebuilder, TunableImage *image);
// The next three need a prepared image.
TunableKernel image_kernel(Arena *arena, const TunableImage *image, const char *name);
unsigned image_most_registers(const TunableImage *image, const char *name);
// Returns the ptxas job that assembles the unchanged PTX of an image without parts.
ToolJob image_job(Arena *arena, const TunableImage *image);

// ---- Making an image's code with variants (remake.c) ----

// A *remake* is one image's machine code, made again with variants of some of its kernels.
typedef struct Remake {
  const TunableImage *image; // It must be prepared, and have no obstacle
  // Maps a kernel's name to a Variant of the caller's, which is changed to what was really made.
  // Its register limit falls to what the launches allow, and it is zeroed if it cannot be made
  // safely.
  Map variants;

  // The results.
  const RunnableCode *code; // NULL if no code was made that keeps every launch working
  const char *problem;      // Why there is no code, or why a variant was zeroed
  Map limits; // By a kernel's name: a Variant with a register limit that had to be added
} Remake;

typedef VEC(Remake *) Remakes;

// Makes all the remakes side by side. Returns false if a tool could not be run or the job was
// interrupted.
bool remake_images(Context *ctx, ToolRunner *tool_runner, const Remakes *remakes);
// Returns the image's new code among `remakes`, which may be NULL, or else its original code.
const RunnableCode *code_among(const Remakes *remakes, const TunableImage *image);

// ---- Writing a file with new code (copy.c, move_section.c) ----

// Returns why the code does not fit into the image's file, or NULL if it fits.
const char *fit_obstacle(Context *ctx, const TunableImage *image, const RunnableCode *code);
// Writes `file` to `output` with the new code of those remakes that belong to it. `output` may be
// the file itself, and appears whole or not at all.
bool copy_write(Context *ctx, const HostFile *file, const Remakes *remakes, const char *output);

// Returns why a section of fatbins cannot move to the file's end, or NULL if it can.
const char *move_obstacle(Arena *arena, const FatbinSurvey *survey, const FatbinSection *images);
// Makes `rewrite` the file with that section at its end. `fatbins` has the new bytes of each fatbin
// in the section. Returns false after reporting an error.
bool move_section(Context *ctx, const FatbinSurvey *survey, const FatbinSection *images,
                  const Span *fatbins, Rewrite *rewrite);

// ---- One timed run of the command (timed_run.c) ----

// All the launches of one kernel on one device.
typedef struct KernelTime {
  const char *name;
  unsigned device;
  uint64_t launches, nanoseconds;
  uint64_t shape; // The largest hash of any launch's grid and block sizes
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

// Makes the command that uses the copies in place of their originals. If that needs the redirector,
// its list of copies is written to the path `list`. Returns false after reporting an error.
bool command_with_copies(Context *ctx, const RunSetup *setup, const FileCopies *copies,
                         const char *list, Command *command);
// Runs the command with the copies, and then its check. `deadline` is as in a Command. Returns
// false if the command could not be started, or after an interrupt.
bool run_timed(Context *ctx, const RunSetup *setup, const FileCopies *copies, double deadline,
               TimedRun *run);

// ---- Telling a gain from noise (noise.c) ----

typedef VEC(double) Samples;

// The variance of several sets of samples together, each about its own mean and relative to it.
typedef struct PooledVariance {
  double squares; // The sum of the squared relative deviations
  size_t freedom; // The degrees of freedom: the samples, less one for each set
} PooledVariance;

// Both return 0 if there are no samples.
double samples_mean(const Samples *samples);
double samples_median(const Samples *samples);
void variance_add(PooledVariance *variance, const Samples *samples);
// Returns the relative standard deviation of one sample, or 0 if that is not known yet.
double variance_noise(PooledVariance variance);

// Returns by how many standard errors the mean of `after` lies below that of `before`.
double standard_errors_below(const Samples *before, const Samples *after, PooledVariance variance);
// Returns the number of standard errors that chance exceeds once in 10,000 comparisons.
double standard_errors_needed(PooledVariance variance);

// ---- Choosing a kernel's next variant (proposals.c) ----

// What the search needs to know of a kernel. The first three fields are as in a TunableKernel.
typedef struct SearchedKernel {
  unsigned registers, most_registers;
  bool is_fixed[KNOB_COUNT];
  Digest code; // Of the original's machine code
} SearchedKernel;

typedef struct TriedVariant {
  Variant variant;
  Digest code;
  double time; // 0 until it is timed, and for one that cannot be made or was ruled out
  bool is_ruled_out;
  unsigned registers; // The number that its code uses, or 0 if that is not known
} TriedVariant;

typedef struct KernelHistory {
  const SearchedKernel *kernel;
  double original; // The time of the original code
  VEC(TriedVariant) tried;
} KernelHistory;

// Returns the history's record of a variant, or NULL.
TriedVariant *history_find(const KernelHistory *history, Variant variant);
// Returns the fastest variant that has been timed, or NULL. A cache hint may slow the next kernel,
// so a variant with one must win by a margin, and is left out unless `allows_hints`.
const TriedVariant *history_best(const KernelHistory *history, bool allows_hints);
// Returns the most promising variant that has not been tried, and adds it to the history. It
// differs from the best one in one knob. Returns a zeroed variant if none is left.
Variant history_propose(Arena *arena, KernelHistory *history);

// ---- The search (search.c) ----
// A *trial* gives each searched kernel one variant, and one run of the command times them all. The
// search builds and runs trials only through a back end, so it can be tested on made-up timings.

// The fewest runs that can confirm a variant: the first, one to try it, and two of each to compare.
enum { FEWEST_RUNS = 6 };

// Each array has one item for each searched kernel. Building sets all the fields but `variants`.
typedef struct Trial {
  Variant *variants;   // Building changes these to what was really made
  Digest *codes;       // Of each kernel's machine code
  unsigned *registers; // The number that each kernel uses
  void *built;         // The back end's own data, or NULL if the trial could not be built
} Trial;

typedef VEC(Trial *) Trials;

// The kernel time of one run, in any unit.
typedef struct Timing {
  double *kernels; // Of each searched kernel. It is infinite for a variant that must not be kept
  double total;    // Of all kernels, including those that are not searched
} Timing;

typedef enum RunEnd {
  RUN_TIMED,
  RUN_RULED_OUT, // The trial's run failed
  RUN_STOP,      // The search must end: it was interrupted, time is up, or there was an error
} RunEnd;

typedef struct SearchBackend {
  void *data;
  bool (*build)(void *data, const Trials *trials); // Returns false to stop the search
  // `trial` is NULL for the original. `planned` is how many more runs the search expects to make.
  RunEnd (*run)(void *data, const Trial *trial, size_t planned, Timing *timing);
  size_t (*runs_left)(void *data);
  bool (*builds_slowly)(void *data); // Returns whether it pays to build many trials at once
} SearchBackend;

typedef struct SearchResult {
  const Trial *kept;       // The best trial that was confirmed, or NULL
  TimeComparison *kernels; // Of each searched kernel
  TimeComparison total;
} SearchResult;

// Searches until the variants or the runs are used up. `first` is the timing of the original that
// showed which kernels are hot.
SearchResult search_variants(Arena *arena, const SearchedKernel *kernels, size_t count,
                             Timing first, SearchBackend backend);

// ---- Finding the hot kernels (hot_kernels.c) ----

// A kernel that a run launched. kernels_locate sets the fields from `file` on.
typedef struct SeenKernel {
  const char *name;
  uint64_t launches, shape; // As in a KernelTime
  bool changes_shape;       // Its launches' sizes vary from one run of the original to the next
  double milliseconds, share;
  const HostFile *file;    // A file that holds it, or NULL
  TunableImages images;    // The images that get its variants. Empty unless it is searched
  TuningObstacle obstacle; // Why it is not searched, although it is hot and was asked for
  const char *left_out;    // Why it was not even considered, or NULL
  Digest source;
  SearchedKernel searched;
} SeenKernel;

typedef VEC(SeenKernel) SeenKernels;

// Returns the architecture on which the run spent most time, as 90 for sm_90. `gpus` has the
// architecture of each device.
unsigned busiest_gpu(const TimedRun *run, const GpuNumbers *gpus);
// Returns the kernels that ran on the devices of one architecture, the longest first.
SeenKernels kernels_seen(Arena *arena, const TimedRun *run, const GpuNumbers *gpus, unsigned gpu);
// Reads the run's files into the rebuilder, and finds out which kernels can be searched. Returns
// false after an error or an interrupt.
bool kernels_locate(Context *ctx, Rebuilder *rebuilder, const TimedRun *run, unsigned gpu,
                    const KernelChoice *choice, SeenKernels *kernels);
// Returns a digest of the kernel's machine code in all its images. `remakes` is NULL for the
// original code.
Digest kernel_code_digest(const SeenKernel *kernel, const Remakes *remakes);

// ---- Running trials of the user's command (trials.c) ----

typedef struct TrialRunner {
  Context *ctx;
  const TuneRequest *request;
  Rebuilder rebuilder;
  unsigned gpu;
  SeenKernels seen;           // The kernels of the first run
  VEC(SeenKernel *) searched; // Those that are searched, in the search's order
  size_t runs, planned;       // The runs so far, and how many more are expected
  size_t original_runs;
  double original_ms, longest_ms; // The sum of the original's durations, and the longest of them
  bool builds_slowly;
  bool has_failed; // An error has been reported
} TrialRunner;

// Runs the original code. Returns false if the search must stop, and reports an error if that is
// because the run failed.
bool run_original(TrialRunner *runner, const FileCopies *copies, TimedRun *run);
SearchBackend search_backend(TrialRunner *runner);
// Returns the times of a run's kernels in the form that the search takes.
Timing timing_of(const TrialRunner *runner, const SeenKernels *kernels);
// Returns the files that a built trial changes, or for NULL all that any trial may change.
HostFiles trial_files(const TrialRunner *runner, const Trial *trial);
