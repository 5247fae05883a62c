// The user's files are never changed. What must not be linked as it is comes off the line, or gives
// way to a changed copy.
#pragma once
#include "link/host.h"

bool replace_inputs(HostLink *host);
