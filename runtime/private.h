// What the files of the registration code share. runtime.h introduces that code and defines its
// terms, and register.c is where it is entered.
//
// Every file that cuweld links has its own hidden copy of these functions. In their comments, "this
// file" is the program or library that the copy is in, whose unit is cuweld_unit.
#pragma once
#include "runtime.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

// Before glibc 2.34 these are in libdl, which the user's link may not name. They are weak so that
// it need not, and any CUDA runtime has loaded libdl by the time that they are called.
#pragma weak dlopen
#pragma weak dlsym
#pragma GCC visibility push(hidden)

// Prints an error and ends the process, with the status that the dynamic linker uses.
#define STOP(...) (dprintf(STDERR_FILENO, "cuweld: error: " __VA_ARGS__), _exit(127))
// With a module's id after them, these name its entry point and its wrapper.
#define ENTRY_PREFIX "__cudaRegisterLinkedBinary"
#define WRAPPER_PREFIX "__fatbinwrap"

// ---- Reading a unit's record ----

// What lies at an offset from the start of a record or summary, and the rows of one of its tables.
#define AT(Type, start, offset) ((const Type *)((const char *)(start) + (offset)))
#define TABLE(Type, start, field) AT(Type, start, (start)->field.offset)

extern Unit cuweld_unit; // This file's own unit, which the link defines

static inline bool is_extended(const Unit *unit) { return unit->record->flags & RECORD_EXTENDED; }

static inline const RecordExtension *extension_of(const Unit *unit) {
  return (const RecordExtension *)(unit->record + 1);
}

// This count and the next include the rows for foreign libraries.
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

// Tells whether the unit has given up its loose claims.
static inline bool drops_loose(const Unit *unit) { return is_extended(unit) && unit->drops_loose; }

static inline const char *module_id(const Unit *unit, uint32_t module) {
  uint32_t id = TABLE(RecordModule, unit->record, modules)[module].id;
  return id ? AT(char, unit->record, id) : "";
}

static inline const char *library_name(const Unit *unit, uint32_t index) {
  return AT(char, unit->record, TABLE(RecordLibrary, unit->record, libraries)[index].name);
}

// ---- Surveying the process (process.c) ----
// Every file is relocated before any constructor runs, so a unit can be read before its own file
// has started. No dynamic symbol is needed to find one, so version scripts, strip and RTLD_LOCAL
// make no difference.

// The program, or a shared library, as the dynamic linker has mapped it.
typedef struct LoadedFile {
  const char *name;
  uintptr_t base;
  const ElfW(Phdr) * segments;
  size_t segment_count;
} LoadedFile;

// A unit or a proxy that a survey has found.
typedef struct LoadedUnit {
  Unit *unit;
  const LoadedFile *file; // The file that it describes: for a proxy, the foreign library
  Unit *home;             // For a proxy, the unit of the file that holds it. Otherwise NULL
  // For each library in its record, the loaded unit of that library: the one that it was linked
  // against, or else a rebuilt one. An entry is NULL if neither is loaded.
  struct LoadedUnit **libraries;
  // A chain of libraries and their users leads between it and this file's unit. Only such units can
  // share device code with this file.
  bool is_related;

  // The rest is set by a link at load.
  struct LoadedModule *modules;
  void *runtime;  // The CUDA runtime that it is to call
  Unit *exporter; // If that is not its present one, the unit that supplies the new functions
} LoadedUnit;

// What the process had loaded at the time of one survey.
typedef struct Process {
  LoadedFile *files;
  LoadedUnit *units, *self; // `self` is this file's unit, or the proxy that is being started
  LoadedUnit **libraries;   // The memory of all the units' lists of libraries
  size_t file_count, count; // The numbers of files and of units
} Process;

// NOLINTNEXTLINE(bugprone-macro-parentheses): `each` is declared here
#define each_related(each, process)                                                                \
  for (LoadedUnit *each = (process)->units; each < (process)->units + (process)->count; each++)    \
    if (each->is_related)

// Returns the extension of a unit's summary, which it must have. If the summary is not extended,
// the result has only its count of sources.
SummaryExtension cuweld_summary_extension(const Unit *unit);
// Returns the SOURCE_ flags of the unit's SummarySource of this index, or 0 if none are stored.
uint8_t cuweld_source_flags(const Unit *unit, uint32_t index);

