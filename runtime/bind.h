// Choosing the image that each module registers with.
#pragma once
#include "process.h"

#pragma GCC visibility push(hidden)

// Why the linked images do not fit the files that are loaded: `file` `verb` `other`. All NULL if
// they do.
typedef struct Misfit {
  const char *file, *verb, *other;
} Misfit;

// A link that saw another one holds all that the other's image had to share.
static inline bool supersedes(const Unit *unit, const Unit *other) {
  return unit == other || cuweld_library_index(unit, other) < library_count(unit);
}

static inline void bind_to_own_images(Unit *unit) {
  for (uint32_t i = 0; i < unit->record->modules.count; i++)
    unit->bindings[i] = (UnitBinding){unit, TABLE(RecordModule, unit->record, modules)[i].image};
  unit->started = true;
}

Misfit cuweld_misfit(const Process *process);
// Names a library that was running before a file that claims its modules was loaded.
Misfit cuweld_lateness(const Loaded *loaded, bool only_loose);
// Binds this file's modules to linked images, and stops the process where they do not fit.
void cuweld_bind_as_linked(const Process *process);
bool cuweld_differ_in_major(const Unit *one, const Unit *two);
// Whether the unit's calls of its static runtime can be pointed at the exporter's, and doing so.
bool cuweld_can_follow(const Unit *unit, const Unit *exporter);
void cuweld_switch_runtime(Unit *unit, const Unit *exporter);
_Noreturn void cuweld_stop_for_runtimes(const char *one, const char *other);
_Noreturn void cuweld_stop_as_incomplete(const Unit *unit, const char *name);

// Whether the unit has a claim that is loose, or else one that is not, on this library or on any.
enum { ANY_LIBRARY = -1 };
bool cuweld_has_claim(const Unit *unit, int64_t library, bool is_loose);
// Has the unit give up its loose claims. It warns of that if `warns`.
void cuweld_drop_loose(const Loaded *loaded, Misfit why, bool warns);
bool cuweld_is_verbose(void);

void cuweld_start(void); // Chooses the bindings, once
// Chooses those of process->self, which may be a proxy.
void cuweld_begin(const Process *process);
const char *cuweld_own_name(void);
// Ends the image's list of modules with the fatbins that lie in its libraries.
void cuweld_list_library_modules(uint64_t image, const void **list);
// Registers a module of this file's, or of a proxy, with the image that it is bound to.
void cuweld_register_bound(const Unit *unit, uint64_t module);

// Binds every related unit, and has the driver link what no linked image fits. Files that cannot
// take part in that have no summary, and are linked without join.c. Where that cannot be done, or
// would change a file, a trial is false and does nothing. Anything else then stops the process.
bool cuweld_join(const Process *process, Misfit misfit, bool is_trial);

// Stops the process if a file cannot have what it needs of a foreign library.
void cuweld_check_foreign(const Process *process);

// Whether another file's device link covers the file's modules.
bool cuweld_is_covered(const Process *process, const Loaded *loaded);
// That link's entry point for one of them, or NULL.
EntryPoint cuweld_outer_entry(const Process *process, const Loaded *loaded, uint32_t module);
// Whether such a link is to register the modules of process->self.
bool cuweld_should_defer(const Process *process);
// The entry point that a call for this module belongs to, if it is not ours. Else NULL.
EntryPoint cuweld_rightful_entry(uint32_t module, ModuleCallback callback);

#pragma GCC visibility pop
