// What the files of the `shrink` room share. The sections go from the outside in: jobs and inputs,
// then the steps of shrinking one host file, and last the tools that those use.
#pragma once
#include "shrink/shrink.h"

#include <pthread.h>
#include <semaphore.h>

// ---- Bounds on memory and processors (resources.c) ----

// Calls `work` with a context of its own, whose memory, mapped files and temporary files are gone
// when this returns. Its messages are copied to `ctx`.
bool run_isolated(Context *ctx, bool (*work)(Context *own, void *data), void *data);

// Calls `work` as run_isolated does for each index below `count`, on several threads. What a call
// has to hand back goes into `results`, which lasts as long as `ctx`. The messages come in the
// order of the indices. `what` is as for parallel_each. Returns false if any call fails.
bool run_isolated_each(Context *ctx, const char *what, size_t count,
                       bool (*work)(Context *own, Arena *results, void *data, size_t index),
                       void *data);

// The memory and the processors that the threads of one input share. A thread waits for its turn.
typedef struct ResourceBudget {
  uint64_t limit, used; // Bytes of memory
  pthread_mutex_t lock;
  pthread_cond_t freed;
  sem_t processors;
} ResourceBudget;

// Makes the budget for an input of this size.
ResourceBudget *budget_for(Arena *arena, uint64_t input_size);
// Waits for a processor and `size` bytes. Work that is over the limit by itself runs alone.
void budget_take(ResourceBudget *budget, uint64_t size);
void budget_return(ResourceBudget *budget, uint64_t size);

// ---- Jobs and their outputs (job.c) ----

// The shrinking of one input for one list of GPUs.
typedef struct ShrinkJob {
  const ShrinkOptions *options;
  ResourceBudget *budget;
  ShrinkResult *shrunk;
  Arena *results;    // Holds the lists of the job and of `shrunk`
  bool *is_served;   // For each of the options' GPUs: some code runs on it
  bool has_choice;   // GPUs were named, and some fatbin is free to lose the code for others
  bool drops_code;   // GPUs were named, and some fatbin loses an entry
  bool keeps_ptx;    // Some PTX is kept that later GPUs can compile
  Arches later_lost; // Under +PTX: the later GPUs that lose their code, and get no PTX for it
} ShrinkJob;

// What one job makes of one file.
typedef struct ShrinkOutput {
  ShrinkJob *job;
  DraftFile *draft;
  const char *path; // The name that the draft is to get, or NULL
  bool may_rename;  // A wheel may change the file's name in `path`
  bool changed;
} ShrinkOutput;

typedef VEC(ShrinkOutput) ShrinkOutputs;

// Starts a job, and clears `shrunk` to take its result.
ShrinkJob *job_create(Arena *results, const ShrinkOptions *options, ResourceBudget *budget,
                      ShrinkResult *shrunk);
// Copies lines about files that were not changed into the job's result.
void job_add_left(ShrinkJob *job, const Strings *left);
// Adds the job of one file to that of its folder.
void job_merge(ShrinkJob *all, const ShrinkJob *file);
// Returns whether the job would drop code and keep none for any of its GPUs. NVIDIA's libraries
// have some kernels for other GPUs only, but a whole input like that is a mistake.
bool job_serves_nothing(const ShrinkJob *job);
// Reports the GPUs that the input called `name` lacks, and what was left unchanged in it. Returns
// false, after an error, if the job serves nothing.
bool job_report(Context *ctx, const ShrinkJob *job, const char *name);

// ---- The RECORD files of installed Python packages (installed.c) ----

typedef struct InstalledRecords InstalledRecords;

// Reads the RECORD files in `records`, and those of the packages in every folder above `path`. All
// must be real paths. The folders above that have packages stay locked until `ctx` is freed.
InstalledRecords *installed_open(Context *ctx, const char *path, const Strings *records);
// Waits for other runs that work on the folder, and makes them wait until `ctx` is freed. To avoid
// a deadlock, a folder must be locked before the folders that hold it.
void folder_lock(Context *ctx, const char *path);
// Returns whether some RECORD gives a hash or a size for the file.
bool installed_lists(const InstalledRecords *installed, const char *path);
// Renames a finished draft over the file at `path`, whose contents are `old`, and updates that
// file's rows. Any thread may call it.
bool installed_replace(Context *ctx, InstalledRecords *installed, DraftFile *draft,
                       const char *path, Span old);

