// What other rooms may call of the `shrink` room.
#pragma once
#include "elf/elf.h"
#include "format/format.h"

// ---- draft.c ----

typedef struct DraftFile {
  const char *path;
  const char *name; // For messages
  int fd;
} DraftFile;

// Closes it, with the permissions of the file at `model`. If it is to replace that file, it also
// gets its owner and its extended attributes.
bool draft_finish(Context *ctx, DraftFile *draft, const char *model, bool replaces);
bool draft_rename(Context *ctx, DraftFile *draft, const char *output);
bool draft_failed(Context *ctx, const DraftFile *draft); // Reports errno, and is false

// Sets errno, and reports nothing.
bool write_at(int fd, Span bytes, uint64_t offset);

// ---- mentions.c ----

typedef struct FatbinMention {
  const ElfSection *section;
  uint64_t offset; // Of the place that is named, in `section`

  // For a pointer that can be mended. Else all are NULL.
  const ElfSection *home; // Where the pointer lies
  const uint8_t *word;    // The pointer itself
  const uint8_t *addend;  // That of its relocation, if that gives the place

  // A linked file has no relocations for its code, nor a program at a fixed address for its data.
  // There a number that looks like an address may be none.
  bool is_guess;
} FatbinMention;

// ---- request ----
// What shrinking is asked for, and what it reports.

typedef struct ShrinkOptions {
  Arches gpus;      // Keep only what these need. None keeps every GPU
  Arches with_ptx;  // Those of them after which later GPUs keep their PTX
  bool is_final;    // No later link or load may need the file's modules
  bool allows_zstd; // Even for code of CUDA 12, which then needs a driver of 12.4
  bool keeps_name;  // A wheel keeps its name and version, also for some GPUs only
  bool no_cache;
} ShrinkOptions;

// Sizes in bytes. For a wheel, those of the device code are as the files inside it hold them.
typedef struct ShrinkSizes {
  uint64_t file_before, file_after, code_before, code_after;
  bool changed;
  const char *output;   // Where it was written, or NULL
  Strings lost_kernels; // The mangled names of those that are left with no code
  Strings left;         // Files inside it that may hold device code and were not opened, and why
} ShrinkSizes;

// ---- folder.c ----
// Shrinks all the files under a folder, each in its place.

typedef struct ShrunkFile {
  const char *path;
  ShrinkSizes shrunk;
} ShrunkFile;

typedef struct ShrunkFolder {
  ShrinkSizes all;       // A file with several hard links counts once
  VEC(ShrunkFile) files; // Those with device code, by name
} ShrunkFolder;

// Symbolic links are not followed. One file's failure does not stop the others.
bool shrink_folder(Context *ctx, const char *path, const ShrinkOptions *options, bool is_dry_run,
                   ShrunkFolder *shrunk);

// ---- rewrite.c ----

typedef struct Patch {
  const uint8_t *place;
  Span bytes;
} Patch;

typedef VEC(Span) FileRanges;

// A blank whose bytes and patches go to another place.
typedef struct MovedRange {
  Span from;
  const uint8_t *to;
  uint64_t address_gain;
  bool changes_order; // It passes other sections
} MovedRange;

typedef struct Rewrite {
  Arena *arena;
  Span source;       // From file_map
  FileRanges blanks; // These become zeros, but for what is patched in. They do not overlap
  FileRanges cuts;   // Parts of the blanks that are left out, so that what follows comes earlier
  VEC(MovedRange) moves;
  VEC(Patch) patches;
} Rewrite;

static inline const uint8_t *end_of(Span span) { return span.data + span.size; }

// Writes `output` whole or not at all, with the permissions of `input`, which it may be.
bool rewrite_to_file(Context *ctx, Rewrite *rewrite, const char *input, const char *output);

// ---- shrink.c ----

