// Where each function and variable of a PTX file lies in its text, and which others it names. That
// is enough to cut a program into parts, at a small share of the time and memory that parsing
// takes.
#pragma once
#include "base/digest.h"
#include "format/cubin.h"
#include "optimize/ptx.h"

typedef VEC(Span) TextPieces;

typedef struct PtxListed PtxListed;

typedef struct PtxReference {
  const PtxListed *to;
  bool is_call;
} PtxReference;

struct PtxListed {
  const char *name;
  size_t index; // In the listing
  DeviceKind kind;
  PtxLinkage linkage;
  bool is_defined;
  bool is_pinned; // It declares a variable that could not be listed, so it must not be copied
  bool calls_indirectly;
  bool syncs_grid;    // It reads the workspace that the driver gives a cooperative launch
  PtxSpace space;     // A variable's
  uint64_t alignment; // A variable's, or 0 if it states none
  Span head;          // From after the linkage to before the body or the value
  TextPieces rest;    // The body or the value, less the variables that are listed by themselves
  size_t weight;      // Statements
  Digest digest;      // Of the text
  VEC(PtxReference) references;
};

typedef struct PtxListing {
  Buffer common;   // The header, the files and the debug sections, which any excerpt needs
  unsigned target; // The 80 of sm_80
  VEC(PtxListed *) items;
  Map names;
} PtxListing;

// NULL, or else why the text cannot be merged with others. The listing borrows from `text`. A
// device function's own static and __shared__ variables are listed as if they stood outside it, so
// that all its copies can share them.
const char *ptx_list(Arena *arena, Span text, PtxListing *listing);
// Adds a definition with this linkage to an excerpt, or only a declaration for PTX_EXTERN.
void ptx_excerpt_add(Buffer *excerpt, const PtxListed *item, PtxLinkage linkage);
