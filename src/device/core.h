// The `device` room does every device link: under a host link, in `cuweld dlink` and in libcuweld.
//
// A device link joins modules as a host link joins objects, but its inputs do not show all that it
// needs: LTO-IR has no symbol table, and a module's architectures may differ in theirs. So NVIDIA's
// linker has the last word on what is undefined, and the link is tried again with what that shows.
#pragma once
#include "device/request.h"

typedef struct DeviceResult {
  bool ok;                  // Else errors have been reported
  Plan plan;                // The last that was tried. If `ok`, its images have their code
  bool has_only_duplicates; // The link failed, and only on symbols that are defined twice
} DeviceResult;

DeviceResult device_link(Context *ctx, const DeviceRequest *request);