// One result that is wanted of an input.
typedef struct ShrinkOrder {
  ShrinkOptions options;
  const char *output; // NULL for a dry run
  bool may_rename;    // A wheel for some GPUs may get another name in the folder of `output`
  bool is_in_place;   // It replaces the input, and the RECORD of an installed package follows

  bool ok;
  ShrinkSizes shrunk;
} ShrinkOrder;

// Shrinks the program, shared library, object, archive or wheel at `input`, which messages call
// `name`. Each result is checked, and then gets its name and the input's permissions. What was left
// as it was is reported in notes. False unless every order is `ok`.
bool shrink_orders(Context *ctx, const char *name, const char *input, ShrinkOrder *orders,
                   size_t count);
// The same for one result. `output` may be `input`, or NULL.
bool shrink_file(Context *ctx, const char *name, const char *input, const char *output,
                 const ShrinkOptions *options, ShrinkSizes *shrunk);

// ---- survey.c ----

// Why device code stays as it is.
typedef enum LeftAloneReason {
  REASON_NONE,
  REASON_NAMED,     // Something other than a wrapper names it, or nothing is seen to
  REASON_UNKNOWN,   // Its format has something new
  REASON_TILE,      // It holds Tile IR
  REASON_RECORDED,  // cuweld's record holds its digest
  REASON_ELSEWHERE, // It lies in no store
  REASON_COUNT
} LeftAloneReason;

typedef struct FoundFatbin {
  Fatbin fatbin;
  VEC(FatbinMention) wrappers; // Their pointers to it
  bool is_pinned;
  bool is_linked; // The image of a device link
  LeftAloneReason reason;

  // What becomes of it.
  FatbinEntries kept;
  bool is_spent;   // It is a module that has gone into an image, and need serve no later link
  bool loses_code; // It is a module that a later link can no longer use
  Span mark;       // What follows it: see shrink_mark.h. Or empty
  const uint8_t *place;
  uint64_t size;
} FoundFatbin;

typedef struct FatbinSection {
  const ElfSection *section;
  bool has_modules;
  VEC(FoundFatbin) pieces;
  Span window;     // The part of the section that the pieces come to fill
  bool has_bounds; // The linker has given it a __start_ or __stop_ symbol
} FatbinSection;

typedef struct FatbinSurvey {
  ElfFile elf;
  bool is_object, is_program;
  VEC(FatbinSection) stores;
  Records records;
  Strings module_ids, linked_ids; // Of an object: its modules, and those that it is the link of
  bool has_unseen_image;          // A device link's wrapper leads to no piece
  bool leaves_link;               // It is linked, and leaves a module's device link to another file
  uint64_t elsewhere;             // Bytes of fatbins outside the stores
  VEC(FatbinMention) note_mentions; // Notes may have to make room
} FatbinSurvey;

// A file that cannot be shrunk at all gets a note, and a survey with no stores.
bool survey_read(Context *ctx, const char *name, Span bytes, FatbinSurvey *survey);
// The piece that holds `place`, or else the last one before it. NULL if there is none.
FoundFatbin *store_piece_at(const FatbinSection *store, const uint8_t *place);
FatbinSection *survey_store(const FatbinSurvey *survey, const ElfSection *section); // Or NULL

// Runs with `piece` pointing at each piece, and `store` at its store. `break` ends one store only.
#define each_piece(store, piece, survey)                                                           \
  vec_each(store, &(survey)->stores)                                                               \
    vec_each(piece, &(store)->pieces)

// ---- headroom.c ----

typedef VEC(Elf64_Phdr) Segments;

Segments segments_read(Arena *arena, const ElfFile *elf);

static inline uint64_t segment_end(const Elf64_Phdr *segment) {
  return segment->p_offset + segment->p_filesz;
}

// ---- job.c ----

// Adds the first few of `lines` to a message.
void report_first_details(Context *ctx, Diagnostic *message, const Strings *lines, size_t most);

// ---- wheel_name.c ----

bool is_wheel_name(Arena *arena, const char *name); // NAME-VERSION-PYTHON-ABI-PLATFORM.whl
