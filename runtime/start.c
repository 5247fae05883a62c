// The start-up of a file that may share device code with other files. Its first constructor surveys
// what else is loaded, and chooses the image that each of its modules is to register with: through
// bind.c if the linked images fit the loaded files, and else through a link at load (join.c).
#include "private.h"
#include "processor.h"

#pragma GCC visibility push(hidden)

// Makes each image's list of modules name the file's own wrappers. Where two files export a module
// of the same id, the dynamic linker may have filled the list with the other file's.
static void mend_sources(const LoadedUnit *loaded) {
  const Unit *unit = loaded->unit;
  for (uint32_t module = 0; module < unit->record->modules.count; module++) {
    const Wrapper *own = cuweld_own_wrapper(loaded, module);
    for (uint64_t i = 0; own != unit->wrappers[module] && i < unit->image_count; i++)
      for (uint64_t at = 0; at < unit->images[i].source_count; at++)
        if (unit->images[i].sources[at] == unit->wrappers[module])
          ((const Wrapper **)unit->images[i].sources)[at] = own;
  }
}

// The libraries' modules are not copied into this file, so their fatbins are looked up in the
// loaded libraries. The driver reads them only to link for a GPU that the image has no code for.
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
    const LoadedUnit *library = process.self->libraries[source->library];
    const Wrapper *wrapper = library ? cuweld_find_module(library, &source->digest, &next) : NULL;
    if (wrapper) *list++ = wrapper->fatbin;
  }
  cuweld_forget(&process);
}

// Tells whether a link at load can be tried. That needs a summary from every related file, every
// library that those files still depend on, and every unit that a running module is bound to.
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

// A file that has no summary is linked without join.c, and gets this definition in place of the
// real one. A trial then fails, and any other call takes the linked images or stops the process.
__attribute__((weak)) bool cuweld_join(const Process *process, ImageMisfit misfit, bool is_trial) {
  (void)misfit;
  if (!is_trial) cuweld_bind_as_linked(process);
  return !is_trial;
}

static bool loose_claims_matter(const Unit *unit) {
  return unit->record->flags & RECORD_LOOSE_CLAIMS_MATTER;
}

// Has each new file give up its loose claims if a library that they name is already running, unless
// the claims matter. If that library moved to the new file's image, the new file could never be
// unloaded.
static void drop_late_claims(const Process *process) {
  each_related(each, process) {
    ImageMisfit late = each->unit->started ? (ImageMisfit){0} : cuweld_lateness(each, true);
    if (late.file && !loose_claims_matter(each->unit)) cuweld_drop_loose(each, late);
  }
}

// Chooses the bindings of process->self. Loose claims are kept only where that changes nothing for
// any file, and are never a reason to stop the process. So if the linked images do not fit, a link
// at load is first made as a trial. If that fails, the new files give up their loose claims, and
// then the files that are already running. Only after that may a misfit stop the process.
static void choose_bindings(const Process *process) {
  drop_late_claims(process);
  ImageMisfit misfit = cuweld_misfit(process);
  for (uint64_t started = 0; misfit.file && started < 2; started++) {
    bool has_loose = false;
    each_related(each, process) has_loose |=
        each->unit->started == started && cuweld_has_claim(each->unit, ANY_LIBRARY, true);
    if (!has_loose) continue;
    if (can_join(process) && cuweld_join(process, misfit, true)) return;
    each_related(each, process) {
      if (each->unit->started == started) cuweld_drop_loose(each, misfit);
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

// Sees to it that no file is unloaded while another still uses an image that they share. Where the
// dynamic linker knows of no dependence on the other file, one is added, unless that file is never
// unloaded anyway, as one with a claim that is not loose. A file without the extension can neither
// hold our images nor keep us loaded, so if it registers with our images, they and this file stay
// for good.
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

// This runs ahead of the file's other constructors, since those may call the CUDA runtime.
void cuweld_start(void) {
  Unit *self = &cuweld_unit;
  if (self->has_run) return;
  FloatState state = hold_exceptions();
  Process process = cuweld_survey();
  // The constructors of our libraries have run by now. So a foreign library whose modules have not
  // called our entry point has registered them elsewhere, and they never will call it.
  for (uint32_t i = 0; i < library_count(self); i++) {
    const LoadedUnit *library = process.self->libraries[i];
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

// The constructor that calls cuweld_start, with the Signpost 16 bytes into it. Its priority is 101,
// the first that is not reserved for the C runtime.
__asm__(".pushsection .text\n.balign 16\n1: " JUMP_TO(
    "cuweld_start") ".balign 16\n"
                    ".asciz \"" SIGNPOST_MAGIC
                    "\"\n.balign 16, 0\n.quad cuweld_unit - .\n.popsection\n"
                    ".pushsection .init_array.00101, \"aw\"\n.balign 8\n.quad 1b\n.popsection");

const char *cuweld_own_name(void) { return cuweld_survey().self->file->name; }

#pragma GCC visibility pop
