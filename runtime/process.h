// The files that the process has loaded, and the units in them. Every file is relocated before any
// constructor runs, so a unit can be read before its own file has started. No dynamic symbol is
// needed to find one, so version scripts, strip and RTLD_LOCAL make no difference.
#pragma once
#include "record.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

// Before glibc 2.34 these are in libdl, which any CUDA runtime has loaded.
#pragma weak dlopen
#pragma weak dlsym
#pragma GCC visibility push(hidden)

#define STOP(...) (dprintf(STDERR_FILENO, "cuweld: error: " __VA_ARGS__), _exit(127))
#define AT(Type, start, offset) ((const Type *)((const char *)(start) + (offset)))
#define TABLE(Type, start, field) AT(Type, start, (start)->field.offset)

typedef struct LoadedFile {
  const char *name;
  uintptr_t base;
  const ElfW(Phdr) * parts;
  size_t part_count;
} LoadedFile;

typedef struct Loaded {
  Unit *unit;
  const LoadedFile *file;
  bool is_related; // A chain of libraries leads between it and this file's unit
} Loaded;

typedef struct Process {
  LoadedFile *files;
  Loaded *units, *self;
  size_t file_count, count;
} Process;

// NOLINTNEXTLINE(bugprone-macro-parentheses): `each` is declared here
#define each_related(each, process)                                                                \
  for (Loaded *each = (process)->units; each < (process)->units + (process)->count; each++)        \
    if (each->is_related)

extern Unit cuweld_unit; // The link defines it

void *cuweld_allocate(size_t count, size_t size); // Zeroed. It stops the process if memory is short
Process cuweld_survey(void);
const Loaded *cuweld_loaded(const Process *process, const Unit *unit);
bool cuweld_holds(const LoadedFile *file, const void *address);
// The file's own definition of the dynamic symbol `prefix` and `id`, or NULL. dlsym could run the
// file's constructors out of turn.
void *cuweld_symbol(const LoadedFile *file, const char *prefix, const char *id);
// A unit's library as it was linked, or else as it has been rebuilt. NULL if neither is loaded.
Loaded *cuweld_library(const Process *process, const Unit *unit, uint32_t index);
// Whether the library is loaded unchanged, but with a record of version 1. It then has no unit
// here.
bool cuweld_has_old_library(const Process *process, const RecordLibrary *library);
// Where `library` stands among those that `unit` was linked against as they are now, or their
// count.
uint32_t cuweld_library_index(const Unit *unit, const Unit *library);
// A module's fatbin, though another file with a module of the same id may stand in for its wrapper.
const Wrapper *cuweld_own_wrapper(const Loaded *loaded, uint32_t module);
void cuweld_pin(const Loaded *loaded);

#pragma GCC visibility pop
