// What `cuweld explain` is told of a link.
#pragma once
#include "link/link.h"
#include "plan/account.h"

// With `optimized`, it also holds the plan that -O would start from, if there is one.
Account link_account(Link *link, const LinkOutcome *outcome, bool optimized);
