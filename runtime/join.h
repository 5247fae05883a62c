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
  struct LoadedPart *parent; // Towards the root of its group: the modules that must share an image
  UnitBinding binding;       // What it is to have
  bool is_listed;            // In the image that is being checked
  bool has_new_shadow;
  // These two hold for the user whose groups are being found afresh.
  bool is_used;            // It is in one of the user's libraries
  uint32_t claiming_image; // The user's image that claimed it, or RECORD_NO_IMAGE
} LoadedPart;

typedef struct Definition {
  LoadedPart *part;
  const SummarySymbol *symbol;
  const struct Definition *next; // In its bucket
} Definition;

typedef struct Join {
  const Process *process;
  Misfit misfit;
  LoadedPart *parts, **list;
  size_t count, list_count;
  const Definition **buckets;
  size_t bucket_count;
} Join;

// NOLINTBEGIN(bugprone-macro-parentheses): these declare their first argument
#define SUMMARY(Type, part, offset) AT(Type, (part)->loaded->unit->summary, offset)
#define each_part(part, join)                                                                      \
  for (LoadedPart *part = (join)->parts; part < (join)->parts + (join)->count; part++)
#define each_symbol(symbol, part)                                                                  \
  for (const SummarySymbol *symbol = SUMMARY(SummarySymbol, part, (part)->module->symbols.offset), \
                           *symbol##_end = symbol + (part)->module->symbols.count;                 \
       symbol < symbol##_end; symbol++)
#define each_definition(each, join, key)                                                           \
  for (const Definition *each = (join)->buckets[(key)[0] % (join)->bucket_count]; each;            \
       each = each->next)                                                                          \
    if (each->symbol->hash[0] == (key)[0] && each->symbol->hash[1] == (key)[1])
// NOLINTEND(bugprone-macro-parentheses)

static inline const RecordModule *recorded(const LoadedPart *part) {
  return &TABLE(RecordModule, part->loaded->unit->record, modules)[part->index];
}

// Each stops the process with the cause and a fix.
void cuweld_check_list(const Join *join);
_Noreturn void cuweld_refuse_missing(const Join *join, const LoadedPart *user, const char *title);
void cuweld_check_replacing(const Join *join, const LoadedPart *held);

#pragma GCC visibility pop
