// How a file that may share device code starts: it looks at what else is loaded, and binds its
// modules.
#include "bind.h"
#include "processor.h"

#include <stdlib.h>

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

// A link at load needs the summary of every file that takes part.
static bool can_join(const Process *process) {
  each_related(each, process) {
    const Unit *unit = each->unit;
    if (!unit->summary) return false;
    for (uint32_t i = 0; i < unit->record->libraries.count; i++)
      if (!cuweld_library(process, unit, i)) return false;
    for (uint32_t i = 0; unit->started && i < unit->record->modules.count; i++)
      if (!cuweld_loaded(process, unit->bindings[i].owner)) return false;
  }
  return true;
}

// join.c has the real one.
__attribute__((weak)) void cuweld_join(const Process *process, Misfit misfit) {
  (void)misfit;
  cuweld_bind_as_linked(process);
}

static void choose_bindings(const Process *process) {
  Unit *self = &cuweld_unit;
  each_related(each, process) {
    if (!each->unit->started && each->unit->flags & UNIT_EXPORTS) mend_sources(each);
  }
  if (cuweld_should_defer(process)) {
    bind_to_own_images(self);
    self->defers = true;
    return;
  }
  Misfit misfit = can_join(process) ? cuweld_misfit(process) : (Misfit){0};
  if (misfit.file)
    cuweld_join(process, misfit);
  else
    cuweld_bind_as_linked(process);
}

// It runs ahead of the file's other constructors, which may call the runtime.
void cuweld_start(void) {
  Unit *self = &cuweld_unit;
  if (self->has_run) return;
  FloatState state = hold_exceptions();
  Process process = cuweld_survey();
  if (!self->started) choose_bindings(&process);
  self->has_run = true;
  if (self->is_pinned) cuweld_pin(process.self);
  for (uint64_t i = 0; !self->defers && i < self->shadow_count; i++) self->register_shadow(i);
  free(process.files);
  free(process.units);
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
