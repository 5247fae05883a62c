// A quick search of any file for signs of device code. It gives back the pages of a mapped file as
// it goes.
#pragma once
#include "base/context.h"

#define TILE_IR_MAGIC "\x7fTileIR"

bool has_fatbin_magic(Context *ctx, Span bytes);
bool has_fatbin_header(Context *ctx, Span bytes); // Too long to turn up in other data by chance
// True of a file that is device code, or has the start of a fatbin, a cubin or PTX anywhere, or is
// an object whose device code the host's -flto hides. PTX counts only in a host binary, since
// scripts and their caches quote it.
bool may_hold_device_code(Context *ctx, Span bytes);
