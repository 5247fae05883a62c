// The `base` room holds what any program needs: memory, strings, hashes, messages, files and child
// processes. It knows nothing of CUDA or of linking, and every other room may use it.
//
// Two types run through all of cuweld. An Arena owns memory that is freed all at once, so no
// function frees what it returns. A Context is the state of one job, such as one link: its arena,
// its mapped files, its temporary folder and the diagnostics that it has collected.
//
// Unless its comment says otherwise, a function that takes a Context and can fail adds an error to
// that context, and then returns false or NULL.
#pragma once
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

// ---- Memory (arena.c) ----

typedef struct ArenaBlock ArenaBlock;

// A resource outside the arena, such as a lock or a file descriptor, that must be released if the
// arena runs out of memory while a function is using it.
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
  jmp_buf *on_exhausted; // Where to jump if memory runs out. If NULL, the process aborts
  ArenaHold *holds;
} Arena;

// Returns `count` zeroed items, aligned for any type. It never returns NULL: see `on_exhausted`.
void *arena_alloc(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *data, size_t size);
void arena_free(Arena *arena);

// Registers `hold`, so that running out of memory releases it before the jump to `on_exhausted`.
// Holds nest, and each must be ended by arena_release.
void arena_hold(Arena *arena, ArenaHold *hold);
// Releases the most recent hold and forgets it.
void arena_release(Arena *arena);

#define arena_new(arena, Type) ((Type *)arena_alloc((arena), 1, sizeof(Type)))
#define arena_array(arena, Type, count) ((Type *)arena_alloc((arena), (count), sizeof(Type)))
#define countof(array) (sizeof(array) / sizeof((array)[0]))

// ---- Borrowed bytes, and the reader under every parser (span.c) ----

typedef struct Span {
  const uint8_t *data;
  size_t size;
} Span;

Span span_of(const void *data, size_t size);
Span span_of_text(const char *text);
bool span_equal(Span a, Span b);
bool span_starts(Span span, const char *prefix);
bool span_contains(Span span, const char *text);
// Sets `slice` to the `size` bytes at `offset`. If they do not all lie inside `span`, leaves
// `slice` empty and returns false.
bool span_slice(Span span, uint64_t offset, uint64_t size, Span *slice);
// Returns the NUL-terminated string at `offset`, or NULL if it does not end inside `span`.
const char *span_string(Span span, uint64_t offset);

// A position in a span. A read past the end sets `failed`, and it and all later reads give zeros.
// So a parser can make a run of reads and check once at the end. Numbers are little endian.
typedef struct Reader {
  Span span;
  uint64_t offset;
  bool failed;
} Reader;

Reader reader_at(Span span, uint64_t offset);
size_t reader_left(const Reader *reader);
Span read_bytes(Reader *reader, uint64_t size);
void read_into(Reader *reader, void *value, size_t size);
const char *read_string(Reader *reader); // Up to the next NUL. "" if there is none
uint8_t read_u8(Reader *reader);
uint16_t read_u16(Reader *reader);
uint32_t read_u32(Reader *reader);
uint64_t read_u64(Reader *reader);
uint64_t read_uleb(Reader *reader); // Unsigned LEB128: seven bits in each byte, as in DWARF

// ---- Hash tables from strings to pointers (map.c) ----

typedef struct MapSlot {
  const char *key;
  void *value;
  uint64_t hash;
} MapSlot;

// A Map borrows its keys, which must outlive it. A zeroed Map is empty.
typedef struct Map {
  MapSlot *slots;
  size_t count, capacity;
} Map;

void *map_get(const Map *map, const char *key); // NULL if absent
bool map_has(const Map *map, const char *key);
// Returns the address of the key's value, and first adds the key with the value NULL if it is new.
// The address is valid until the next call that may add a key.
void **map_slot(Arena *arena, Map *map, const char *key);
void map_put(Arena *arena, Map *map, const char *key, void *value);
// Adds a key to a map that is used as a set. Returns true if the key was not there before.
bool map_add(Arena *arena, Map *map, const char *key);

// ---- Growing arrays and heaps (vec.c) ----

