// The `shrink` room makes a finished file smaller. It leaves out the device code that no GPU would
// read, compresses the rest, and cuts the freed bytes out of the file. It needs no toolkit, and
// changes no machine code.
//
// Start at shrink_for in binary.c, which lists the steps for one file: survey its fatbins, choose
// the entries to keep, mark what is lost, pack, lay out, write and verify. wheel.c and folder.c do
// that for each file inside a wheel or a folder.
//
// The first two sections below are the commands. The others let `tune` rewrite a file's fatbins in
// the same way.
#pragma once
#include "elf/elf.h"
#include "format/format.h"

// ---- Shrinking a file or a folder (shrink.c, folder.c) ----

typedef struct ShrinkOptions {
  Arches gpus;      // Keep only the code that these need. An empty list keeps every GPU
  Arches with_ptx;  // Those of `gpus` that had +PTX: the PTX for later GPUs is kept too
  bool is_final;    // No later link or load will need the file's modules
  bool allows_zstd; // Use zstd even for code of CUDA 12, which then needs a driver of 12.4
  bool keeps_name;  // A wheel keeps its name and version, even if it loses GPUs
  bool no_cache;
} ShrinkOptions;

// What became of one input. Sizes are in bytes. For a wheel, the size of the device code is what it
// takes in the unpacked files.
typedef struct ShrinkResult {
  uint64_t file_before, file_after, code_before, code_after;
  bool changed;
  const char *output;   // Where it was written, or NULL
  Strings lost_kernels; // The mangled names of the kernels that are left with no code
  Strings left;         // A line for each file in it that may hold device code and was not changed
} ShrinkResult;

// One output that is wanted of an input.
typedef struct ShrinkRequest {
  ShrinkOptions options;
  const char *output; // NULL for a dry run
  bool may_rename;    // A wheel for some GPUs may get another name in the folder of `output`
  bool is_in_place;   // The output replaces the input, and an installed package's RECORD is updated

  // shrink_requests sets these.
  bool ok;
  ShrinkResult shrunk;
} ShrinkRequest;

// Shrinks the program, shared library, object, archive or wheel at `input`, which messages call
// `name`, once for each request. Each output is checked before it gets its name, and has the
// input's permissions. What was left as it was is reported in notes. Returns whether every request
// is `ok`.
bool shrink_requests(Context *ctx, const char *name, const char *input, ShrinkRequest *requests,
                     size_t count);
// Like shrink_requests, for a single output. `output` may be `input`, or NULL for a dry run.
bool shrink_file(Context *ctx, const char *name, const char *input, const char *output,
                 const ShrinkOptions *options, ShrinkResult *shrunk);

typedef struct ShrunkFile {
  const char *path;
  ShrinkResult shrunk;
} ShrunkFile;

typedef struct ShrunkFolder {
  ShrinkResult all;      // The sum of all files. One with several hard links counts once
  VEC(ShrunkFile) files; // The files with device code, sorted by path
} ShrunkFolder;

// Shrinks all the files under a folder, each in its place. Symbolic links are not followed. Returns
// false if any file has failed, which does not stop the others.
bool shrink_folder(Context *ctx, const char *path, const ShrinkOptions *options, bool is_dry_run,
                   ShrunkFolder *shrunk);

// ---- Wheels' names, and long messages (wheel_name.c, job.c) ----

// Returns whether a file's name has the form NAME-VERSION-PYTHON-ABI-PLATFORM.whl.
bool is_wheel_name(Arena *arena, const char *name);
// Adds up to `most` of `lines` to a message as its details, and says how many more there are.
void report_first_details(Context *ctx, Diagnostic *message, const Strings *lines, size_t most);

// ---- Surveying a host file (survey.c, mentions.c, headroom.c) ----
// A *host file* is one ELF object, program or shared library. The CUDA runtime finds each of its
// fatbins through a *wrapper*, a small structure with a pointer to it.

// Something in a host file that names a place in one of its sections: a pointer, a symbol, a
// relocation or an instruction.
typedef struct FatbinMention {
  const ElfSection *section;
  uint64_t offset; // The place that is named, counted from the start of `section`

  // These three are set only for a pointer, which can be mended if the place moves.
  const ElfSection *home; // The section that the pointer lies in
  const uint8_t *word;    // The pointer itself
  const uint8_t *addend;  // The addend of its relocation, if that is what gives the place

  // The mention is only a number that looks like an address. A linked file has no relocations for
  // its code, and a program at a fixed address has none for its data either.
  bool is_guess;
} FatbinMention;

// Why some device code stays as it is.
typedef enum LeftAloneReason {
  REASON_NONE,
  REASON_NAMED,     // Something other than a wrapper names the fatbin, or nothing is seen to
  REASON_UNKNOWN,   // The fatbin has a kind of entry, a flag or a version that is not known
  REASON_TILE,      // The fatbin holds Tile IR
  REASON_RECORDED,  // It is a module whose digest is in a record of cuweld's
  REASON_ELSEWHERE, // It lies among the file's ordinary data
  REASON_COUNT
} LeftAloneReason;

