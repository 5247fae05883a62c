// CUDA code from clang's new offload driver that cuweld cannot link. No symbol shows its loss: the
// host link succeeds without it.
#pragma once
#include "link/taken.h"

// Reports such code in the objects that the link takes. False if a kernel or a variable is in it.
bool check_offload(const Selection *selection);
// For a device link that lacks a symbol: names the archive members whose code could not be
// searched.
bool note_unsearched_members(const Selection *selection);
