// A device link that is a job of its own.
#pragma once
#include "cli/cli.h"
#include "link/alone.h"

// Gives the bytes of its product.
bool make_device_step(Context *ctx, const DeviceStep *step, StepProduct *product);
// Writes its product, and returns the exit status.
int run_device_step(Cli *cli, const DeviceStep *step);