// ---- Each kind of input (shrink.c, binary.c, wheel.c, wheel_name.c) ----

// Opens a draft for each output of a wheel or binary, and writes those that differ from the input.
bool input_shrink(Context *ctx, const char *name, Span bytes, ShrinkOutputs *outputs);
// Gives an output its name. One that has not changed becomes a copy of the input. `installed` is
// NULL unless the output takes the place of the file at `input`.
bool input_deliver(Context *ctx, const char *input, Span bytes, ShrinkOutput *output,
                   InstalledRecords *installed);

// Returns whether a file is a program, library, object or archive that may hold a fatbin.
bool contents_can_shrink(Context *ctx, Span bytes);
// Adds a line to `left` if a file that is not shrunk may hold device code all the same.
void contents_note_left(Context *ctx, const char *name, Span bytes, Strings *left);
// Shrinks a program, library, object or archive, and adds its device code to each job's sizes. An
// output's draft is written and checked only if something changes. The file is surveyed once, and
// an entry that several outputs keep is packed once.
bool shrink_binary(Context *ctx, const char *name, Span bytes, ShrinkOutputs *outputs);
// Like shrink_binary, for a wheel. Each of its files is unpacked and checked once.
bool shrink_wheel(Context *ctx, const char *name, Span bytes, ShrinkOutputs *outputs);

// Returns the value of the Version field in the text of a wheel's METADATA, or an empty span.
Span metadata_version(Span metadata);
// Returns the version for an output of the wheel called `name`, which has `version`, and may change
// the output's path to match. Warns if a wheel that has lost GPUs has to keep its version.
const char *choose_version(Context *ctx, const char *name, const char *version,
                           ShrinkOutput *output);
// Returns the path that an entry of a wheel has under a new version. `stem` is the old
// "NAME-VERSION".
const char *path_for_version(Arena *arena, const char *path, const char *stem, const char *version);

// ---- Finding what names a section (mentions.c) ----

// The numbers for packed relative relocations, which older versions of elf.h lack.
enum { SECTION_RELR = 19, TAG_RELR_SIZE = 35, TAG_RELR = 36 };

typedef struct MentionListener {
  VEC(const ElfSection *) sections;
  void (*on_mention)(void *data, const FatbinMention *mention);
  void *data;
} MentionListener;

// Calls the listener for each mention of one of its sections.
bool mentions_find(Context *ctx, const ElfFile *elf, const MentionListener *listener);

// ---- Choosing, marking and packing the entries (choose.c, losses.c, pack.c) ----

// The host files of one input: the input itself, or an archive's members.
typedef VEC(FatbinSurvey *) Surveys;

// Sets each fatbin's `kept`, `is_in_image` and `loses_code`. A module that a record needs unchanged
// gets REASON_RECORDED.
void choose_entries(Context *ctx, const Surveys *surveys, const ShrinkOptions *options);
// Returns whether the entry can give this GPU its code, at once or through a later link.
bool entry_runs_on(const FatbinEntry *entry, unsigned gpu);

// Sets the `mark` of each fatbin that loses an entry, and warns of the kernels of the file called
// `name` that are left with no code. A fatbin with no room for its mark keeps all its entries.
bool mark_losses(Context *ctx, ShrinkJob *job, const char *name, const Surveys *surveys);

// Sets `repacked` in each kept entry that can be made smaller. The new bytes lie in a temporary
// file, which is mapped until `ctx` is freed. `done` has the results of earlier calls for these
// surveys.
bool pack_entries(Context *ctx, ShrinkJob *job, const Surveys *surveys, Map *done);

// ---- Laying out the new file (layout.c, segments.c, headroom.c) ----

// Sets each fatbin's `place` and `size`, and returns the changes that make the new host file. They
// have no blanks if no fatbin changes.
Rewrite lay_out(Context *ctx, FatbinSurvey *survey, bool is_final);

// Cuts `holes` out of a linked file. It adds the cuts, the sections that move and the new table of
// segments to `rewrite`, and returns that table's length. A hole that cannot be cut stays as zeros.
uint16_t segments_cut(Context *ctx, const FatbinSurvey *survey, const FileRanges *holes,
                      Rewrite *rewrite);

enum { SMALLEST_PAGE = 4 << 10, MOVED_ALIGNMENT = 64 };

