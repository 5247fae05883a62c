// Lets a library *defer*: hand its modules to an *outer link*, which is another file's device link
// that covers them.
//
// Under nvcc, a shared library may leave its device link to another file, which then defines its
// modules' entry points. A library that cuweld linked has entry points of its own, and exports them
// so that a linker exports the other file's too. Where such an outer link is loaded, the library
// passes each module's call on to it.
#include "private.h"

// Tells whether the module's fatbin lies in the unit's own file.
static bool owns(const LoadedUnit *loaded, uint32_t module) {
  const Wrapper *wrapper = cuweld_own_wrapper(loaded, module);
  return wrapper && cuweld_holds(loaded->file, wrapper->fatbin);
}

// Tells whether `entry` is the entry point that a file exports for the modules which it claims from
// a foreign library. That file is no outer link, though it defines their entry points.
static bool leads_to_proxy(const Process *process, EntryPoint entry) {
  for (const LoadedUnit *each = process->units; each < process->units + process->count; each++)
    if (is_extended(each->unit) && each->unit->proxy_entry == entry) return true;
  return false;
}

// A file that has its own copy of the module has linked that copy and not ours, so it is passed
// over. A library that keeps the build's own device link yields only to a file ahead of it in the
// search order, as it would without cuweld.
EntryPoint cuweld_outer_entry(const Process *process, const LoadedUnit *loaded, uint32_t module) {
  const char *id = module_id(loaded->unit, module);
  if (!loaded->home && (!(loaded->unit->flags & UNIT_EXPORTS) || !owns(loaded, module) ||
                        !cuweld_holds(loaded->file, loaded->unit->wrappers[module]->fatbin)))
    return NULL;
  for (const LoadedFile *file = process->files; file < process->files + process->file_count;
       file++) {
    if (file == loaded->file && loaded->unit->flags & UNIT_KEEPS_IMAGES) break;
    EntryPoint entry =
        file == loaded->file ? NULL : (EntryPoint)cuweld_symbol(file, ENTRY_PREFIX, id);
    const Wrapper *wrapper = entry ? cuweld_symbol(file, WRAPPER_PREFIX, id) : NULL;
    if (entry && (!wrapper || cuweld_holds(loaded->file, wrapper->fatbin)) &&
        !leads_to_proxy(process, entry))
      return entry;
  }
  return NULL;
}

bool cuweld_is_covered(const Process *process, const LoadedUnit *loaded) {
  for (uint32_t i = 0; i < loaded->unit->record->modules.count; i++)
    if (cuweld_outer_entry(process, loaded, i)) return true;
  return false;
}

// The unit does not defer if a related file claims modules and no outer link covers that file,
// since it needs them in its own image. An outer link that covers only some of the modules that
// share state stops the process.
bool cuweld_should_defer(const Process *process) {
  if (!cuweld_is_covered(process, process->self)) return false;
  each_related(each, process) {
    if (each != process->self && claim_count(each->unit) && !cuweld_is_covered(process, each))
      return false;
  }
  const Summary *summary = process->self->home ? NULL : process->self->unit->summary;
  for (uint32_t i = 0; summary && i < summary->modules.count; i++) {
    const SummaryModule *modules = TABLE(SummaryModule, summary, modules),
                        *first = &modules[modules[i].group];
    if (!((modules[i].flags | first->flags) & MODULE_DEVICE_RUNTIME) &&
        !cuweld_outer_entry(process, process->self, i) !=
            !cuweld_outer_entry(process, process->self, modules[i].group))
      STOP("another file's device link covers only one of %s and %s in %s, so their state would "
           "split\n"
           "  fix: run that device link again, over all the library's objects\n",
           AT(char, summary, first->source), AT(char, summary, modules[i].source),
           process->self->file->name);
  }
  return true;
}

// A call belongs elsewhere in two cases. This file may defer. Or the caller is another file with
// its own copy of the module, whose call the dynamic linker has bound to our exported entry point.
EntryPoint cuweld_rightful_entry(uint32_t module, ModuleCallback callback) {
  static LoadedFile own;
  if (!(cuweld_unit.flags & UNIT_EXPORTS) ||
      (!cuweld_unit.defers && cuweld_holds(&own, (void *)callback)))
    return NULL;
  Process process = cuweld_survey();
  own = *process.self->file;
  EntryPoint entry = NULL;
  for (const LoadedFile *file = process.files; file < process.files + process.file_count; file++) {
    if (!cuweld_holds(file, (void *)callback)) continue;
    if (file != process.self->file && owns(process.self, module))
      entry = (EntryPoint)cuweld_symbol(file, ENTRY_PREFIX, module_id(&cuweld_unit, module));
    else if (cuweld_unit.defers)
      entry = cuweld_outer_entry(&process, process.self, module);
  }
  cuweld_forget(&process);
  return entry;
}
