// What cuweld can tell of the words on a line of nvcc's, and `cuweld dlink`, which takes such
// words.
#pragma once
#include "options/nvcc_link.h"

// Whether it is an input that nvcc compiles to an object, or else refuses.
bool nvcc_is_source(const NvccArguments *arguments, const NvccArgument *argument);
// nvcc refuses some options of GCC's unless it is told to forward them. But Makefiles that were
// written for g++ have them, and their meaning is plain.
bool nvcc_is_for_gcc(const NvccArgument *argument);
// Whether cuweld knows what it does to a device link. `nvcc` may be run to list its options, and
// may be NULL.
bool nvcc_is_understood(Context *ctx, const LinkOptions *options, const char *nvcc,
                        const NvccArguments *arguments, const NvccArgument *argument);
// The words of `cuweld dlink` that are not cuweld's own.
bool read_dlink_line(Context *ctx, const LinkOptions *options, NvccArguments arguments,
                     DeviceStep *step);
