// Binds modules to the images that were made at link time, which is the fast path, and finds out
// when those images do not fit the files that are loaded.
//
// A module that no file claims is bound to its own file's image. Otherwise it is bound to the image
// of the one claiming file whose link saw every other file that claims it. This file also points a
// static CUDA runtime at another file's, since files that share an image must call one runtime.
#include "private.h"

#include <stdlib.h>
#include <string.h>

static const char *name_of(const Process *process, const Unit *unit) {
  const LoadedUnit *loaded = cuweld_loaded(process, unit);
  return loaded ? loaded->file->name : "another file";
}

// Tells whether the claim of this index is a loose one that the unit has given up.
static bool is_dropped(const Unit *unit, uint32_t claim) {
  return drops_loose(unit) && is_loose_claim(unit, claim);
}

bool cuweld_has_claim(const Unit *unit, int64_t library, bool is_loose) {
  for (uint32_t i = 0; i < claim_count(unit); i++)
    if (is_loose_claim(unit, i) == is_loose && !is_dropped(unit, i) &&
        (library == ANY_LIBRARY || TABLE(RecordClaim, unit->record, claims)[i].library == library))
      return true;
  return false;
}

void cuweld_drop_loose(const LoadedUnit *loaded, ImageMisfit why) {
  if (!cuweld_has_claim(loaded->unit, ANY_LIBRARY, true)) return;
  loaded->unit->drops_loose = true;
  dprintf(STDERR_FILENO,
          "cuweld: warning: %s keeps its device code apart from its libraries', since %s %s %s\n"
          "  virtual calls, function pointers and inline functions' static variables do not "
          "cross between them\n",
          loaded->file->name, why.file, why.verb, why.other);
}

// Returns the unit's claim on a module of `library`, or NULL if it has none or has given it up. The
// search is binary, since claims are sorted by library and then by module.
static const RecordClaim *claim_on(const Unit *unit, const Unit *library, uint32_t module) {
  const RecordClaim *claims = TABLE(RecordClaim, unit->record, claims);
  uint64_t wanted = (uint64_t)cuweld_library_index(unit, library) << 32 | module;
  for (uint32_t low = 0, high = claim_count(unit); low < high;) {
    uint32_t middle = low + (high - low) / 2;
    uint64_t key = (uint64_t)claims[middle].library << 32 | claims[middle].module;
    if (key == wanted) return is_dropped(unit, middle) ? NULL : &claims[middle];
    if (key < wanted)
      low = middle + 1;
    else
      high = middle;
  }
  return NULL;
}

// Chooses the linked image for a module of `library`. If some file claims the module and the chosen
// image's link did not see that file, sets `other_claimer` to it: then no linked image will do.
static UnitBinding choose_image(const Process *process, Unit *library, uint32_t module,
                                const Unit **other_claimer) {
  if (library->started) return library->bindings[module];
  UnitBinding best = {library, TABLE(RecordModule, library->record, modules)[module].image};
  each_related(each, process) {
    const RecordClaim *claim = claim_on(each->unit, library, module);
    if (claim && !supersedes(best.owner, each->unit))
      best = (UnitBinding){each->unit, claim->image};
  }
  each_related(each, process) {
    if (claim_on(each->unit, library, module) && !supersedes(best.owner, each->unit))
      *other_claimer = each->unit;
  }
  return best;
}

// Returns the index of the first library that is no longer as the user's link saw it, or the count
// of its libraries if there is none. A user that has already started is not checked.
static uint32_t rebuilt_library(const Process *process, const LoadedUnit *user) {
  const Unit *unit = user->unit;
  const RecordLibrary *libraries = TABLE(RecordLibrary, unit->record, libraries);
  uint32_t count = library_count(unit);
  for (uint32_t i = 0; i < count && !unit->started; i++) {
    const LoadedUnit *library = user->libraries[i];
    if (drops_loose(unit) && is_loose_library(unit, i)) continue;
    if (library ? cuweld_library_index(unit, library->unit) == count
                : !cuweld_has_old_library(process, &libraries[i]))
      return i;
  }
  return count;
}

ImageMisfit cuweld_lateness(const LoadedUnit *loaded, bool only_loose) {
  const Unit *unit = loaded->unit;
  for (uint32_t i = 0; i < claim_count(unit); i++) {
    const RecordClaim *claim = &TABLE(RecordClaim, unit->record, claims)[i];
    const LoadedUnit *library = loaded->libraries[claim->library];
    if (!library || !library->unit->started || is_dropped(unit, i) ||
        (only_loose && !is_loose_claim(unit, i)))
      continue;
    if (!supersedes(unit, library->unit) ||
        !supersedes(library->unit->bindings[claim->module].owner, unit))
      return (ImageMisfit){loaded->file->name, "was loaded after", library->file->name};
  }
  return (ImageMisfit){0};
}

// Tells why the modules of a file that has not started cannot be bound to linked images, if so.
static ImageMisfit misfit_of(const Process *process, const LoadedUnit *loaded) {
  Unit *unit = loaded->unit;
  const Unit *other_claimer = NULL;
  const char *name = loaded->file->name;
  for (uint32_t i = 0; i < unit->record->modules.count; i++) {
    UnitBinding binding = choose_image(process, unit, i, &other_claimer);
    if (other_claimer)
      return (ImageMisfit){name_of(process, binding.owner), "was linked apart from",
                           name_of(process, other_claimer)};
    if (binding.image == RECORD_NO_IMAGE)
      return (ImageMisfit){name, "is incomplete, and needs",
                           AT(char, unit->record, unit->record->missing)};
  }
  return cuweld_lateness(loaded, false);
}