// Returns zeroed memory for `count` items and one more. Stops the process if memory is short.
void *cuweld_allocate(size_t count, size_t size);
// Lists the files and units that are loaded now. cuweld_forget frees the result.
Process cuweld_survey(void);
void cuweld_forget(Process *process);
// Returns the survey's entry for a unit, or NULL.
LoadedUnit *cuweld_loaded(const Process *process, const Unit *unit);
// Tells whether an address lies in one of the file's loaded segments.
bool cuweld_holds(const LoadedFile *file, const void *address);
// Returns the file's own definition of the dynamic symbol whose name is `prefix` followed by `id`,
// or NULL. Unlike dlsym, this cannot run the file's constructors out of turn.
void *cuweld_symbol(const LoadedFile *file, const char *prefix, const char *id);
// Tells whether the library is loaded unchanged, but has a record of version 1, in which case the
// survey has no unit for it.
bool cuweld_has_old_library(const Process *process, const RecordLibrary *library);
// Returns the index of `library` among those that `unit` was linked against. Returns their count if
// it is none of them, or has been rebuilt since.
uint32_t cuweld_library_index(const Unit *unit, const Unit *library);
// Returns the wrapper that a module has in its own file. Unit.wrappers may instead hold that of
// another file which exports a module of the same id.
const Wrapper *cuweld_own_wrapper(const LoadedUnit *loaded, uint32_t module);
// Returns the wrapper of the library's module that has this digest, or NULL if it no longer has
// one. The search starts at `*next`, wraps around, and leaves `*next` ready for the next search.
const Wrapper *cuweld_find_module(const LoadedUnit *library, const RecordDigest *digest,
                                  uint32_t *next);
// Keeps a file loaded for good, from the time that it has started.
void cuweld_pin(const LoadedUnit *loaded);
// Keeps another file loaded for as long as this file is.
void cuweld_depend_on(const LoadedUnit *other);

// ---- Starting and registering (start.c or alone.c, and register.c) ----

// Chooses the bindings of this file's modules. Only the first call does anything.
void cuweld_start(void);
// Chooses the bindings of process->self, which may be a proxy, and marks it as having run.
void cuweld_begin(const Process *process);
// Returns this file's name, for messages.
const char *cuweld_own_name(void);
// Writes to `list` the fatbins of the libraries' modules that one of this file's images holds. They
// end that image's list of modules.
void cuweld_list_library_modules(uint64_t image, const void **list);
// Registers a module of this file's, or of a proxy's, with the image that it is bound to.
void cuweld_register_bound(const Unit *unit, uint64_t module);
// Stops the process because the file `name` needs device symbols that no link has supplied.
_Noreturn void cuweld_stop_as_incomplete(const Unit *unit, const char *name);

// ---- Binding to linked images (bind.c) ----

// Why the linked images do not fit the files that are loaded, as a sentence in three pieces, such
// as "libb.so" "was loaded after" "liba.so". All three are NULL if the images do fit.
typedef struct ImageMisfit {
  const char *file, *verb, *other;
} ImageMisfit;

// Tells whether `unit` is `other`, or was linked against `other` as it is now. The images of such a
// link hold all that the other's images had to share.
static inline bool supersedes(const Unit *unit, const Unit *other) {
  return unit == other || cuweld_library_index(unit, other) < library_count(unit);
}

static inline void bind_to_own_images(Unit *unit) {
  for (uint32_t i = 0; i < unit->record->modules.count; i++)
    unit->bindings[i] = (UnitBinding){unit, TABLE(RecordModule, unit->record, modules)[i].image};
  unit->started = true;
}

// Finds the first reason why the linked images do not fit the related units.
ImageMisfit cuweld_misfit(const Process *process);
// Finds a library that was already running, in another image, when this unit that claims its
// modules was loaded. With `only_loose`, only the unit's loose claims are considered.
ImageMisfit cuweld_lateness(const LoadedUnit *loaded, bool only_loose);
// Binds the modules and shadows of process->self to linked images. Stops the process if those do
// not fit.
void cuweld_bind_as_linked(const Process *process);

// Tells whether two units are known to come from different major versions of CUDA.
bool cuweld_differ_in_major(const Unit *one, const Unit *two);
// Tells whether the unit's calls of its static CUDA runtime can be pointed at the exporter's.
bool cuweld_can_follow(const Unit *unit, const Unit *exporter);
// Points those calls at the exporter's runtime.
void cuweld_switch_runtime(Unit *unit, const Unit *exporter);
// Stops the process because two files share device code and cannot be given one CUDA runtime.
_Noreturn void cuweld_stop_for_runtimes(const char *one, const char *other);

enum { ANY_LIBRARY = -1 };
// Tells whether the unit has a claim on its library of this index, or on ANY_LIBRARY. Only loose
// claims count if `is_loose`, and otherwise only the others. One that was given up never counts.
bool cuweld_has_claim(const Unit *unit, int64_t library, bool is_loose);
// Has the unit give up its loose claims, if it has any, and prints a warning that gives `why`.
void cuweld_drop_loose(const LoadedUnit *loaded, ImageMisfit why);

// ---- Device links that cuweld did not make (defer.c, foreign.c) ----
// An *outer link* is another file's device link that covers a library's modules. A library that
// leaves its modules to one *defers*.

