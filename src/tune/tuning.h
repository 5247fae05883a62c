// The tuning file: JSON that says which variant each kernel gets on which GPU. It is a stored
// format, which docs/tune.md describes. Fields that this version does not know are kept.
#pragma once
#include "base/context.h"
#include "base/digest.h"
#include "format/arch.h"
#include "tune/variant.h"

#include <jansson.h>

typedef struct TuningEntry {
  const char *name;
  Arch arch;
  Variant variant;

  // What was measured. Each may be NULL, false or 0.
  const char *file;    // The base name of the program or library
  const char *source;  // The digest of the kernel's PTX
  const char *toolkit; // The version of the tools that made the variant
  bool adds_code;      // The file had no machine code for just this GPU
  double speedup;
} TuningEntry;

typedef struct Tuning {
  const char *path;
  json_t *json; // It lasts as long as the context
  VEC(TuningEntry) entries;
} Tuning;

Tuning tuning_empty(Context *ctx, const char *path);
// Each is false after an error that names the place.
bool tuning_parse(Context *ctx, const char *path, Span text, Tuning *tuning);
bool tuning_read(Context *ctx, const char *path, Tuning *tuning);

// Takes the place of each entry for the same kernel and GPU.
void tuning_put(Context *ctx, Tuning *tuning, const TuningEntry *entry);
bool tuning_write(Context *ctx, const Tuning *tuning);
// Adds a variant's fields to a JSON object, and returns that.
json_t *variant_json(json_t *object, Variant variant);

// A kernel's name without the parts that change when its file is edited or moved, as they do for a
// static kernel and for one in an unnamed namespace.
const char *kernel_stable_name(Arena *arena, const char *name);
// The text of an entry's `source`.
const char *source_text(Arena *arena, Digest source);
