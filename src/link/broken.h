// The ways in which one old link can be provably broken, though the plain linker takes it. With
// the indirect calls of plan/crossing.h they are a closed list: cuweld changes a working link for
// no other reason. Each function gives the fault in words, or NULL.
#pragma once
#include "link/job.h"
#include "link/old_links.h"

typedef struct Staleness {
  const char *fault;
  const char *unchecked; // Why it could not be told, or NULL
  bool took_loose;       // So it cannot be made again either
} Staleness;

#define TOOK_LOOSE_CODE "it took loose device code that is not on this line"

Staleness check_staleness(Link *link, const Selection *selection, const OldLink *old);
const char *dropped_kernel(const Link *link, const Selection *selection, const OldLink *old);
const char *lack_of_gpus(Context *ctx, const OldLink *old);
const char *misled_cub(Context *ctx, const OldLink *old);
// For a link whose entry point a shared library on the line defines, and calls, too.
const char *captured_entry(const Selection *selection, const OldLink *old);