// Tells whether an outer link covers any of the unit's modules.
bool cuweld_is_covered(const Process *process, const LoadedUnit *loaded);
// Returns an outer link's entry point for one of the unit's modules, or NULL.
EntryPoint cuweld_outer_entry(const Process *process, const LoadedUnit *loaded, uint32_t module);
// Tells whether process->self is to leave its modules to an outer link.
bool cuweld_should_defer(const Process *process);
// Returns the entry point that a call for this module must be passed on to, or NULL if the call is
// this file's to handle.
EntryPoint cuweld_rightful_entry(uint32_t module, ModuleCallback callback);
// Stops the process if a file that has not yet run cannot have what it needs of a foreign library.
void cuweld_check_foreign(const Process *process);

// ---- The link at load (join.c, refuse.c) ----

// A module of a related unit. Its *group* is all the modules that must share an image with it.
typedef struct LoadedModule {
  LoadedUnit *loaded;
  uint32_t index; // Its place among its unit's modules
  const SummaryModule *summary;
  struct LoadedModule *parent; // Leads towards the first module of its group
  struct LoadedModule *next;   // The next module of its group, once the groups are known
  UnitBinding binding;         // The image that it is to be bound to
  bool is_listed;              // It is in LinkAtLoad.list. See carry_out for a later use
  bool is_due;                 // On a group's first module: the group must be given an image
  bool has_new_shadow;         // A file that is starting has a shadow for one of its variables
} LoadedModule;

typedef struct HashEntry {
  uint64_t key;
  LoadedModule *module;
  const SummarySymbol *symbol;
  struct HashEntry *next; // The entry that was added to the same bucket before it
} HashEntry;

// A hash table of fixed capacity, which may hold a key several times.
typedef struct HashIndex {
  HashEntry **buckets, *entries;
  size_t size, count; // The numbers of buckets and of entries
} HashIndex;

// The state of one call of cuweld_join.
typedef struct LinkAtLoad {
  const Process *process;
  ImageMisfit misfit; // Why the link is needed, for messages
  bool is_trial, is_refused;
  LoadedModule *modules; // Those of all the related units
  LoadedModule **list;   // The modules of the image for the driver that is being made
  size_t count, list_count;
  HashIndex definitions; // The modules' definitions, by the hash of the name
  HashIndex digests;     // The modules, by their digests
  HashIndex closing;     // The images that must be unregistered, by their addresses
} LinkAtLoad;

// NOLINTBEGIN(bugprone-macro-parentheses): these declare their first argument
#define SUMMARY(Type, module, offset) AT(Type, (module)->loaded->unit->summary, offset)
#define each_module(module, join)                                                                  \
  for (LoadedModule *module = (join)->modules; module < (join)->modules + (join)->count; module++)
#define each_symbol(symbol, module)                                                                \
  for (const SummarySymbol *                                                                       \
           symbol = SUMMARY(SummarySymbol, module, (module)->summary->symbols.offset),             \
          *symbol##_end = symbol + (module)->summary->symbols.count;                               \
       symbol < symbol##_end; symbol++)
#define each_entry(each, index, wanted)                                                            \
  for (HashEntry *each = (index)->buckets[(wanted) % (index)->size]; each; each = each->next)      \
    if (each->key == (wanted))
#define each_member(module, first)                                                                 \
  for (LoadedModule *module = (first); module; module = module->next)
// NOLINTEND(bugprone-macro-parentheses)

// Returns the module's row in its unit's record.
static inline const RecordModule *recorded(const LoadedModule *module) {
  return &TABLE(RecordModule, module->loaded->unit->record, modules)[module->index];
}

// Makes a key of a name's hash, or of the first half of a digest.
static inline uint64_t key_of(const uint32_t *words) { return (uint64_t)words[1] << 32 | words[0]; }

// Makes an index with room for this many entries. Freeing its `buckets` frees it all.
HashIndex cuweld_index(size_t room);
void cuweld_index_add(HashIndex *index, uint64_t key, LoadedModule *module,
                      const SummarySymbol *symbol);
// Finds the definition that a link would give `user` for the name with this hash, or returns NULL.
// The user's own comes first, then its libraries', then any; within each, a strong one comes first.
const HashEntry *cuweld_resolve(const LinkAtLoad *join, const LoadedUnit *user, uint64_t name);

// Binds the modules of every related unit, and has the driver link those that no linked image fits.
// Where that cannot be done it stops the process, unless `is_trial`. A trial returns false instead
// and leaves the bindings as they were, and does so too if the link would change a file's kernels.
bool cuweld_join(const Process *process, ImageMisfit misfit, bool is_trial);

// Each of the next three *refuses* what it finds wrong: it stops the process with the cause and a
// fix, or in a trial sets `is_refused`. This one checks that join->list can be linked as one image.
void cuweld_check_list(LinkAtLoad *join);
// Refuses the link because `user` needs the symbol `title`, which nothing defines.
void cuweld_refuse_missing(LinkAtLoad *join, const LoadedModule *user, const char *title);
// Checks that the image which `held` is registered with can be replaced. Only the call with
// `is_first` asks whether CUDA has started.
void cuweld_check_replacing(LinkAtLoad *join, const LoadedModule *held, bool is_first);

#pragma GCC visibility pop
