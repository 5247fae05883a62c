// Takes the archive members that a link's device code is seen to need.
#pragma once
#include "device/request.h"

// `linked` are libraries' modules that an earlier try put into an image.
bool gather_modules(Context *ctx, const DeviceRequest *request, const Modules *linked,
                    PlanRequest *now);