// How the sections behind the table of segments make room for it to grow.
typedef struct SegmentTableRoom {
  const Elf64_Phdr *segment; // The loaded segment that holds the table
  Span slid;                 // The sections that move on by `step` bytes. May be empty
  Span evicted;              // The sections that move to a hole. May be empty
  uint64_t step;
  uint64_t end; // The new offset of the slid sections' end, which may be past that of `segment`
} SegmentTableRoom;

// Finds room for `rows` more rows in the table of segments. Returns false if there is none.
bool headroom_find(Arena *arena, const FatbinSurvey *survey, const Segments *segments, size_t rows,
                   SegmentTableRoom *room);

// Returns the largest page that Linux may use on the file's processor.
uint64_t largest_page(const ElfFile *elf);
// Returns whether a note is a record of cuweld's in version 1, whose contents depend on its place.
bool note_is_old_record(const ElfNote *note);
// Returns whether a mention of a note is surely a pointer, and so can follow the note if it moves.
bool mention_is_pointer_to_note(const FatbinMention *mention);

// Returns whether the `size` bytes at `offset` overlap the range from `start` to before `end`.
static inline bool overlaps(uint64_t offset, uint64_t size, uint64_t start, uint64_t end) {
  return size && offset < end && offset + size > start;
}

// ---- Writing the new file (rewrite.c, draft.c) ----

static inline bool lies_in(const uint8_t *place, Span span) {
  return (uintptr_t)place - (uintptr_t)span.data < span.size;
}

// Adds a patch with a copy of `data`.
void rewrite_set(Rewrite *rewrite, const uint8_t *place, const void *data, size_t size);
// Returns the moved range that holds `place`, or NULL.
const MovedRange *rewrite_move_of(const Rewrite *rewrite, const uint8_t *place);
// Returns the offset that a place of the old file has in the new one.
uint64_t rewrite_offset(const Rewrite *rewrite, const uint8_t *place);
uint64_t rewrite_size(const Rewrite *rewrite);
bool rewrite_write(Context *ctx, Rewrite *rewrite, const DraftFile *draft);

#define SHRINK_DRAFT_PREFIX DRAFT_PREFIX "shrink-"

// Opens an empty draft beside `output`, or among the temporary files if that is NULL. The draft is
// removed with the context unless it has been renamed. Returns NULL after reporting an error.
DraftFile *draft_open(Context *ctx, const char *output);
// Makes a draft beside `output` that is a further hard link of `file`. It needs no draft_finish.
DraftFile *draft_link(Context *ctx, const char *file, const char *output);
// Closes the draft, and gives it the permissions of the file at `model`. If it `replaces` that
// file, it also gets its owner and its extended attributes.
bool draft_finish(Context *ctx, DraftFile *draft, const char *model, bool replaces);
bool draft_rename(Context *ctx, DraftFile *draft, const char *output);

// ---- Checking the new file (verify.c) ----

typedef struct RewrittenFile {
  const FatbinSurvey *survey; // Of the old host file
  const Rewrite *rewrite;
  Span bytes; // The new host file, from file_map
} RewrittenFile;

typedef VEC(RewrittenFile) RewrittenFiles;

// Checks that each new host file has the kept code and all else of the old one, where it should be.
bool verify_files(Context *ctx, ResourceBudget *budget, const RewrittenFiles *files);
// Reports that the result for the file called `name` has failed its check, and returns false.
bool verify_failed(Context *ctx, const char *name, const char *what);

// ---- Unpacking an entry in chunks (stream.c) ----

typedef struct CodeStream {
  const FatbinEntry *entry; // Its payload must lie in a file from file_map
  uint64_t given;           // How many unpacked bytes have been returned
  size_t taken;             // How many bytes of the payload zstd has read
  uint8_t *room;            // Holds one chunk. LZ4 unpacks only whole, so there it holds all
  void *zstd;
  bool failed, is_short_of_memory;
} CodeStream;

CodeStream stream_open(const FatbinEntry *entry);
// Returns the next chunk. All but the last have the same size. The span is empty at the end, and
// once `failed` is set.
Span stream_next(CodeStream *stream);
void stream_close(CodeStream *stream);
// Estimates the most memory that a stream of this entry holds.
uint64_t stream_memory(const FatbinEntry *entry);
