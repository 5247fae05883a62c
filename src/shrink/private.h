// What the files of the `shrink` room share, and no other room may call.
#pragma once
#include "shrink/shrink.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>

// ---- apart.c ----

// Calls `work` with a context of its own, whose memory, mapped files and temporary files are gone
// when this returns. Its messages become those of `ctx`.
bool run_apart(Context *ctx, bool (*work)(Context *own, void *data), void *data);

// Calls `work` in that way for each index below `count`, side by side. What it has to hand back
// goes into `results`, which lasts as long as `ctx`. The messages are in the order of the indices.
// False if any call fails. `what` is as for parallel_each.
bool run_apart_each(Context *ctx, const char *what, size_t count,
                    bool (*work)(Context *own, Arena *results, void *data, size_t index),
                    void *data);

// ---- budget.c ----

typedef struct Budget {
  uint64_t limit, used;
  pthread_mutex_t lock;
  pthread_cond_t freed;
  sem_t processors;
} Budget;

// The share of an input of this size that its threads may hold together.
Budget *budget_for(Arena *arena, uint64_t input_size);
// Waits until `size` fits. Work that is over the limit by itself runs alone.
void budget_take(Budget *budget, uint64_t size);
void budget_return(Budget *budget, uint64_t size);

// ---- contents.c ----

// Whether it is a program, library, object or archive that may hold a fatbin.
bool contents_can_shrink(Context *ctx, Span bytes);
// For a file that is not shrunk: adds a line to `left` if it may hold device code all the same.
void contents_note_left(Context *ctx, const char *name, Span bytes, Strings *left);

// ---- draft.c ----

#define SHRINK_DRAFT_PREFIX DRAFT_PREFIX "shrink-"

// An empty file beside `output`, or among the temporary files if that is NULL. It is removed with
// the context unless it has been renamed. NULL after reporting an error.
DraftFile *draft_open(Context *ctx, const char *output);
// A further hard link of `file`, beside `output`. It is finished already.
DraftFile *draft_link(Context *ctx, const char *file, const char *output);

// ---- mentions.c ----

// Packed relative relocations, which older versions of elf.h lack.
enum { SECTION_RELR = 19, TAG_RELR_SIZE = 35, TAG_RELR = 36 };

typedef struct Listener {
  VEC(const ElfSection *) sections;
  void (*hear)(void *data, const FatbinMention *mention);
  void *data;
} Listener;

bool mentions_find(Context *ctx, const ElfFile *elf, const Listener *listener);

// ---- stream.c ----

typedef struct CodeStream {
  const FatbinEntry *entry; // Its payload is from file_map
  uint64_t given;
  size_t taken;  // Of the payload
  uint8_t *room; // For a chunk; under LZ4, whose blocks unpack only whole, for all
  void *zstd;
  bool failed, is_short_of_memory;
} CodeStream;

CodeStream stream_open(const FatbinEntry *entry);
// Each chunk but the last has the same size. Empty at the end, and once `failed` is set.
Span stream_next(CodeStream *stream);
void stream_close(CodeStream *stream);
// About the most that a stream of this entry holds.
uint64_t stream_memory(const FatbinEntry *entry);

// ---- installed.c ----

typedef struct Installed Installed;

// Reads `records`, and those of the packages beside each folder that holds `path`. They are real
// paths. Until `ctx` is freed, other runs wait for the folders of those packages.
Installed *installed_open(Context *ctx, const char *path, const Strings *records);
// Waits for other runs that work on the folder, and makes them wait until `ctx` is freed. A folder
// is locked before those that hold it.
void folder_lock(Context *ctx, const char *path);
bool installed_lists(const Installed *installed, const char *path);
// Renames a finished draft to `path`, where a file of the contents `old` is. Any thread may call
// it.
bool installed_replace(Context *ctx, Installed *installed, DraftFile *draft, const char *path,
                       Span old);

// ---- rewrite.c ----

static inline bool lies_in(const uint8_t *place, Span span) {
  return (uintptr_t)place - (uintptr_t)span.data < span.size;
}

// Patches with a copy of `data`.
void rewrite_set(Rewrite *rewrite, const uint8_t *place, const void *data, size_t size);
const MovedRange *rewrite_move_of(const Rewrite *rewrite, const uint8_t *place); // Or NULL
// The place's offset in the new file.
uint64_t rewrite_offset(const Rewrite *rewrite, const uint8_t *place);
uint64_t rewrite_size(const Rewrite *rewrite);
bool rewrite_write(Context *ctx, Rewrite *rewrite, const DraftFile *draft);

// ---- headroom.c ----

enum { SMALLEST_PAGE = 4 << 10, MOVED_ALIGNMENT = 64 };

typedef struct Headroom {
  const Elf64_Phdr *segment; // The loaded one that holds the table
  Span slid, evicted;        // Each may be empty
  uint64_t step;
  uint64_t end; // The new offset of the slid sections' end, which may be past that of `segment`
} Headroom;

// False if there is no room for so many more rows.
bool headroom_find(Arena *arena, const FatbinSurvey *survey, const Segments *segments, size_t rows,
                   Headroom *room);

uint64_t largest_page(const ElfFile *elf);    // That a kernel for its processor may have
bool note_is_old_record(const ElfNote *note); // cuweld's, of version 1
// Whether a mention of a note is surely a pointer, and so can follow the note to a new place.
bool mention_is_pointer_to_note(const FatbinMention *mention);

