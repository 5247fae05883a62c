// A part is one run of the optimiser and one of ptxas: some of a module's kernels and functions,
// with all that they need from any module. Its result depends on nothing else, so it is cached by
// that.
#pragma once
#include "device/catalog.h"

typedef enum PartKind {
  PART_OPTIMIZED,
  PART_PLAIN, // Its code stays as the compiler wrote it
  PART_WHOLE, // Every module's code, as a whole program
  PART_OPEN,  // The same, for others to link with
} PartKind;

// A function or variable as a part has it.
typedef struct Excerpt {
  const Entity *entity;
  PtxLinkage linkage; // PTX_EXTERN for a bare declaration
  const char *name;
  bool is_borrowed;   // Its definition is there only to be inlined or folded
  bool is_mentioned;  // Code outside the part names it
  bool is_constant;   // A variable that was declared const
  bool is_dynamic;    // An extern __shared__ array
  unsigned registers; // The most that a kernel may use, or 0
} Excerpt;

typedef struct Gains {
  uint64_t inlined, promoted, unrolled, folded, narrowed;
} Gains;

typedef struct PartResult {
  Span text;
  Gains gains;
  bool needs_link; // It cannot be assembled as a whole program
  bool calls_indirectly;
  Strings needs; // The names that it leaves undefined
  Strings left_alone;
  const char *problem; // If there is no text
  size_t culprit;      // The module whose PTX has the problem, or SIZE_MAX
} PartResult;

typedef struct Part {
  const Target *target;
  PartKind kind;
  size_t module; // Whose options it has, and whose place in the link it takes
  Entities roots;
  VEC(Excerpt) excerpts; // In the order of the modules and their listings
  bool spares_recursion;
  PartResult result;
} Part;

typedef VEC(Part *) PartList;

// A part that defines `roots`, which are one module's.
Part *part_of_roots(Arena *arena, const PtxCatalog *catalog, PartKind kind, size_t module,
                    const Entities *roots);
Part *part_of_everything(Arena *arena, const PtxCatalog *catalog, PartKind kind);
bool part_gains(const Part *part);
const char *part_title(Arena *arena, const Part *part); // For messages
