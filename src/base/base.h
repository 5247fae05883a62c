// What other rooms may call of the `base` room.
#pragma once
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

// ---- arena.c ----

typedef struct ArenaBlock ArenaBlock;

// Something outside the arena, such as a lock or a descriptor, that a function holds for a while.
typedef struct ArenaHold {
  void (*release)(void *data);
  void *data;
  struct ArenaHold *outer;
} ArenaHold;

// A zeroed Arena is ready for use.
typedef struct Arena {
  ArenaBlock *blocks;
  char *next;
  size_t left;
  size_t reserved;
  jmp_buf *on_exhausted; // Taken when memory runs out. With none, the process aborts.
  ArenaHold *holds;
} Arena;

// Returns `count` zeroed items, aligned for any type. Never returns NULL.
void *arena_alloc(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *data, size_t size);
void arena_free(Arena *arena);

// Until arena_release, running out of memory releases `hold` before the jump. Holds nest.
void arena_hold(Arena *arena, ArenaHold *hold);
void arena_release(Arena *arena); // The latest hold

#define arena_new(arena, Type) ((Type *)arena_alloc((arena), 1, sizeof(Type)))
#define arena_array(arena, Type, count) ((Type *)arena_alloc((arena), (count), sizeof(Type)))
#define countof(array) (sizeof(array) / sizeof((array)[0]))

// ---- span.c ----

typedef struct Span {
  const uint8_t *data;
  size_t size;
} Span;

Span span_of(const void *data, size_t size);
Span span_of_text(const char *text);
bool span_equal(Span a, Span b);
bool span_starts(Span span, const char *prefix);
bool span_contains(Span span, const char *text);
// False, leaving `slice` empty, unless the range lies inside `span`.
bool span_slice(Span span, uint64_t offset, uint64_t size, Span *slice);
// The string at `offset`, or NULL unless it ends inside `span`.
const char *span_string(Span span, uint64_t offset);

// A read past the end sets `failed` and gives zeros, so a parser checks once after a run of reads.
typedef struct Reader {
  Span span;
  uint64_t offset;
  bool failed;
} Reader;

Reader reader_at(Span span, uint64_t offset);
size_t reader_left(const Reader *reader);
Span read_bytes(Reader *reader, uint64_t size);
void read_into(Reader *reader, void *value, size_t size);
const char *read_string(Reader *reader); // NUL-ended; "" on failure
uint8_t read_u8(Reader *reader);
uint16_t read_u16(Reader *reader);
uint32_t read_u32(Reader *reader);
uint64_t read_u64(Reader *reader);
uint64_t read_uleb(Reader *reader); // Seven bits in each byte, as in DWARF

// ---- map.c ----

typedef struct MapSlot {
  const char *key;
  void *value;
  uint64_t hash;
} MapSlot;

typedef struct Map {
  MapSlot *slots;
  size_t count, capacity;
} Map;

void *map_get(const Map *map, const char *key); // NULL if absent
bool map_has(const Map *map, const char *key);
// Where the key's value is kept, NULL for a new key. The address holds until the next new key.
void **map_slot(Arena *arena, Map *map, const char *key);
void map_put(Arena *arena, Map *map, const char *key, void *value);
// For a map used as a set: true if the key is new.
bool map_add(Arena *arena, Map *map, const char *key);

// ---- stop.c ----
// Ending children together with all that they have started.

// Sends them `signal`, and kills those that are still there after a while. None is reaped.
void process_tree_stop(Arena *arena, const pid_t *children, size_t count, int signal);

// ---- vec.c ----

#define VEC(Type)                                                                                  \
  struct {                                                                                         \
    Type *items; /* NOLINT(bugprone-macro-parentheses): a type */                                  \
    size_t count, capacity;                                                                        \
  }

// Returns `items` with room for `wanted` of them, keeping the first `count`.
void *vec_reserve(Arena *arena, void *items, size_t size, size_t count, size_t *capacity,
                  size_t wanted);

