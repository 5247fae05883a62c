// Stands in for start.c in a program that uses no library's device code, and so shares nothing.
#include "bind.h"

#include <errno.h>

void cuweld_start(void) {
  Unit *self = &cuweld_unit;
  for (uint32_t i = 0; !self->started && i < self->record->modules.count; i++)
    self->bindings[i] = (UnitBinding){self, TABLE(RecordModule, self->record, modules)[i].image};
  self->started = true;
}

const char *cuweld_own_name(void) { return program_invocation_name; }

EntryPoint cuweld_rightful_entry(uint32_t module, ModuleCallback callback) {
  (void)module, (void)callback;
  return NULL;
}
