// What a device link says once it has been tried for the last time.
#pragma once
#include "device/request.h"

// Returns whether symbols that are defined twice are its only fault.
bool report_failed_link(Context *ctx, const DeviceRequest *request, const Plan *plan,
                        const Findings *findings);
void report_finished_link(Context *ctx, const Backend *backend, const Plan *plan,
                          const Built *built);
