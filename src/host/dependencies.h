// The shared libraries that a link's output will load, found as the dynamic linker finds them.
#pragma once
#include "elf/host_symbols.h"
#include "host/inputs.h"

typedef struct Dependency Dependency;

struct Dependency {
  InputFile *file;
  ElfFile elf;
  DynamicInfo dynamic;
  const char *name;         // As DT_NEEDED would name it
  const Dependency *parent; // NULL for one on the line
  const Input *input;       // The library on the line that leads to it
};

typedef VEC(Dependency *) Dependencies;

// Breadth first, each once. What the system's own libraries need is not followed, unless cuweld
// linked them, and neither is a library that cannot be read: the linker reports that.
Dependencies dependencies_find(const Inputs *inputs);
