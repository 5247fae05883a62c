// Shares device code with a *foreign library*, which is one that cuweld did not link. Each of its
// modules calls an entry point through the dynamic linker, so a file that comes earlier in the
// search order can define that entry point and take the module into its own image. The library has
// no unit, so such a file carries a proxy for it.
//
// The library has no summary of its own either. If it has changed since that file's link, nothing
// could check a link at load, so the process stops instead.
#include "private.h"
#include "processor.h"

#include <string.h>

#pragma GCC visibility push(hidden)

// Tells whether the user's library of this index has lost or changed a module that the user's
// images hold and cannot do without.
static bool lacks_a_source(const LoadedUnit *user, uint32_t index) {
  const Unit *unit = user->unit;
  for (uint32_t i = 0, next = 0; i < cuweld_summary_extension(unit).source_count; i++) {
    const SummarySource *source = &TABLE(SummarySource, unit->summary, sources)[i];
    if (source->library == index && !(cuweld_source_flags(unit, i) & SOURCE_LOOSE) &&
        !cuweld_find_module(user->libraries[index], &source->digest, &next))
      return true;
  }
  return false;
}

// Tells whether `cuweld shrink --final` has marked any of the library's modules.
static bool has_final_module(const LoadedUnit *library) {
  for (uint32_t i = 0; i < library->unit->record->modules.count; i++) {
    const Wrapper *wrapper =
        cuweld_symbol(library->file, WRAPPER_PREFIX, module_id(library->unit, i));
    if (wrapper &&
        !memcmp((const void *)&wrapper->modules, WRAPPER_FINAL_MARK, sizeof WRAPPER_FINAL_MARK))
      return true;
  }
  return false;
}

// Deals with a foreign library that has changed, or whose modules are registered with a device link
// that cuweld did not make. Stops the process if the user needs what it can no longer have, and
// otherwise has the user give up its loose claims.
static void check_library(const LoadedUnit *user, uint32_t index) {
  const LoadedUnit *library = user->libraries[index];
  const char *name = library->file->name, *own = user->file->name;
  bool claims = cuweld_has_claim(user->unit, index, false);
  ImageMisfit why = {name, "was already running, or comes in the search order before", own};
  if (library->unit->has_changed) {
    bool is_final = has_final_module(library);
    why.verb =
        is_final ? "was shrunk with --final after the link of" : "was rebuilt after the link of";
    if (claims || lacks_a_source(user, index))
      STOP("%s %s %s, which holds its device code\n  fix: %s\n", name, why.verb, own,
           is_final ? "use a copy of it that was shrunk without --final"
                    : "link that file again, or link both with cuweld");
  } else if (claims) {
    STOP("%s needs to share device variables or function addresses with %s\n"
         "  but that library is already running in a device link that cuweld did not make\n"
         "  fix: load or name %s before it, or link it with cuweld too\n",
         own, name, own);
  }
  if (cuweld_has_claim(user->unit, index, true)) cuweld_drop_loose(user, why);
}

void cuweld_check_foreign(const Process *process) {
  each_related(user, process) {
    const Unit *unit = user->unit;
    for (uint32_t i = unit->record->libraries.count; !unit->has_run && i < library_count(unit);
         i++) {
      const LoadedUnit *library = user->libraries[i];
      if (library && library->home && (library->unit->has_changed || library->unit->defers) &&
          !cuweld_is_covered(process, user))
        check_library(user, i);
    }
  }
}

// Finds which of the proxy's modules has this id. Constructors mostly run in the order of the
// modules, so each search starts where the last one ended.
static bool find_by_id(const Unit *proxy, const char *id, uint32_t *module) {
  static uint32_t next;
  for (uint32_t tries = 0; tries < proxy->record->modules.count; tries++)
    if (!strcmp(module_id(proxy, *module = next++ % proxy->record->modules.count), id)) return true;
  return false;
}

// Handles the call of a module of the library `caller`. If a file has claimed the module, registers
// it with that file's image and returns NULL. Otherwise returns the entry point that the call must
// be passed on to: an outer link's, or the library's own.
static EntryPoint take_call(Process *process, const LoadedFile *caller, ModuleCallback callback,
                            const char *id) {
  LoadedUnit *proxy = NULL;
  uint32_t module = 0;
  for (uint32_t i = 0; !proxy && i < library_count(&cuweld_unit); i++) {
    LoadedUnit *library = process->self->libraries[i];
    if (library && library->home && library->file == caller &&
        find_by_id(library->unit, id, &module))
      proxy = process->self = library;
  }
  if (proxy && !proxy->unit->has_run) cuweld_begin(process);
  if (proxy && proxy->unit->bindings[module].owner != proxy->unit) {
    proxy->unit->callbacks[module] = callback;
    cuweld_register_bound(proxy->unit, module);
    cuweld_pin(cuweld_loaded(process, proxy->home));
    return NULL;
  }
  EntryPoint entry = proxy ? cuweld_outer_entry(process, proxy, module) : NULL;
  if (proxy) proxy->unit->defers = true;
  if (!entry) entry = (EntryPoint)cuweld_symbol(caller, ENTRY_PREFIX, id);
  if (!entry)
    STOP("%s has device code that no device link covers\n  fix: link the program with cuweld\n",
         caller->name);
  return entry;
}

// The link exports this as the entry point of each foreign module that it claims. Any other library
// that has a module of the same id calls it too, so the caller is found from the callback's
// address.
void cuweld_register_foreign(ModuleCallback callback, const Wrapper *wrapper, void *id,
                             void (*unused)(void *)) {
  FloatState state = hold_exceptions();
  Process process = cuweld_survey();
  const LoadedFile *caller = process.files;
  while (caller + 1 < process.files + process.file_count && !cuweld_holds(caller, (void *)callback))
    caller++;
  EntryPoint other = take_call(&process, caller, callback, id);
  cuweld_forget(&process);
  restore_exceptions(&state);
  if (other) other(callback, wrapper, id, unused);
}

#pragma GCC visibility pop