// The value comes last, so that it may be a compound literal. It must not read vec->count.
#define vec_push(arena, vec, ...)                                                                  \
  ((vec)->items = vec_reserve((arena), (void *)(vec)->items, sizeof(__typeof__(*(vec)->items)),    \
                              (vec)->count, &(vec)->capacity, (vec)->count + 1),                   \
   (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

typedef VEC(Span) Spans;

// Runs with `item` pointing at each item in turn. The body may push.
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is declared here
#define vec_each(item, vec)                                                                        \
  for (size_t item##_at = 0, item##_go = 1; item##_go && item##_at < (vec)->count; item##_at++)    \
    for (__typeof__((vec)->items) item = (item##_go = 0, &(vec)->items[item##_at]);                \
         (void)item, !item##_go; item##_go = 1)
// NOLINTEND(bugprone-macro-parentheses)

#define vec_sort(vec, compare)                                                                     \
  vec_sort_items((void *)(vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), (compare))
void vec_sort_items(void *items, size_t count, size_t size,
                    int (*compare)(const void *, const void *));

// ---- heap.c ----

typedef VEC(uint64_t) Heap;

void heap_push(Arena *arena, Heap *heap, uint64_t number);
uint64_t heap_pop(Heap *heap); // It must not be empty

// ---- buffer.c ----

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

typedef struct Buffer {
  Arena *arena;
  uint8_t *data; // Always followed by a NUL
  size_t size, capacity;
} Buffer;

// Adds `size` zero bytes and returns them. The pointer holds until the next addition.
uint8_t *buffer_grow(Buffer *buffer, size_t size);
// Returns the offset of what it added.
size_t buffer_add(Buffer *buffer, const void *data, size_t size);
size_t buffer_add_span(Buffer *buffer, Span span);
void buffer_add_text(Buffer *buffer, const char *text);
size_t buffer_add_string(Buffer *buffer, const char *text); // With its NUL
void buffer_add_u32(Buffer *buffer, uint32_t value);
void buffer_add_u64(Buffer *buffer, uint64_t value);
void buffer_align(Buffer *buffer, size_t alignment);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vformat(Buffer *buffer, const char *format, va_list arguments);
Span buffer_span(const Buffer *buffer);
char *buffer_text(Buffer *buffer);

// ---- jobs.c ----
// How many children may run at once: one for each processor or as many as -j says, and no more than
// make's jobserver grants.

#define JOBS_VARIABLE "CUWELD_JOBS"
enum { MOST_JOBS = 1024 };

typedef struct Jobs {
  size_t limit;
  int tokens; // The jobserver, or -1
  Buffer held;
} Jobs;

size_t jobs_parse(const char *text); // 0 unless it is a number from 1 to MOST_JOBS
Jobs jobs_open(Arena *arena);
// True if one more child may join `running` others. Never waits.
bool jobs_acquire(Jobs *jobs, size_t running);
// Gives back the tokens that `running` children do not need.
void jobs_release(Jobs *jobs, size_t running);
void jobs_close(Jobs *jobs);

// ---- str.c ----

typedef VEC(const char *) Strings;

char *str_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *str_vformat(Arena *arena, const char *format, va_list arguments);
char *str_of_span(Arena *arena, Span span);
char *str_copy(Arena *arena, const char *text);
char *str_trim(Arena *arena, const char *text); // Without blank space at either end
bool str_equal(const char *a, const char *b);   // NULL equals only NULL
bool str_starts(const char *text, const char *prefix);
bool str_ends(const char *text, const char *suffix);
const char *str_after(const char *text, const char *prefix); // What follows `prefix`, or NULL
bool str_among(const char *text, const char *const *list, size_t count);
bool str_means_off(const char *value); // "0", "no", "off" or "false", in any case
// True if `word` is one of `list`, whose words are divided by spaces. One that ends in '*' stands
// for all that start so.
bool str_listed(const char *word, const char *list);
const char *count_text(Arena *arena, size_t count, const char *noun); // "1 kernel", "2 kernels"
// For a terminal: control characters become \xNN.
const char *str_printable(Arena *arena, const char *text);
// The C++ name behind a mangled one; any other name as it is.
const char *str_demangle(Arena *arena, const char *name);

// Splits at any of `separators`, leaving out empty pieces. NULL gives an empty list.
Strings str_split(Arena *arena, const char *text, const char *separators);
char *strings_join(Arena *arena, const Strings *strings, const char *separator);
bool strings_equal(const Strings *a, const Strings *b);
bool strings_contain(const Strings *strings, const char *text);
void strings_add_once(Arena *arena, Strings *strings, const char *text);
void strings_extend(Arena *arena, Strings *strings, const Strings *more);
void strings_sort(Strings *strings);

// Adds each of its arguments: strings_add(arena, &argv, "-o", path).
#define strings_add(arena, strings, ...)                                                           \
  strings_add_array((arena), (strings), (const char *const[]){__VA_ARGS__},                        \
                    sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *))
void strings_add_array(Arena *arena, Strings *strings, const char *const *items, size_t count);

// ---- diagnostic.c ----

typedef enum Severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

typedef struct Diagnostic {
  Severity severity;
  const char *code; // Stable, and listed in docs/diagnostics.md
  const char *message;
  Strings details;
  const char *fix; // Or NULL
  bool is_early;   // It warns of a long wait, so it is shown before the work starts
} Diagnostic;

typedef VEC(Diagnostic *) Diagnostics;

const char *severity_name(Severity severity);
// The lines that a user reads, with control characters escaped.
char *diagnostic_text(Arena *arena, const Diagnostic *diagnostic, bool colour);

// ---- digest.c ----

typedef struct Digest {
  uint64_t low, high;
} Digest;

Digest digest_of(Span bytes);
Digest digest_of_joined(const Span *pieces, size_t count); // As if they lay end to end
// Each piece is hashed apart, so "ab", "c" and "a", "bc" differ.
void digest_add(Digest *digest, Span bytes);
void digest_add_text(Digest *digest, const char *text);
void digest_add_strings(Digest *digest, const Strings *strings);
void digest_add_number(Digest *digest, uint64_t number);
void digest_add_digest(Digest *digest, Digest piece);
bool digest_equal(Digest a, Digest b);
char *digest_hex(Arena *arena, Digest digest);

// ---- path.c ----

const char *path_join(Arena *arena, const char *folder, const char *name); // An absolute name wins
const char *path_base(const char *path);
const char *path_folder(Arena *arena, const char *path); // "." for a bare name
const char *path_real(Arena *arena, const char *path);   // NULL if it does not exist
const char *path_absolute(Arena *arena, const char *path);
bool path_is_file(const char *path);
bool path_is_folder(const char *path);
bool path_is_program(const char *path);
bool path_is_binary(const char *path); // An ELF file, and so no script
bool path_same_file(const char *a, const char *b);
// The program as execvp would find it, or NULL.
const char *path_find_program(Arena *arena, const char *name);
// The matches, in version order: cuda-9 before cuda-13.
Strings path_glob(Arena *arena, const char *pattern);
// `path` with glob's special characters escaped.
const char *path_glob_quote(Arena *arena, const char *path);
// A variable's value, or NULL if it is unset or empty.
const char *env_value(const char *name);

// ---- context.c ----

typedef struct Cleanup Cleanup;
typedef struct Context Context;

struct Context {
  Arena *arena;
  Diagnostics diagnostics;
  Map reported;
  Context *job; // For a context from context_aside, the one that owns the next three. Else NULL
  Cleanup *cleanups;
  const char *temp_dir;
  VEC(struct MappedFile *) mapped;

  // Set by the caller; each may be left NULL.
  void (*on_early)(Context *ctx, const Diagnostic *diagnostic);
  void (*on_trace)(Context *ctx, const char *line);
  void (*on_wait)(Context *ctx, const char *what, size_t done, size_t total);
  const volatile sig_atomic_t *interrupt; // A signal's number, once the job should stop
};

Context *context_create(void);   // NULL if memory is short
void context_free(Context *ctx); // Accepts NULL
// Runs what was deferred, for a context that borrows another's arena.
void context_clean(Context *ctx);
// A context for a phase whose messages are part of its result: it shares all with `ctx` but its
// diagnostics, which start empty. It needs no freeing.
Context *context_aside(Context *ctx);
Context *context_job(Context *ctx); // The one that owns its files
// Calls `run(data)` when the context is freed, latest first.
void context_defer(Context *ctx, void (*run)(void *data), void *data);
int context_interrupted(const Context *ctx); // The signal, or 0

// Adds a diagnostic. One that repeats an earlier code and message is returned but not kept.
Diagnostic *report(Context *ctx, Severity severity, const char *code, const char *format, ...)
    PRINTF_LIKE(4);
void report_detail(Context *ctx, Diagnostic *diagnostic, const char *format, ...) PRINTF_LIKE(3);
// Adds each line of a tool's output as a detail.
void report_log(Context *ctx, Diagnostic *diagnostic, const char *log);
void report_fix(Context *ctx, Diagnostic *diagnostic, const char *format, ...) PRINTF_LIKE(3);

// Reports an error and is false: `return fail(ctx, "damaged-input", "%s: ...", path);`
#define fail(ctx, ...) (report((ctx), SEVERITY_ERROR, __VA_ARGS__), false)

size_t error_count(const Context *ctx);
// Adds diagnostics that a phase has returned as part of its result.
void report_all(Context *ctx, const Diagnostics *diagnostics);
// Shows at once those that are early, if the caller can. They are still to be reported.
void show_early(Context *ctx, const Diagnostics *diagnostics);
// Adds copies, for diagnostics in an arena that is about to be freed.
void report_copies(Context *ctx, const Diagnostics *diagnostics);

double clock_ms(void);
// A line for -v.
void trace(Context *ctx, const char *format, ...) PRINTF_LIKE(2);
// A line for -v, with the time since `start`, a value of clock_ms().
void trace_step(Context *ctx, double start, const char *format, ...) PRINTF_LIKE(3);

// ---- parallel.c ----

// Calls `work(data, index)` for each index below `count`, in rising order but side by side, and
// returns when all have ended. `work` must not use `ctx` or its arena. `what` names the work in the
// progress line, and may be NULL. False if the job was interrupted, when some calls are left out.
bool parallel_each(Context *ctx, const char *what, size_t count,
                   void (*work)(void *data, size_t index), void *data);

// ---- process.c ----

typedef struct Command {
  Strings argv;        // argv[0] is looked for on PATH unless it holds a slash
  Strings env;         // "NAME=value" sets a variable and "NAME" unsets one. The last counts
  const char *folder;  // Where it runs, or NULL
  const char *program; // What runs in place of argv[0], or NULL
  bool keeps_stdout;   // Only its standard error is captured
  const char *input;   // The file that is its standard input, or NULL for ours. Not with `folder`
  double deadline;     // The clock_ms() at which a captured command is stopped, or 0

  bool timed_out;
  int status;         // As from waitpid
  const char *output; // Standard output and error together, if they were captured
} Command;

// Runs commands side by side, within this process's share of jobs, and captures their output.
// False if one could not be started (which is reported) or the job was interrupted. A command
// that ran and failed is the caller's to judge.
bool commands_run(Context *ctx, Command *commands, size_t count);
// Work that goes with each command, and is done while others run. False, after reporting why,
// starts no more of them.
typedef struct CommandSteps {
  bool (*before)(void *data, size_t index); // May fill the command in. An empty one is skipped
  bool (*after)(void *data, size_t index);  // Not after a failed step or an interrupt
  void *data;
} CommandSteps;
bool commands_run_with(Context *ctx, Command *commands, size_t count, CommandSteps steps);
// Runs one command on our own standard streams.
bool command_run_attached(Context *ctx, Command *command);
// Becomes the command. Returns only after reporting why it could not.
void command_exec(Context *ctx, const Command *command);

bool command_succeeded(const Command *command);
// Reports how a command ended, with all its output. Returns false.
bool command_report_failure(Context *ctx, const Command *command, const char *subject);
// The words as one would type them to a shell. For showing only.
const char *command_text(Arena *arena, const Strings *argv);

// ---- words.c ----

enum {
  RESPONSE_FILE_DEPTH_LIMIT = 64,
  RESPONSE_WORD_LIMIT = 4 << 20,
  RESPONSE_SIZE_LIMIT = 128 << 20
};

Strings words_split(Arena *arena, Span text);
// Text that words_split reads back as these words.
char *words_quote(Arena *arena, const Strings *words);
// Replaces each @FILE by the file's words, to any depth. As in GNU tools, an @FILE that cannot be
// read stays as it is. So does a pipe, whose words would be lost to the tool, unless `drained` is
// given: that is then set if one was read.
bool words_expand(Context *ctx, const Strings *words, bool *drained, Strings *expanded);

// ---- file.c ----

#define DRAFT_PREFIX ".cuweld-" // Starts the name of an output until it is whole
// A pipe or a device may have no end.
enum { STREAM_SIZE_LIMIT = 256 << 20 };

// Maps a file until the context is freed. Reports an error that names it.
bool file_map(Context *ctx, const char *path, Span *bytes);
// Reports an error for each mapped file that has since been changed or replaced.
bool files_unchanged(Context *ctx);
// Lets the kernel take back the pages under a span from file_map. It stays readable.
void file_release(Span bytes);
// The same, for bytes that may lie in other memory, which is left alone.
void file_release_if_mapped(Context *ctx, Span bytes);
void files_release(Context *ctx); // The same, for each large file that the job has mapped

// Copies a file into the arena, followed by a NUL. On failure sets errno and reports nothing.
bool file_read(Arena *arena, const char *path, Span *bytes);
// The same, but a longer file fails with EFBIG.
bool file_read_at_most(Arena *arena, const char *path, size_t limit, Span *bytes);
// While this stays the same, so do the contents of a file that was settled. Some file systems keep
// times to two seconds, so a younger file may change and keep its status.
Digest digest_of_status(const struct stat *status);
bool file_is_settled(const struct stat *status);
// Adds the file's size and modification time: enough to tell one build of a tool from another.
void digest_add_file_stamp(Digest *digest, const char *path);

// Writes a file beside `path` and renames it into place. On failure sets errno and reports nothing.
bool file_replace(Arena *arena, const char *path, Span bytes);
bool file_replace_joined(Arena *arena, const char *path, const Span *pieces, size_t count);
// file_replace, with an error that names the file.
bool file_write(Context *ctx, const char *path, Span bytes);
// Makes a folder and its parents. On failure sets errno and reports nothing.
bool folder_create(Arena *arena, const char *path, unsigned mode);
void folder_remove(const char *path); // With all that is in it

// `name` inside a private folder that is removed with the context. NULL after reporting an error.
const char *temp_path(Context *ctx, const char *name);
const char *temp_write(Context *ctx, const char *name, Span bytes);
