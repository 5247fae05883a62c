// `cuweld dlink` cannot see the host objects, so it takes every relocatable member, as nvcc does.
#pragma once
#include "link/link.h"
#include "options/nvcc_link.h"

// Gives the bytes of the step's product. There are none if nvcc's host link needs no device link.
bool link_alone(Context *ctx, const DeviceStep *step, Link *link, Span *product);
