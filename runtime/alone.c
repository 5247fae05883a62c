// Takes the place of start.c and the files that it calls, in a program that uses no library's
// device code. Such a program shares nothing, so each module is simply bound to its own image.
#include "private.h"

#include <errno.h>

void cuweld_start(void) {
  if (!cuweld_unit.started) bind_to_own_images(&cuweld_unit);
}

const char *cuweld_own_name(void) { return program_invocation_name; }

EntryPoint cuweld_rightful_entry(uint32_t module, ModuleCallback callback) {
  (void)module, (void)callback;
  return NULL;
}

void cuweld_list_library_modules(uint64_t image, const void **list) { (void)image, (void)list; }