typedef struct FoundFatbin {
  Fatbin fatbin;
  VEC(FatbinMention) wrappers; // The wrappers' pointers to it
  bool is_pinned;              // It may neither change nor move: see REASON_NAMED
  bool is_linked;              // It is the image of a device link
  LeftAloneReason reason;

  // The later steps of shrinking set the rest, anew for each output.
  FatbinEntries kept;
  bool is_in_image; // It is a module that has gone into an image, and need serve no later link
  bool loses_code;  // It is a module that a later link can no longer use
  Span mark;        // The record of what it has lost, which follows it in the file. May be empty
  const uint8_t *place; // Where it is to start, as a pointer into the old file
  uint64_t size;        // Its new size, with its mark
} FoundFatbin;

// A section that holds nothing but fatbins. Variables of this type are called `holder`.
typedef struct FatbinSection {
  const ElfSection *section;
  bool has_modules; // It is __nv_relfatbin, of -dc modules, and not .nv_fatbin
  VEC(FoundFatbin) fatbins;
  Span window;     // The range of the old section that the new fatbins fill
  bool has_bounds; // The linker has given it a __start_ or __stop_ symbol
} FatbinSection;

typedef struct FatbinSurvey {
  ElfFile elf;
  bool is_object, is_program;
  VEC(FatbinSection) fatbin_sections;
  Records records;
  // For an object: the ids of its own modules, and of those whose device link it is.
  Strings module_ids, linked_ids;
  bool has_unseen_image; // The wrapper of a linked image leads to no fatbin that was found
  bool leaves_link;      // It is a linked file that leaves a module's device link to another file
  uint64_t elsewhere;    // The bytes of the fatbins among its ordinary data
  VEC(FatbinMention) note_mentions; // The mentions of its notes, which may have to move
} FatbinSurvey;

// Finds the fatbins of a host file, and all that names them. A file that cannot be shrunk at all
// gets a note, and a survey with no fatbin sections. Returns false after reporting damage.
bool survey_read(Context *ctx, const char *name, Span bytes, FatbinSurvey *survey);
// Returns the survey's entry for a section, or NULL if that is no fatbin section.
FatbinSection *survey_section(const FatbinSurvey *survey, const ElfSection *section);
// Returns the fatbin that holds `place`, or else the last one before it, or else NULL.
FoundFatbin *section_fatbin_at(const FatbinSection *holder, const uint8_t *place);

// Runs the next statement with `found` pointing at each fatbin of a survey, and `holder` at its
// section. `break` only goes on to the next section.
#define each_fatbin(holder, found, survey)                                                         \
  vec_each(holder, &(survey)->fatbin_sections)                                                     \
    vec_each(found, &(holder)->fatbins)

typedef VEC(Elf64_Phdr) Segments;

// Returns a copy of the file's table of segments.
Segments segments_read(Arena *arena, const ElfFile *elf);

static inline uint64_t segment_end(const Elf64_Phdr *segment) {
  return segment->p_offset + segment->p_filesz;
}

// ---- Writing a changed copy of a file (rewrite.c, draft.c) ----

// New bytes, and the place in the old file that they are written over.
typedef struct Patch {
  const uint8_t *place;
  Span bytes;
} Patch;

typedef VEC(Span) FileRanges;

// A range whose bytes and patches go to another place. The old range must be among the blanks.
typedef struct MovedRange {
  Span from;
  const uint8_t *to;
  uint64_t address_gain; // How much its addresses rise
  bool changes_order;    // It passes other sections on its way
} MovedRange;

// A new file, described as changes to an old one. Every place is a pointer into `source`.
typedef struct Rewrite {
  Arena *arena;
  Span source;       // The old file, from file_map
  FileRanges blanks; // These become zeros, except where they are patched. They do not overlap
  FileRanges cuts;   // Ranges within the blanks that are left out, so what follows comes earlier
  VEC(MovedRange) moves;
  VEC(Patch) patches;
} Rewrite;

static inline const uint8_t *end_of(Span span) { return span.data + span.size; }

// Writes the new file to `output`, whole or not at all, with the permissions of `input`. The two
// may be the same file.
bool rewrite_to_file(Context *ctx, Rewrite *rewrite, const char *input, const char *output);

// A file that is being written under a temporary name.
typedef struct DraftFile {
  const char *path;
  const char *name; // What messages call it
  int fd;
} DraftFile;

// Reports that the draft cannot be written, for the reason in errno, and returns false.
bool draft_failed(Context *ctx, const DraftFile *draft);
// Writes all of `bytes` at an offset. On failure it sets errno, and reports nothing.
bool write_at(int fd, Span bytes, uint64_t offset);
