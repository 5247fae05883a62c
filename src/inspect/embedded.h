// Device code among a file's data, which the file's own code hands to the driver.
#pragma once
#include "format/fatbin.h"

// Adds the fatbins that lie anywhere in `bytes`, a part of the file that starts at `offset`, and
// one for each bare cubin and each PTX text with a kernel.
void embedded_find(Context *ctx, const char *name, Span bytes, uint64_t offset, Fatbins *fatbins);
// Makes the one entry of a fatbin that modules_of_device_file made stand for the file itself.
void embedded_unwrap(Fatbin *fatbin, Span file);
