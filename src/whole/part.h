// A part is one run of the optimiser and one of ptxas: some of a module's kernels and functions,
// with all that they need from any module. Its excerpts carry each fact that it takes from the
// summary. Its result depends on nothing else, so it is cached by them.
#pragma once
#include "whole/bank.h"

typedef enum PartKind {
  PART_WHOLE,  // Kernels with a copy of every function that they run
  PART_LINKED, // Code that may call other parts' functions
  PART_PLAIN,  // The same, but it stays as the compiler wrote it
  PART_OPEN,   // Every module's code, as PTX for others to link with
} PartKind;

// A function or variable as a part has it.
typedef struct Excerpt {
  const Entity *entity;
  PtxLinkage linkage; // PTX_EXTERN for a bare declaration
  const char *name;
  bool is_borrowed;   // Its definition is there only to be inlined or folded
  bool is_mentioned;  // Code outside the part names it
  bool is_constant;   // A variable that keeps its initial value
  unsigned registers; // The most that a kernel may use, or 0
  uint64_t offset;    // Of a __constant__ variable in its bank, if the part may be sealed
} Excerpt;

typedef struct Gains {
  uint64_t inlined, promoted, unrolled, folded, narrowed;
  uint64_t recursions; // 1 if it has one. The optimiser has then let its threads rejoin
} Gains;

typedef struct PartResult {
  Span text;
  Gains gains;
  bool is_whole; // The text is sealed, and becomes whole-program code: see seal.h
  Strings needs; // The names that it leaves to other parts and modules
  Strings left_alone;
  const char *problem; // If there is no text
  size_t culprit;      // The module whose PTX has the problem, or SIZE_MAX
} PartResult;

typedef struct Part {
  PartKind kind;
  bool may_be_whole;  // It is sealed if the optimiser's result allows that
  bool sees_pointers; // It borrows tables of functions, which may show an indirect call's target
  bool keeps_convention, spares_recursion; // See Surroundings
  size_t module;  // Whose options it has, and whose place in the link it takes
  Entities roots; // What it defines

  const Target *target;
  VEC(Excerpt) excerpts; // In the order of the modules and their listings
  PartResult result;
} Part;

typedef VEC(Part *) PartList;

// Completes a part of which the first group of fields is set.
Part *part_of_roots(Arena *arena, const ProgramSummary *summary, const Bank *bank, Part outline);
Part *part_of_everything(Arena *arena, const ProgramSummary *summary);
// Whether a part defines a private function by a copy of its own, so that none need export it.
bool is_always_copied(const ProgramSummary *summary, const Entity *entity);
bool part_gains(const Part *part);
const char *part_title(Arena *arena, const Part *part); // For messages
