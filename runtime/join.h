// A link at load. The CUDA driver links an image's modules by itself if the image has no code for
// the GPU, so an empty image with a list of modules is linked at its first use, with no toolkit.
// The driver's errors name nothing, and it takes the first of two weak symbols in silence, so all
// that can go wrong is looked for first.
#pragma once
#include "bind.h"

#pragma GCC visibility push(hidden)

// A module of a related unit.
typedef struct LoadedPart {
  Loaded *loaded;
  uint32_t index;
  const SummaryModule *module;
  struct LoadedPart *parent; // Towards the first of its group: the modules that must share an image
  struct LoadedPart *next;   // In its group, once the groups are known
  UnitBinding binding;       // What it is to have
  bool is_listed;            // In the image that is being checked
  bool is_due;               // On the first of a group: the group is to be given an image
  bool has_new_shadow;
} LoadedPart;

typedef struct Entry {
  uint64_t key;
  LoadedPart *part;
  const SummarySymbol *symbol;
  struct Entry *next; // In its bucket, latest first
} Entry;

// A hash table that may hold a key several times.
typedef struct Index {
  Entry **buckets, *entries;
  size_t size, count;
} Index;

typedef struct Join {
  const Process *process;
  Misfit misfit;
  bool is_trial, is_refused;
  LoadedPart *parts, **list;
  size_t count, list_count;
  Index definitions; // By the hash of a name
  Index digests;     // The parts
  Index closing;     // The images that must be replaced, by their addresses
} Join;

// NOLINTBEGIN(bugprone-macro-parentheses): these declare their first argument
#define SUMMARY(Type, part, offset) AT(Type, (part)->loaded->unit->summary, offset)
#define each_part(part, join)                                                                      \
  for (LoadedPart *part = (join)->parts; part < (join)->parts + (join)->count; part++)
#define each_symbol(symbol, part)                                                                  \
  for (const SummarySymbol *symbol = SUMMARY(SummarySymbol, part, (part)->module->symbols.offset), \
                           *symbol##_end = symbol + (part)->module->symbols.count;                 \
       symbol < symbol##_end; symbol++)
#define each_entry(each, index, wanted)                                                            \
  for (Entry *each = (index)->buckets[(wanted) % (index)->size]; each; each = each->next)          \
    if (each->key == (wanted))
#define each_member(part, first) for (LoadedPart *part = (first); part; part = part->next)
// NOLINTEND(bugprone-macro-parentheses)

static inline const RecordModule *recorded(const LoadedPart *part) {
  return &TABLE(RecordModule, part->loaded->unit->record, modules)[part->index];
}

static inline uint64_t key_of(const uint32_t *words) { return (uint64_t)words[1] << 32 | words[0]; }

Index cuweld_index(size_t room); // It is freed by its buckets
void cuweld_index_add(Index *index, uint64_t key, LoadedPart *part, const SummarySymbol *symbol);
// As in a link: the file's own definition, then its libraries', then any; strong ones first.
const Entry *cuweld_resolve(const Join *join, const Loaded *user, uint64_t name);

// Each stops the process with the cause and a fix, or in a trial sets `is_refused`.
void cuweld_check_list(Join *join);
void cuweld_refuse_missing(Join *join, const LoadedPart *user, const char *title);
void cuweld_check_replacing(Join *join, const LoadedPart *held, bool is_first);

#pragma GCC visibility pop