// Declares an array that grows in an arena. A zeroed one is empty, and a push may move its items.
//
// Assigning a VEC makes two lists that share their items. Setting `capacity` to 0 in the copy makes
// its next push move the items first, so that the original is not written to.
#define VEC(Type)                                                                                  \
  struct {                                                                                         \
    Type *items; /* NOLINT(bugprone-macro-parentheses): a type */                                  \
    size_t count, capacity;                                                                        \
  }

// Returns `items` if it has room for `wanted` items of `size` bytes. Otherwise returns a larger
// array that starts with a copy of the first `count` items, and updates `capacity`.
void *vec_reserve(Arena *arena, void *items, size_t size, size_t count, size_t *capacity,
                  size_t wanted);

// Appends a value. The value is the last argument so that it may be a compound literal, whose
// commas would divide it otherwise. Its expression must not read vec->count.
#define vec_push(arena, vec, ...)                                                                  \
  ((vec)->items = vec_reserve((arena), (void *)(vec)->items, sizeof(__typeof__(*(vec)->items)),    \
                              (vec)->count, &(vec)->capacity, (vec)->count + 1),                   \
   (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

typedef VEC(Span) Spans;

// A loop in which `item` points at each item in turn, and `item_at` (the name with _at added) is
// its index. The body may push, and the loop then reaches the new items too.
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

// A queue of numbers that gives the smallest first. A zeroed one is empty.
typedef VEC(uint64_t) Heap;

void heap_push(Arena *arena, Heap *heap, uint64_t number);
uint64_t heap_pop(Heap *heap); // The heap must not be empty

// ---- Building bytes or text (buffer.c) ----

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

// Start one with `Buffer out = {.arena = arena};`.
typedef struct Buffer {
  Arena *arena;
  uint8_t *data; // Always followed by a NUL
  size_t size, capacity;
} Buffer;

// Appends `size` zero bytes and returns their address, which is valid until the next addition.
uint8_t *buffer_grow(Buffer *buffer, size_t size);
// Appends bytes, and returns the offset at which they start. So do buffer_add_span and
// buffer_add_string.
size_t buffer_add(Buffer *buffer, const void *data, size_t size);
size_t buffer_add_span(Buffer *buffer, Span span);
void buffer_add_text(Buffer *buffer, const char *text);     // Without its NUL
size_t buffer_add_string(Buffer *buffer, const char *text); // With its NUL
void buffer_add_u32(Buffer *buffer, uint32_t value);
void buffer_add_u64(Buffer *buffer, uint64_t value);
void buffer_align(Buffer *buffer, size_t alignment); // Pads with zeros
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_vformat(Buffer *buffer, const char *format, va_list arguments);
Span buffer_span(const Buffer *buffer);
char *buffer_text(Buffer *buffer);

// ---- Strings, and lists of them (str.c) ----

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
// Returns true if `word` is among the space-separated words of `list`. A word of the list that ends
// in '*' matches every word that starts with the rest of it.
bool str_listed(const char *word, const char *list);
const char *count_text(Arena *arena, size_t count, const char *noun); // "1 kernel", "2 kernels"
// Makes text safe to print on a terminal, by writing each control character as \xNN.
const char *str_printable(Arena *arena, const char *text);
// Returns the C++ name that a mangled name stands for. Any other name is returned as it is.
const char *str_demangle(Arena *arena, const char *name);

// Splits `text` at any of the characters in `separators`, and leaves out empty pieces. A NULL
// `text` gives an empty list.
Strings str_split(Arena *arena, const char *text, const char *separators);
char *strings_join(Arena *arena, const Strings *strings, const char *separator);
bool strings_equal(const Strings *a, const Strings *b);
bool strings_contain(const Strings *strings, const char *text);
void strings_add_once(Arena *arena, Strings *strings, const char *text);
void strings_extend(Arena *arena, Strings *strings, const Strings *more);
void strings_sort(Strings *strings);

// Appends each of its arguments: strings_add(arena, &argv, "-o", path).
#define strings_add(arena, strings, ...)                                                           \
  strings_add_array((arena), (strings), (const char *const[]){__VA_ARGS__},                        \
                    sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *))
void strings_add_array(Arena *arena, Strings *strings, const char *const *items, size_t count);

// ---- 128-bit hashes (digest.c) ----

typedef struct Digest {
  uint64_t low, high;
} Digest;

Digest digest_of(Span bytes);
// Returns the digest that the pieces would have if they lay end to end.
Digest digest_of_joined(const Span *pieces, size_t count);
// The digest_add functions mix one more piece into a running digest, which starts zeroed. Each
// piece is hashed by itself, so adding "ab" and "c" differs from adding "a" and "bc".
void digest_add(Digest *digest, Span bytes);
void digest_add_text(Digest *digest, const char *text);
void digest_add_strings(Digest *digest, const Strings *strings);
void digest_add_number(Digest *digest, uint64_t number);
void digest_add_digest(Digest *digest, Digest piece);
bool digest_equal(Digest a, Digest b);
char *digest_hex(Arena *arena, Digest digest);

// ---- Paths and the environment (path.c) ----

// Returns "folder/name", or `name` alone if that is absolute or `folder` is empty.
const char *path_join(Arena *arena, const char *folder, const char *name);
const char *path_base(const char *path);
const char *path_folder(Arena *arena, const char *path); // "." for a bare name
const char *path_real(Arena *arena, const char *path);   // NULL if it does not exist
const char *path_absolute(Arena *arena, const char *path);
bool path_is_file(const char *path);
bool path_is_folder(const char *path);
bool path_is_program(const char *path);
bool path_is_binary(const char *path); // Whether it is an ELF file, as opposed to a script
bool path_same_file(const char *a, const char *b);
// Looks for a program on PATH, unless its name holds a slash. Returns its path, or NULL.
const char *path_find_program(Arena *arena, const char *name);
// Returns the paths that match a shell pattern, in version order: cuda-9 comes before cuda-13.
Strings path_glob(Arena *arena, const char *pattern);
// Returns `path` with the special characters of a pattern escaped, for use with path_glob.
const char *path_glob_quote(Arena *arena, const char *path);
// Returns the value of an environment variable, or NULL if it is unset or empty.
const char *env_value(const char *name);

// ---- Errors, warnings and notes (diagnostic.c) ----

typedef struct Context Context;

typedef enum Severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

// A message for the user: what is wrong, where, and what to do about it.
typedef struct Diagnostic {
  Severity severity;
  const char *code; // Stable, and listed in docs/diagnostics.md
  const char *message;
  Strings details; // Further lines, which are shown indented under the message
  const char *fix; // Or NULL
  bool is_early;   // It warns of a long wait, so it is shown before the work starts
} Diagnostic;

typedef VEC(Diagnostic *) Diagnostics;

const char *severity_name(Severity severity);
// Formats a diagnostic as the lines that a user reads, with control characters escaped.
char *diagnostic_text(Arena *arena, const Diagnostic *diagnostic, bool colour);

// Adds a diagnostic to the context, and returns it so that details and a fix can be added. If it
// repeats the code and message of an earlier one, it is returned but not kept.
Diagnostic *report(Context *ctx, Severity severity, const char *code, const char *format, ...)
    PRINTF_LIKE(4);
void report_detail(Context *ctx, Diagnostic *diagnostic, const char *format, ...) PRINTF_LIKE(3);
// Adds each line of a tool's output as a detail.
void report_log(Context *ctx, Diagnostic *diagnostic, const char *log);
void report_fix(Context *ctx, Diagnostic *diagnostic, const char *format, ...) PRINTF_LIKE(3);

// Reports an error and evaluates to false: `return fail(ctx, "damaged-input", "%s: ...", path);`
#define fail(ctx, ...) (report((ctx), SEVERITY_ERROR, __VA_ARGS__), false)

size_t error_count(const Context *ctx);
// Adds diagnostics that were collected elsewhere, such as in a context from context_aside.
void report_all(Context *ctx, const Diagnostics *diagnostics);
// Passes each diagnostic that has `is_early` to the job's `on_early`, if it has one. This does not
// add them to the context, so they must still be reported.
void show_early(Context *ctx, const Diagnostics *diagnostics);
// Like report_all, but adds copies. Use it for diagnostics whose arena is about to be freed.
void report_copies(Context *ctx, const Diagnostics *diagnostics);

// ---- The state of one job (context.c) ----

typedef struct Cleanup Cleanup;

struct Context {
  Arena *arena;
  Diagnostics diagnostics;
  Map reported; // The code and message of each diagnostic, to find repeats
  // In a context from context_aside, the context that owns `cleanups`, `temp_dir` and `mapped`.
  // NULL in any other.
  Context *job;
  Cleanup *cleanups;
  const char *temp_dir;
  VEC(struct MappedFile *) mapped;

  // The caller may set these, or leave them NULL. `on_early` shows a diagnostic before the work
  // starts, and `on_trace` shows a line of -v. `on_wait` shows progress, and is called with a NULL
  // `what` when the wait is over.
  void (*on_early)(Context *ctx, const Diagnostic *diagnostic);
  void (*on_trace)(Context *ctx, const char *line);
  void (*on_wait)(Context *ctx, const char *what, size_t done, size_t total);
  const volatile sig_atomic_t *interrupt; // A signal's number, once the job should stop
};

Context *context_create(void);   // NULL if memory is short
void context_free(Context *ctx); // Accepts NULL
// Runs the functions given to context_defer, and frees nothing. This ends a context that was not
// made by context_create, and that borrows its arena.
void context_clean(Context *ctx);
// Returns a context that sets its diagnostics aside. It shares the arena and files of `ctx`, but
// has its own empty list of diagnostics, which the caller may pass on with report_all or drop. It
// needs no freeing.
Context *context_aside(Context *ctx);
// Returns the context that owns the files of `ctx`, which is `ctx` unless that is from
// context_aside.
Context *context_job(Context *ctx);
// Arranges for `run(data)` to be called when the job's context is freed. The latest runs first.
void context_defer(Context *ctx, void (*run)(void *data), void *data);
int context_interrupted(const Context *ctx); // The signal that stopped the job, or 0

double clock_ms(void); // Milliseconds on a clock that never goes back
// Shows a line if the user gave -v.
void trace(Context *ctx, const char *format, ...) PRINTF_LIKE(2);
// Like trace, and adds the time that has passed since `start`, which is a value of clock_ms().
void trace_step(Context *ctx, double start, const char *format, ...) PRINTF_LIKE(3);

// ---- Limiting how much runs at once (jobs.c, parallel.c) ----
// cuweld runs as many children or threads at once as there are processors, or as its own -j says.
// Under make's jobserver, each one after the first also needs a token from that server.

#define JOBS_VARIABLE "CUWELD_JOBS"
enum { MOST_JOBS = 1024 };

typedef struct Jobs {
  size_t limit;
  int tokens;  // The jobserver's file descriptor, or -1
  Buffer held; // The tokens that were taken from it, one byte each
} Jobs;

// Reads the value of -j. Returns 0 unless `text` is a number from 1 to MOST_JOBS.
size_t jobs_parse(const char *text);
Jobs jobs_open(Arena *arena);
// Returns true if one more child may start while `running` others run, and takes a token for it if
// one is needed. It never waits.
bool jobs_acquire(Jobs *jobs, size_t running);
// Returns to the jobserver the tokens that `running` children do not need.
void jobs_release(Jobs *jobs, size_t running);
void jobs_close(Jobs *jobs);

// Calls `work(data, index)` for each index below `count`, on several threads, and returns when all
// calls have ended. They start in the order of their indices. `work` must not use `ctx` or its
// arena. `what` names the work in the progress line, and may be NULL. Returns false if the job was
// interrupted, in which case some calls were not made.
bool parallel_each(Context *ctx, const char *what, size_t count,
                   void (*work)(void *data, size_t index), void *data);

// ---- Running other programs (process.c) ----

typedef struct Command {
  Strings argv;        // argv[0] is looked for on PATH unless it holds a slash
  Strings env;         // "NAME=value" sets a variable and "NAME" unsets it. The last wins
  const char *folder;  // Where it runs, or NULL
  const char *program; // The file to run, if that is not argv[0]. Or NULL
  bool keeps_stdout;   // It writes to our standard output, and only errors are captured
  const char *input;   // A file for its standard input, or NULL. Ignored if `folder` is set
  double deadline;     // The clock_ms() at which a captured command is stopped, or 0

  // These are set when the command has run.
  bool timed_out;
  int status;         // As from waitpid
  const char *output; // Standard output and error together, if they were captured
} Command;

// Runs commands side by side, as many at once as the job limit allows, and captures their output.
// Returns false if one could not be started, which is reported, or if the job was interrupted. A
// command that ran and failed is not an error here: the caller checks its status.
bool commands_run(Context *ctx, Command *commands, size_t count);
// Work to do before and after each command, while the other commands run. A step that fails reports
// why and returns false, and then no more commands are started.
typedef struct CommandSteps {
  // It may fill the command in. A command that is left with no words is skipped.
  bool (*before)(void *data, size_t index);
  // It is not called once a step has failed or the job has been interrupted.
  bool (*after)(void *data, size_t index);
  void *data;
} CommandSteps;
bool commands_run_with(Context *ctx, Command *commands, size_t count, CommandSteps steps);
// Runs one command without capturing its output: it shares cuweld's standard streams.
bool command_run_attached(Context *ctx, Command *command);
// Replaces this process with the command. If that fails, it reports why and returns.
void command_exec(Context *ctx, const Command *command);

bool command_succeeded(const Command *command);
// Reports that a command failed or was killed while it worked on `subject`, with all of its output.
// Always returns false.
bool command_report_failure(Context *ctx, const Command *command, const char *subject);
// Returns the words as one would type them to a shell. The text is for messages, and is never run.
const char *command_text(Arena *arena, const Strings *argv);

// ---- Response files (words.c) ----

enum {
  RESPONSE_FILE_DEPTH_LIMIT = 64,
  RESPONSE_WORD_LIMIT = 4 << 20,
  RESPONSE_SIZE_LIMIT = 128 << 20
};

// Splits the text of a response file into words, by the quoting rules of GNU's tools.
Strings words_split(Arena *arena, Span text);
// Returns text that words_split reads back as these words.
char *words_quote(Arena *arena, const Strings *words);
// Replaces each word @FILE by the words in that file, which may name further files. As in GNU's
// tools, an @FILE that cannot be read stays as it is.
//
// Reading a pipe uses up its words, so the tool that gets the same line could not read them. A pipe
// is therefore read only if `drained` is not NULL, and `*drained` is then set.
bool words_expand(Context *ctx, const Strings *words, bool *drained, Strings *expanded);

// ---- Files (file.c) ----

#define DRAFT_PREFIX ".cuweld-" // Starts an output's name while it is being written
// The most that is read from a pipe or a device, which may have no end.
enum { STREAM_SIZE_LIMIT = 256 << 20 };

// Maps a file into memory until the context is freed. If it cannot, reports an error that names it.
bool file_map(Context *ctx, const char *path, Span *bytes);
// Reports an error for each file that has been changed or replaced since file_map mapped it.
// Returns true if there is none.
bool files_unchanged(Context *ctx);
// Lets the kernel take back the memory pages under a span that came from file_map. The span stays
// readable, since its pages are read from the file again when they are needed.
void file_release(Span bytes);
// Like file_release, for bytes that may not have come from file_map. Those are left alone.
void file_release_if_mapped(Context *ctx, Span bytes);
// Calls file_release for each large file that the job has mapped.
void files_release(Context *ctx);

// Copies a file into the arena, followed by a NUL. On failure sets errno and reports nothing.
bool file_read(Arena *arena, const char *path, Span *bytes);
// Like file_read, but a file of more than `limit` bytes fails with EFBIG.
bool file_read_at_most(Arena *arena, const char *path, size_t limit, Span *bytes);
// Adds the file's size and modification time to a digest. They are enough to tell one build of a
// tool from another.
void digest_add_file_stamp(Digest *digest, const char *path);

// Writes a draft beside `path` and renames it into place, so that no reader sees half a file. A
// device such as /dev/null is written to directly. On failure sets errno and reports nothing.
bool file_replace(Arena *arena, const char *path, Span bytes);
bool file_replace_joined(Arena *arena, const char *path, const Span *pieces, size_t count);
// Like file_replace, but a failure is reported as an error that names the file.
bool file_write(Context *ctx, const char *path, Span bytes);
// Makes a folder and its parents. On failure sets errno and reports nothing.
bool folder_create(Arena *arena, const char *path, unsigned mode);
void folder_remove(const char *path); // With all that is in it

// Returns the path of `name` in the job's private temporary folder, which is made on first use and
// removed with the context. Returns NULL after reporting an error.
const char *temp_path(Context *ctx, const char *name);
// Writes `bytes` to the file that temp_path names, and returns its path or NULL.
const char *temp_write(Context *ctx, const char *name, Span bytes);
