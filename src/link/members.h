// The host link as the device link's supplier of archive members.
#pragma once
#include "device/request.h"
#include "link/host.h"

// A request for the modules that the host link takes now, but for those whose ids are in `passed`.
DeviceRequest device_request(HostLink *host, Backend *backend, const Libraries *libraries,
                             const Map *passed);
