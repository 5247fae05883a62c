// The functions of a PTX file as stretches of its text, and the edits that variants make there.
#pragma once
#include "base/digest.h"
#include "base/map.h"
#include "tune/variant.h"

typedef struct TextFunction {
  const char *name;
  bool is_kernel;
  Span body;
  Span register_limit; // Its .maxnreg directive. If it has none, this is empty and ends the header

  // What its directives promise. 0 where they say nothing.
  unsigned most_registers;
  uint64_t block_threads, resident_blocks;
} TextFunction;

typedef struct PtxText {
  Span text;
  VEC(TextFunction *) functions; // Those with a body, in order
  Map names;
} PtxText;

typedef VEC(const PtxText *) PtxTexts;

bool ptx_text_read(Arena *arena, Span text, PtxText *ptx);
// The text with each kernel's register limit, loops, vectors and cache hints. `variants` goes by a
// kernel's name.
Span ptx_text_vary(Arena *arena, const PtxText *ptx, const Map *variants);
// The first definition of a function, or NULL.
const TextFunction *ptx_texts_find(const PtxTexts *texts, const char *name);

// What holds for a kernel together with all the functions that it names.
typedef struct KernelSource {
  Digest digest;       // Of their instructions, without names, labels or line numbers
  bool has_any_depth;  // They recurse, or call through a pointer
  bool sets_registers; // They use setmaxnreg, which relies on the kernel's exact number
} KernelSource;

KernelSource ptx_texts_kernel(Arena *arena, const PtxTexts *texts, const char *kernel);