ImageMisfit cuweld_misfit(const Process *process) {
  each_related(each, process) {
    uint32_t index = rebuilt_library(process, each);
    if (index < library_count(each->unit))
      return (ImageMisfit){library_name(each->unit, index), "was rebuilt after the link of",
                           each->file->name};
  }
  each_related(each, process) {
    ImageMisfit misfit = each->unit->started ? (ImageMisfit){0} : misfit_of(process, each);
    if (misfit.file) return misfit;
  }
  return (ImageMisfit){0};
}

// Returns the function of this name in the CUDA runtime that `owner` calls, or NULL.
static void *exported(const Unit *owner, const char *name) {
  for (uint64_t i = 0; i < owner->export_count; i++)
    if (strcmp(owner->exports[i].name, name) == 0) return owner->exports[i].function;
  return NULL;
}

static const char *forward_name(const Unit *unit, uint32_t index) {
  return AT(char, unit->record, TABLE(uint32_t, unit->record, forwards)[index]);
}

// Returns the major version of CUDA that the unit's modules come from, or 0 if it is unknown.
static uint32_t major_of(const Unit *unit) {
  return unit->summary ? cuweld_summary_extension(unit).cuda_major : 0;
}

bool cuweld_differ_in_major(const Unit *one, const Unit *two) {
  return major_of(one) && major_of(two) && major_of(one) != major_of(two);
}

bool cuweld_can_follow(const Unit *unit, const Unit *exporter) {
  for (uint32_t i = 0; i < unit->record->forwards.count; i++)
    if (!exported(exporter, forward_name(unit, i))) return false;
  return unit->record->forwards.count && !cuweld_differ_in_major(unit, exporter);
}

// An image is loaded once for each copy of the runtime that it is registered with, so all the files
// that share it must call the same copy. A file calls its static runtime through its slots, so
// changing those leaves that runtime unused.
void cuweld_switch_runtime(Unit *unit, const Unit *exporter) {
  for (uint32_t i = 0; i < unit->record->forwards.count; i++)
    unit->slots[i] = exported(exporter, forward_name(unit, i));
  unit->runtime = exporter->runtime;
  unit->has_switched = true;
}

void cuweld_stop_for_runtimes(const char *one, const char *other) {
  STOP("%s and %s share device code, but each has its own copy of the CUDA runtime\n"
       "  fix: link both with -lcudart, from one toolkit\n",
       one, other);
}

// Returns the linked image for a module of `library`, which is process->self or a library that it
// claims from, and switches process->self to the runtime of that image's file. Stops the process if
// no linked image will do.
static UnitBinding bind_module(const Process *process, const LoadedUnit *library, uint32_t module) {
  Unit *self = process->self->unit;
  const Unit *other_claimer = NULL;
  const char *own = process->self->file->name;
  UnitBinding binding = choose_image(process, library->unit, module, &other_claimer);
  const char *owner = name_of(process, binding.owner);
  if (other_claimer)
    STOP("%s and %s each have their own copy of the device variables or function addresses of %s\n"
         "  no link saw both of them as they are now, so their state would split\n"
         "  fix: link the program, or one library that needs both, with cuweld\n",
         owner, name_of(process, other_claimer), library->file->name);
  if (binding.image == RECORD_NO_IMAGE)
    cuweld_stop_as_incomplete(library->unit, library->file->name);
  if (!supersedes(binding.owner, self))
    STOP("%s needs to share device variables or function addresses with %s\n"
         "  which is already running with the copy in %s, so their state would split\n"
         "  fix: load %s first, or link all their users into one program or library with cuweld\n",
         own, library->file->name, owner, own);
  if (self->runtime == binding.owner->runtime) return binding;
  if (self->has_switched || !cuweld_can_follow(self, binding.owner))
    cuweld_stop_for_runtimes(own, owner);
  cuweld_switch_runtime(self, binding.owner);
  return binding;
}

static _Noreturn void stop_for_library(const LoadedUnit *user, uint32_t index) {
  STOP("%s was rebuilt or replaced after %s was linked with its device code, by an older cuweld or "
       "without cuweld\n  fix: link both again with this cuweld\n",
       library_name(user->unit, index), user->file->name);
}

static UnitBinding bind_claim(const Process *process, uint32_t index) {
  const RecordClaim *claim = &TABLE(RecordClaim, process->self->unit->record, claims)[index];
  const LoadedUnit *library = process->self->libraries[claim->library];
  if (!library) stop_for_library(process->self, claim->library);
  return bind_module(process, library, claim->module);
}

void cuweld_bind_as_linked(const Process *process) {
  Unit *self = process->self->unit;
  const RecordHeader *record = self->record;
  each_related(each, process) {
    uint32_t index = rebuilt_library(process, each);
    if (index == library_count(each->unit)) continue;
    if (!each->libraries[index]) stop_for_library(each, index);
    STOP("%s was rebuilt or replaced after %s was linked with its device code\n"
         "  fix: link %s again\n",
         library_name(each->unit, index), each->file->name, each->file->name);
  }
  for (uint32_t i = 0; i < record->modules.count; i++)
    self->bindings[i] = bind_module(process, process->self, i);
  for (uint32_t i = 0; i < claim_count(self); i++)
    if (!is_dropped(self, i)) bind_claim(process, i);
  for (uint32_t i = 0; i < record->modules.count; i++)
    if (self->runtime != self->bindings[i].owner->runtime)
      cuweld_stop_for_runtimes(process->self->file->name,
                               name_of(process, self->bindings[i].owner));
  for (uint64_t i = 0; i < self->shadow_count; i++)
    self->shadow_bindings[i] = bind_claim(process, self->shadows[i].claim);
  self->started = true;
}