static inline bool overlaps(uint64_t offset, uint64_t size, uint64_t start, uint64_t end) {
  return size && offset < end && offset + size > start;
}

// ---- choose.c ----
// Which entries a file keeps.

// The host files of one input: itself, or an archive's members.
typedef VEC(FatbinSurvey *) Surveys;

// Sets each piece's `kept`, `is_spent` and `loses_code`, and the `reason` of one that a record pins
// down.
void choose_entries(Context *ctx, const Surveys *surveys, const ShrinkOptions *options);
// Whether the entry can give this GPU its code, at once or through a later link.
bool entry_runs_on(const FatbinEntry *entry, unsigned gpu);

// ---- job.c ----

typedef struct ShrinkJob {
  const ShrinkOptions *options;
  Budget *budget;
  ShrinkSizes *shrunk;
  Arena *results;  // For the strings of `shrunk`
  bool *is_served; // For each of the options' GPUs: some code runs on it
  bool has_choice; // Some of its fatbins can lose code for other GPUs
  bool drops_code, keeps_ptx;
  Arches later_lost; // Under +PTX: the later GPUs that lose machine code, and get no PTX for it
} ShrinkJob;

// What one job makes of one file.
typedef struct ShrinkOutput {
  ShrinkJob *job;
  DraftFile *draft;
  const char *path; // The name that the draft is to get, or NULL
  bool may_rename;  // A wheel may change the last part of `path`
  bool changed;
} ShrinkOutput;

typedef VEC(ShrinkOutput) ShrinkOutputs;

ShrinkJob *job_create(Arena *results, const ShrinkOptions *options, Budget *budget,
                      ShrinkSizes *shrunk);
void job_add_left(ShrinkJob *job, const Strings *left);
// Adds the job of one file to that of its folder.
void job_merge(ShrinkJob *all, const ShrinkJob *part);
// Whether it would drop code and keep none for any of its GPUs. NVIDIA's libraries have kernels for
// other GPUs only, but a whole input like that is a mistake.
bool job_serves_nothing(const ShrinkJob *job);
// Says what the input called `name` lacks, and what was left in it. False if it serves nothing.
bool job_report(Context *ctx, const ShrinkJob *job, const char *name);

// ---- binary.c ----

// Adds to each job's sizes of device code. Writes and checks a draft only if something changes. The
// file is read once, and an entry that several outputs keep is packed once.
bool shrink_binary(Context *ctx, const char *name, Span bytes, ShrinkOutputs *outputs);

// ---- layout.c ----

// The rewrite has no blanks if no piece changes.
Rewrite lay_out(Context *ctx, FatbinSurvey *survey, bool is_final);
bool piece_changes(const FoundFatbin *piece);

// ---- wheel.c ----

// As shrink_binary. Each file of the wheel is unpacked and checked once.
bool shrink_wheel(Context *ctx, const char *name, Span bytes, ShrinkOutputs *outputs);

// ---- wheel_name.c ----

// The value of the Version field in the text of METADATA. Empty if it has none.
Span metadata_version(Span metadata);
// The version for the output of the wheel called `name`, which has `version`. May change the
// output's path. Warns if a wheel that has lost GPUs has to keep its version.
const char *choose_version(Context *ctx, const char *name, const char *version,
                           ShrinkOutput *output);
// The path of an entry under a new version. `stem` is the old "NAME-VERSION".
const char *path_for_version(Arena *arena, const char *path, const char *stem, const char *version);

// ---- input.c ----

// Opens a draft for each output, and writes those that change.
bool input_shrink(Context *ctx, const char *name, Span bytes, ShrinkOutputs *outputs);
// Gives an output its name. `installed` is NULL unless it takes the place of the file at `input`.
bool input_deliver(Context *ctx, const char *input, Span bytes, ShrinkOutput *output,
                   Installed *installed);

// ---- segments.c ----
// Cuts holes out of a program or shared library, while every address of its code and data stays.

// Adds the cuts, what moves and the new table of segments to `rewrite`, and gives that table's
// length. A hole that cannot be cut stays as zeros.
uint16_t segments_cut(Context *ctx, const FatbinSurvey *survey, const FileRanges *holes,
                      Rewrite *rewrite);

// ---- losses.c ----

// Sets the `mark` of each piece that loses an entry, and warns of the kernels of the file called
// `name` that are left with no code. A piece with no room for its mark keeps all its entries.
bool mark_losses(Context *ctx, ShrinkJob *job, const char *name, const Surveys *surveys);

// ---- pack.c ----

// Sets `repacked` in each kept entry that gains by it. The bytes lie in a temporary file, which is
// mapped until `ctx` is freed. `done` has the results of earlier calls for the same surveys.
bool pack_entries(Context *ctx, ShrinkJob *job, const Surveys *surveys, Map *done);

// ---- verify.c ----

typedef struct Rewritten {
  const FatbinSurvey *survey;
  const Rewrite *rewrite;
  Span bytes; // Of the new host file, from file_map
} Rewritten;

typedef VEC(Rewritten) RewrittenFiles;

bool verify_files(Context *ctx, Budget *budget, const RewrittenFiles *files);
// Reports that the check of a result has failed, and returns false.
bool verify_failed(Context *ctx, const char *name, const char *what);
