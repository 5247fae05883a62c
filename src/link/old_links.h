// An old link is a device link that is already on the line, from the build's own -dlink step.
// nvcc's cannot be told from a stale one: a module's id survives edits, and linking changes its
// code. So an old link stays only if cuweld made it and it still fits, or if it cannot be made
// again.
#pragma once
#include "device/request.h"
#include "link/host.h"

typedef struct OldLinks {
  Map kept; // For the id of each module that stays covered, the HostObject that covers it
  Heritages heritages; // Of those that go
} OldLinks;

// `request` is for all the line's modules. The host link loses the old links that must go.
bool settle_old_links(HostLink *host, const DeviceRequest *request, OldLinks *settled);
