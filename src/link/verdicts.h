// Which old links stay. The build's own link stands, unless it is provably broken or the user has
// asked for something that it does not give.
#pragma once
#include "link/job.h"
#include "link/old_links.h"

typedef enum Fate {
  FATE_KEPT,
  FATE_REWRAPPED, // Its image stays as it is, inside cuweld's registration object
  FATE_REPLACED,
} Fate;

typedef enum Cause {
  CAUSE_NONE,
  CAUSE_ASKED,  // By an option, a placeholder, or other code that needs its symbols
  CAUSE_BROKEN, // The output could not be trusted with it
  CAUSE_FLAWED, // It has a fault that may never show, so it stays if it cannot be mended
} Cause;

typedef struct LinkVerdict {
  Fate fate;
  Cause cause;
  const char *reason;    // For the cause, in words
  const char *unchecked; // Why it is not known to be current, or NULL
  const char *obstacle;  // Why it cannot be made again, or NULL
} LinkVerdict;

// One for each old link, in their order.
typedef VEC(LinkVerdict) Verdicts;

// `is_alone`: the output has no other device code, of its own or in a library.
Verdicts judge_old_links(Link *link, const Selection *selection, const OldLinks *links,
                         bool is_alone);
// The verdict on a link that has to go for this further cause. It stays if it cannot be made again.
LinkVerdict verdict_against(Link *link, const OldLink *old, LinkVerdict verdict, Cause cause,
                            const char *reason);
// The verdict on a link once the try to replace it has failed, for the reason `failure`. It stays
// if its fault may never show, or if it took code that cuweld cannot give the new link.
LinkVerdict verdict_after_failure(Link *link, const Selection *selection, const OldLink *old,
                                  LinkVerdict verdict, const char *failure);
bool replaces_any(const Verdicts *verdicts);
// Says what was decided: at most one note of what was mended, and what could not be.
// `is_linked` is false if the new link has failed. `crossings` are the indirect calls that it
// serves.
const LineEdits *tell_verdicts(Context *ctx, const OldLinks *links, const Verdicts *verdicts,
                               bool is_linked, const Strings *crossings);
