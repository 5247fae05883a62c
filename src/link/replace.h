// The user's files are never changed. What must not be linked as it is comes off the line, or gives
// way to a changed copy.
#pragma once
#include "link/verdicts.h"

// Takes away each old link that is not kept whole and loose device code, and changes stubs. With
// `hides_lto`, objects with modules also lose the host's LTO. NULL after an error.
const LineEdits *replace_inputs(const Selection *selection, const OldLinks *links,
                                const Verdicts *verdicts, bool hides_lto);
