// What a device link says once it has been tried for the last time.
#pragma once
#include "device/request.h"

void report_failed_link(Context *ctx, const DeviceRequest *request, const Plan *plan,
                        const Findings *findings);
void report_finished_link(Context *ctx, const Backend *backend, const Plan *plan,
                          const Findings *findings);
