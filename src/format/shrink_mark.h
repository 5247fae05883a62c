// The *mark* says what `cuweld shrink` took from a fatbin. It is a small fatbin of its own, which
// follows that one in its section and which no wrapper names. So the driver never sees it, and it
// survives strip, patchelf, ar and later links. docs/formats.md gives its format.
#pragma once
#include "format/cubin.h"
#include "format/fatbin.h"

enum { SHRINK_MARK_VERSION = 1 };

typedef struct RemovedSymbol {
  const char *name;
  DeviceKind kind;
} RemovedSymbol;

typedef VEC(RemovedSymbol) RemovedSymbols;

typedef struct ShrinkMark {
  FatbinEntries entries;  // With only `kind` and `arch`
  RemovedSymbols symbols; // The kernels and global symbols that no code is left for
} ShrinkMark;

// False if the fatbin has a mark of a later version.
bool shrink_mark_is_known(const Fatbin *fatbin);
// The mark is empty for a fatbin that has none.
bool shrink_mark_read(Context *ctx, const Fatbin *fatbin, ShrinkMark *mark);
// `label` is the architecture that NVIDIA's tools see in its header. They refuse an unknown one.
bool shrink_mark_write(Context *ctx, const ShrinkMark *mark, Arch label, Span *bytes);
