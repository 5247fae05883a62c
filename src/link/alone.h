// `cuweld dlink` cannot see the host objects, so it takes every relocatable member, as nvcc does.
#pragma once
#include "link/link.h"
#include "options/nvcc_link.h"

typedef struct StepProduct {
  Span bytes; // There are none if nvcc's host link needs no device link
  bool is_placeholder;
  bool is_beyond; // The step failed on an input that cuweld does not take, and that nvcc may
} StepProduct;

LinkOutcome link_alone(Context *ctx, const DeviceStep *step, Link *link, StepProduct *product);
