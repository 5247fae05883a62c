// `cuweld nvcc`: nvcc compiles, through the cache, and cuweld does its -dlink and link steps.
#pragma once
#include "driver/driver.h"
#include "driver/names.h"

bool prepare_nvcc(Driver *driver, const Invocation *call);
// False for a line that is left to nvcc whole.
bool nvcc_line_is_ours(Driver *driver, const NvccArguments *arguments);
bool nvcc_is_source(const NvccArguments *arguments, const NvccArgument *argument);
// Sets the driver's step for a -dlink line, whose options the driver has already.
bool prepare_device_step(Driver *driver, const NvccArguments *arguments);
// The words of `cuweld dlink` that are not cuweld's own.
bool read_dlink_line(Context *ctx, const LinkOptions *options, const Strings *words,
                     DeviceStep *step);
