// The files that the process has loaded, and the units in them. Every file is relocated before any
// constructor runs, so a unit can be read before its own file has started. No dynamic symbol is
// needed to find one, so version scripts, strip and RTLD_LOCAL make no difference.
#pragma once
#include "runtime.h"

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
#define ENTRY_PREFIX "__cudaRegisterLinkedBinary"
#define WRAPPER_PREFIX "__fatbinwrap"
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
  const LoadedFile *file; // For a proxy, its foreign library
  Unit *home;             // For a proxy, the unit of the file that holds it
  // For each library of its record: that one as it was linked, or else as it has been rebuilt. NULL
  // if neither is loaded.
  struct Loaded **libraries;
  bool is_related; // A chain of libraries leads between it and this file's unit

  // For a link at load.
  struct LoadedPart *parts;
  void *runtime;  // The one that it is to call
  Unit *exporter; // If that is another than now, whose functions it gets
} Loaded;

typedef struct Process {
  LoadedFile *files;
  Loaded *units, *self;
  Loaded **libraries; // The units' lists, one after another
  size_t file_count, count;
} Process;

// NOLINTNEXTLINE(bugprone-macro-parentheses): `each` is declared here
#define each_related(each, process)                                                                \
  for (Loaded *each = (process)->units; each < (process)->units + (process)->count; each++)        \
    if (each->is_related)

extern Unit cuweld_unit; // The link defines it

static inline bool is_extended(const Unit *unit) { return unit->record->flags & RECORD_EXTENDED; }

static inline const RecordExtension *extension_of(const Unit *unit) {
  return (const RecordExtension *)(unit->record + 1);
}

static inline uint32_t library_count(const Unit *unit) {
  return is_extended(unit) ? extension_of(unit)->library_count : unit->record->libraries.count;
}

static inline uint32_t claim_count(const Unit *unit) {
  return is_extended(unit) ? extension_of(unit)->claim_count : unit->record->claims.count;
}

static inline bool is_loose_library(const Unit *unit, uint32_t index) {
  return is_extended(unit) && AT(uint8_t, unit->record, extension_of(unit)->loose)[index];
}

static inline bool is_loose_claim(const Unit *unit, uint32_t index) {
  return is_loose_library(unit, library_count(unit) + index);
}

static inline bool drops_loose(const Unit *unit) { return is_extended(unit) && unit->drops_loose; }

static inline const char *module_id(const Unit *unit, uint32_t module) {
  uint32_t id = TABLE(RecordModule, unit->record, modules)[module].id;
  return id ? AT(char, unit->record, id) : "";
}

static inline const char *library_name(const Unit *unit, uint32_t index) {
  return AT(char, unit->record, TABLE(RecordLibrary, unit->record, libraries)[index].name);
}

// For a unit that has a summary. One with no extension gets an empty one.
SummaryExtension cuweld_summary_extension(const Unit *unit);
// The flags of one of its sources. It has none to give up if they are all 0.
uint8_t cuweld_source_flags(const Unit *unit, uint32_t index);

void *cuweld_allocate(size_t count, size_t size); // Zeroed. It stops the process if memory is short
Process cuweld_survey(void);
void cuweld_forget(Process *process);
Loaded *cuweld_loaded(const Process *process, const Unit *unit);
bool cuweld_holds(const LoadedFile *file, const void *address);
// The file's own definition of the dynamic symbol `prefix` and `id`, or NULL. dlsym could run the
// file's constructors out of turn.
void *cuweld_symbol(const LoadedFile *file, const char *prefix, const char *id);
// Whether the library is loaded unchanged, but with a record of version 1. It then has no unit
// here.
bool cuweld_has_old_library(const Process *process, const RecordLibrary *library);
// Where `library` stands among those that `unit` was linked against as they are now, or their
// count.
uint32_t cuweld_library_index(const Unit *unit, const Unit *library);
// A module's fatbin, though another file with a module of the same id may stand in for its wrapper.
const Wrapper *cuweld_own_wrapper(const Loaded *loaded, uint32_t module);
// The module of `library` that has this digest, looking from `*next` on and then from the start.
// NULL if it has none, as it is now.
const Wrapper *cuweld_find_module(const Loaded *library, const RecordDigest *digest,
                                  uint32_t *next);
// Keeps the file loaded for good, from when it has started.
void cuweld_pin(const Loaded *loaded);
// Keeps the other file loaded for as long as this one is.
void cuweld_depend_on(const Loaded *other);

#pragma GCC visibility pop
