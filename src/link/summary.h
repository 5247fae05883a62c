// The summary of runtime/record.h: what a link at load must know of an output's modules. It holds
// the outcome of plan/share.c's rule in a form that needs only to be matched by name.
#pragma once
#include "plan/plan.h"

typedef struct SummaryRequest {
  const Plan *plan;
  Modules modules;      // As in the record
  const char *name;     // The output's soname, or its file's name
  bool has_own_runtime; // A static one, so that all its modules must follow one owner
  bool has_other_images;
  bool has_old_links;       // Its images are those of the build's links, or take their place
  bool stands_apart, joins; // As in the record
  bool is_proxy;            // The modules are a foreign library's, and the plan is empty
} SummaryRequest;

// Whether an image's list of modules takes this one from its library when the program starts.
bool is_listed_by_library(const Module *module);
bool summary_write(Context *ctx, const SummaryRequest *request, Span *bytes);
