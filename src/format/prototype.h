// The prototypes that a cubin records for the functions that it defines, calls or points to.
#pragma once
#include "format/cubin.h"

// The size in bytes of a function's result, 0 if it has none, and then of each parameter.
typedef struct PrototypeItem {
  bool is_array; // A struct or a wide number, and not a register's worth
  unsigned size;
} PrototypeItem;

typedef VEC(PrototypeItem) Prototype;

// Empty if the cubin does not record it, or in a form that is not known.
Prototype cubin_prototype(Arena *arena, const Cubin *cubin, const DeviceSymbol *function);
