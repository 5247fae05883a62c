// The summary of runtime/record.h: what a link at load must know of an output's modules.
#pragma once
#include "plan/plan.h"

typedef struct SummaryRequest {
  const Plan *plan;
  Modules modules;      // As in the record
  const char *name;     // The output's soname, or its file's name
  bool has_own_runtime; // A static one, so that all its modules must follow one owner
  bool has_other_images;
  bool stands_apart; // As in the record
} SummaryRequest;

bool summary_write(Context *ctx, const SummaryRequest *request, Span *bytes);
