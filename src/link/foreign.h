// A foreign library is a shared one with -dc modules that cuweld did not link. Either nvcc's device
// link is inside it, or it leaves that to another file. In both cases each module calls its entry
// point through the dynamic linker, and a file that defines those takes the modules into its own
// image: see runtime/foreign.c.
#pragma once
#include "link/taken.h"

bool is_foreign(const Dependency *library);
bool has_nvccs_link(Arena *arena, const Dependency *library);
// The ids of the modules whose entry points a library defines and yet calls through the dynamic
// linker.
Map open_entries(Context *ctx, const ElfFile *elf);
// The id of its first module but for the device runtime, or NULL.
const char *first_module_id(Arena *arena, const Dependency *library);
// Reading a library's modules takes time, so at first it has none.
Library *foreign_library(const Selection *selection, const Dependency *dependency);
// Gives a foreign library its modules and its record. If it has lost them, it gets only an
// obstacle.
void open_foreign(const Selection *selection, const Library *library, const Dependency *dependency);
// Whether its host code names one of these device variables.
bool foreign_registers_any(const Dependency *library, const Map *names);
// Warns of each foreign library that has its own copy of one of the plan's variables.
// plan/crossing.h tells of the weak ones of the build's own links.
void warn_of_foreign_copies(const Selection *selection, const Plan *plan);
