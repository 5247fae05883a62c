// What the targets of tests/fuzz share. A target runs in an empty scratch folder, and can open no
// file outside it.
#pragma once
#include "base/base.h"

#define FUZZ_FILE "input"

// Tries one input. Each target defines this.
void fuzz_one(Context *ctx, Span input);

// Writes the input to FUZZ_FILE.
void fuzz_store(Context *ctx);
// These read all that `cuweld inspect`, and all that a link, would read from the input, whatever
// its kind.
void fuzz_inspect(Context *ctx);
void fuzz_catalog(Context *ctx);
// Shrinks the input as `cuweld shrink` does, with options that depend on the input's size.
void fuzz_shrink(Context *ctx);
// Reads each byte, so that the sanitizer notices a span or a string that strays out of bounds.
void fuzz_touch(Span bytes);
void fuzz_touch_text(const char *text); // Accepts NULL

// Aborts the run, because a property that must hold for every input does not.
_Noreturn void fuzz_broken(const char *property);
#define require(property) ((property) ? (void)0 : fuzz_broken(#property))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
