// How a file that may share device code starts: it looks at what else is loaded, and binds its
// modules.
#include "bind.h"
#include "processor.h"

#pragma GCC visibility push(hidden)

// Each image lists its own file's fatbins, whichever file the dynamic linker took a wrapper from.
static void mend_sources(const Loaded *loaded) {
  const Unit *unit = loaded->unit;
  for (uint32_t module = 0; module < unit->record->modules.count; module++) {
    const Wrapper *own = cuweld_own_wrapper(loaded, module);
    for (uint64_t i = 0; own != unit->wrappers[module] && i < unit->image_count; i++)
      for (uint64_t at = 0; at < unit->images[i].source_count; at++)
        if (unit->images[i].sources[at] == unit->wrappers[module])
          ((const Wrapper **)unit->images[i].sources)[at] = own;
  }
}

// The libraries' modules are not copied into this file. The driver reads them only to link for a
// GPU that the image lacks.
void cuweld_list_library_modules(uint64_t image, const void **list) {
  const Unit *self = &cuweld_unit;
  uint32_t count = self->summary ? cuweld_summary_extension(self).source_count : 0, next = 0;
  Process process = {0};
  for (uint32_t i = 0; i < count; i++) {
    const SummarySource *source = &TABLE(SummarySource, self->summary, sources)[i];
    uint8_t flags = cuweld_source_flags(self, i);
    if (source->image != image || !(flags & SOURCE_LISTED) ||
        (flags & SOURCE_LOOSE && self->drops_loose))
      continue;
    if (!process.files) process = cuweld_survey();
    const Loaded *library = process.self->libraries[source->library];
    const Wrapper *wrapper = library ? cuweld_find_module(library, &source->digest, &next) : NULL;
    if (wrapper) *list++ = wrapper->fatbin;
  }
  cuweld_forget(&process);
}

// A link at load needs the summary of every file that takes part.
static bool can_join(const Process *process) {
  const Unit *known = NULL;
  each_related(each, process) {
    const Unit *unit = each->unit;
    if (!unit->summary) return false;
    for (uint32_t i = 0; i < library_count(unit); i++)
      if (!each->libraries[i] && !(drops_loose(unit) && is_loose_library(unit, i))) return false;
    for (uint32_t i = 0; unit->started && i < unit->record->modules.count; i++)
      if (unit->bindings[i].owner != known &&
          !cuweld_loaded(process, known = unit->bindings[i].owner))
        return false;
  }
  return true;
}

// join.c has the real one.
__attribute__((weak)) bool cuweld_join(const Process *process, Misfit misfit, bool is_trial) {
  (void)misfit;
  if (!is_trial) cuweld_bind_as_linked(process);
  return !is_trial;
}

static bool loose_claims_matter(const Unit *unit) {
  return unit->record->flags & RECORD_LOOSE_CLAIMS_MATTER;
}

// A running library that moved to a later file's image would keep that file loaded for good.
static void drop_late_claims(const Process *process) {
  each_related(each, process) {
    Misfit late = each->unit->started ? (Misfit){0} : cuweld_lateness(each, true);
    if (late.file && !loose_claims_matter(each->unit)) cuweld_drop_loose(each, late, false);
  }
}

// Loose claims hold only where that changes nothing, and are never a reason to stop. The new files
// give up theirs first, and then those that are running.
static void choose_bindings(const Process *process) {
  drop_late_claims(process);
  Misfit misfit = cuweld_misfit(process);
  for (uint64_t started = 0; misfit.file && started < 2; started++) {
    bool has_loose = false;
    each_related(each, process) has_loose |=
        each->unit->started == started && cuweld_has_claim(each->unit, ANY_LIBRARY, true);
    if (!has_loose) continue;
    if (can_join(process) && cuweld_join(process, misfit, true)) return;
    each_related(each, process) {
      if (each->unit->started == started) cuweld_drop_loose(each, misfit, true);
    }
    misfit = cuweld_misfit(process);
  }
  if (misfit.file && can_join(process))
    cuweld_join(process, misfit, false);
  else
    cuweld_bind_as_linked(process);
}

void cuweld_begin(const Process *process) {
  Unit *self = process->self->unit;
  each_related(each, process) {
    if (!self->started && !each->unit->started && each->unit->flags & UNIT_EXPORTS)
      mend_sources(each);
  }
  if (!self->started && cuweld_should_defer(process)) {
    bind_to_own_images(self);
    self->defers = true;
  }
  if (!self->defers) cuweld_check_foreign(process);
  if (!self->started) choose_bindings(process);
  self->has_run = true;
}

static bool registers_with(const Unit *unit, const Unit *owner) {
  for (uint32_t i = 0; unit->started && i < unit->record->modules.count; i++)
    if (unit->bindings[i].owner == owner) return true;
  return false;
}

// Two files that share an image must be unloaded together. A file with a claim that is not loose is
// never unloaded. One that cannot hold our images cannot keep us loaded either.
static void stay_together(const Process *process) {
  Unit *self = &cuweld_unit;
  each_related(each, process) {
    const Unit *other = each->unit;
    if (other == self || each->home) continue;
    bool is_guest = registers_with(other, self);
    if (is_guest && !is_extended(other)) self->is_pinned = true, self->holds++;
    if (!other->is_pinned && !supersedes(self, other) &&
        (is_guest || registers_with(self, other)) && !cuweld_has_claim(other, ANY_LIBRARY, false))
      cuweld_depend_on(each);
  }
  if (self->is_pinned) cuweld_pin(process->self);
}

// It runs ahead of the file's other constructors, which may call the runtime.
void cuweld_start(void) {
  Unit *self = &cuweld_unit;
  if (self->has_run) return;
  FloatState state = hold_exceptions();
  Process process = cuweld_survey();
  // The constructors of our libraries have run, so a foreign one that has not called never will.
  for (uint32_t i = 0; i < library_count(self); i++) {
    const Loaded *library = process.self->libraries[i];
    if (!library || !library->home || library->unit->has_run) continue;
    bind_to_own_images(library->unit);
    library->unit->defers = true;
  }
  cuweld_begin(&process);
  stay_together(&process);
  for (uint64_t i = 0; !self->defers && i < self->shadow_count; i++) self->register_shadow(i);
  cuweld_forget(&process);
  restore_exceptions(&state);
}

// The constructor, with its Signpost.
__asm__(".pushsection .text\n.balign 16\n1: " JUMP_TO(
    "cuweld_start") ".balign 16\n"
                    ".asciz \"" SIGNPOST_MAGIC
                    "\"\n.balign 16, 0\n.quad cuweld_unit - .\n.popsection\n"
                    ".pushsection .init_array.00101, \"aw\"\n.balign 8\n.quad 1b\n.popsection");

const char *cuweld_own_name(void) { return cuweld_survey().self->file->name; }

#pragma GCC visibility pop
