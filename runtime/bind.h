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
  return unit == other || cuweld_library_index(unit, other) < unit->record->libraries.count;
}

static inline void bind_to_own_images(Unit *unit) {
  for (uint32_t i = 0; i < unit->record->modules.count; i++)
    unit->bindings[i] = (UnitBinding){unit, TABLE(RecordModule, unit->record, modules)[i].image};
  unit->started = true;
}

Misfit cuweld_misfit(const Process *process);
// Binds this file's modules to linked images, and stops the process where they do not fit.
void cuweld_bind_as_linked(const Process *process);
// Points the unit's calls of its static runtime at the exporter's. False if it cannot.
bool cuweld_switch_runtime(Unit *unit, const Unit *exporter);
_Noreturn void cuweld_stop_for_runtimes(const char *one, const char *other);
_Noreturn void cuweld_stop_as_incomplete(const Unit *unit, const char *name);

void cuweld_start(void); // Chooses the bindings, once
const char *cuweld_own_name(void);

// Binds every related unit, and has the driver link what no linked image fits. Files that cannot
// take part in that have no summary, and are linked without join.c.
void cuweld_join(const Process *process, Misfit misfit);

typedef void (*EntryPoint)(ModuleCallback callback, const Wrapper *wrapper, void *id,
                           void (*unused)(void *));
// Whether another file's device link covers this file's modules, and is to register them.
bool cuweld_should_defer(const Process *process);
// The entry point that a call for this module belongs to, if it is not ours. Else NULL.
EntryPoint cuweld_rightful_entry(uint32_t module, ModuleCallback callback);

#pragma GCC visibility pop
