// Reads a written file back, as a stranger would, and compares it with the one it was made from.
#pragma once
#include "shrink/budget.h"
#include "shrink/choose.h"
#include "shrink/rewrite.h"

typedef struct Rewritten {
  const Survey *survey;
  const Rewrite *rewrite;
  Span bytes; // Of the new host file, from file_map
} Rewritten;

typedef VEC(Rewritten) RewrittenFiles;

bool verify_files(Context *ctx, Budget *budget, const RewrittenFiles *files);
// Reports that the check of a result has failed, and returns false.
bool verify_failed(Context *ctx, const char *name, const char *what);
