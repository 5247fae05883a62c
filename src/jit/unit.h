// A unit is a source or a module, in the form in which nvJitLink is given it.
#pragma once
#include "jit/link.h"
#include "toolkit/nvjitlink.h"

typedef struct Unit {
  Module *module;
  const Source *source; // Or NULL
  bool chosen;          // It is in the link
  unsigned needs;       // The version of nvJitLink that it needs, or 0 if that is not known
  Piece piece;          // Once it is prepared
  bool finished;        // The piece is a cubin that was linked already, or built without -dc
  bool examined;
} Unit;

typedef VEC(Unit) Units;

Unit unit_of_source(Arena *arena, const Source *source);
// Sets `piece` to the best of the module's code for the link: LTO-IR, else a cubin, else PTX.
bool unit_prepare(cuweld_link *link, Unit *unit);
bool unit_is_lto(const Unit *unit);
// Sets the module's `cubin`, compiling it if need be. That stays NULL for LTO-IR alone.
bool unit_read_symbols(cuweld_link *link, Unit *unit);
// Links one piece alone, under one more option. Empty on failure.
Span piece_link_alone(cuweld_link *link, Piece piece, const char *option);
// Sets the module's `cubin` from relocatable code, unless that is empty.
bool module_take_symbols(Context *ctx, Module *module, Span code);
