// A launch that works with a kernel's original code must work with its variant.
#pragma once
#include "format/resources.h"
#include "tune/ptx_text.h"
#include "whole/stack.h"

// A cubin that is ready to run, as far as launches depend on it.
typedef struct RunnableCode {
  Cubin cubin;
  Kernels kernels;
  CallTree tree;
  Cycles cycles;
  Map symbols, kernel_names, nodes; // By name: defined symbols, `kernels`, and the tree's kernels
} RunnableCode;

// NULL after reporting damage.
const RunnableCode *runnable_read(Context *ctx, const char *name, Span bytes);
// The bytes of a function or a variable. Empty if it has none.
Span runnable_bytes(const RunnableCode *code, const char *name);

// What the program's author has said of a kernel's registers and launches.
typedef struct Promises {
  const TextFunction *directives; // Or NULL
  unsigned file_limit;            // From -maxrregcount, or 0
  bool is_cooperative;
} Promises;

unsigned most_registers(const Kernel *original, Arch arch, Promises promises);
// Whether the kernel needs no more shared memory, and no stack that the driver would not give it.
bool memory_still_fits(Arena *arena, const RunnableCode *original, const RunnableCode *varied,
                       const char *kernel);
// The first kernel or variable of `original` that `varied` lacks or has in another size, or NULL.
const char *lost_symbol(const RunnableCode *original, const RunnableCode *varied);
bool have_same_kernels(const RunnableCode *original, const RunnableCode *other);
