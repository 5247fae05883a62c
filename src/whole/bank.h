// Where the __constant__ variables of a linked image lie in its constant bank. Sealed parts hold
// these offsets as plain numbers, so they are made for the offsets of one link, at first the plain
// one, and count only if their own link has the same.
#pragma once
#include "whole/summary.h"

typedef struct Bank {
  Map offsets; // By name: a pointer to the offset, or NULL if several variables have that name
} Bank;

// Of a linked image, or of one part's machine code. Empty if that cannot be read.
Bank bank_of(Context *ctx, Span cubin);
// NULL if the bank has no such variable.
const uint64_t *bank_offset(const Bank *bank, const char *name);
