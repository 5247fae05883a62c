// Linked into the user's program or library. It registers each -dc module with the image that holds
// it: one of this file's own, one of a file that claims it, or one that the driver links at load.
//
// The link defines cuweld_unit, and makes cuweld_register each __cudaRegisterLinkedBinary<id>.
#include "bind.h"
#include "processor.h"

#include <stdlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the CUDA runtime's own names
void **__cudaRegisterFatBinary(const Wrapper *wrapper);
void __cudaRegisterFatBinaryEnd(void **handle);
void __cudaUnregisterFatBinary(void **handle);
void __cudaRegisterVar(void **handle, void *host, const char *device, const char *name,
                       int external, size_t size, int constant, int global);
// NOLINTEND(bugprone-reserved-identifier)

#pragma GCC visibility push(hidden)

void cuweld_close_image(uint64_t index) {
  UnitImage *image = &cuweld_unit.images[index];
  if (image->handle) __cudaUnregisterFatBinary(image->handle);
  image->handle = NULL;
}

static void close_images(void) {
  FloatState state = hold_exceptions();
  for (uint64_t i = cuweld_unit.image_count; i-- > 0;) cuweld_close_image(i);
  restore_exceptions(&state);
}

// A claimed library calls this before our own constructors have run.
void **cuweld_open_image(uint64_t index) {
  static bool any_open;
  UnitImage *image = &cuweld_unit.images[index];
  if (image->handle) return image->handle;
  const void **fatbin = image->wrapper->modules;
  for (uint64_t i = 0; i < image->source_count; i++)
    if (image->sources[i]) *fatbin++ = image->sources[i]->fatbin;
  image->handle = __cudaRegisterFatBinary(image->wrapper);
  if (!any_open) atexit(close_images);
  any_open = true;
  return image->handle;
}

void cuweld_register_shadow(uint64_t index) {
  const UnitShadow *shadow = &cuweld_unit.shadows[index];
  UnitBinding binding = cuweld_unit.shadow_bindings[index];
  void **handle = binding.owner->open_image(binding.image);
  __cudaRegisterVar(handle, shadow->address, shadow->name, shadow->name, 0, shadow->size,
                    (int)shadow->constant, 0);
  __cudaRegisterFatBinaryEnd(handle);
}

void cuweld_stop_as_incomplete(const Unit *unit, const char *name) {
  STOP("the device code of %s is incomplete: it needs %s\n"
       "  fix: link the program with cuweld, and with the objects that define them\n",
       name, AT(char, unit->record, unit->record->missing));
}

// Constructors mostly run in the order of the modules, so each search starts where the last ended.
static uint32_t module_index(const Wrapper *wrapper) {
  static uint32_t at;
  uint32_t count = cuweld_unit.record->modules.count;
  for (uint32_t tries = 0; tries < count; tries++, at = (at + 1) % count)
    if (cuweld_unit.wrappers[at] == wrapper) return at;
  STOP("%s holds a module that its device link did not see\n", cuweld_own_name());
}

// nvcc's stub waits for the last module. Registering each at once lets a static constructor launch
// the kernels of those before it.
void cuweld_register(ModuleCallback callback, const Wrapper *wrapper, void *id,
                     void (*unused)(void *)) {
  cuweld_start();
  uint32_t module = module_index(wrapper);
  EntryPoint other = cuweld_rightful_entry(module, callback);
  if (other) {
    other(callback, wrapper, id, unused);
    return;
  }
  UnitBinding binding = cuweld_unit.bindings[module];
  if (binding.image == RECORD_NO_IMAGE) cuweld_stop_as_incomplete(&cuweld_unit, cuweld_own_name());
  FloatState state = hold_exceptions();
  void **handle = binding.owner->open_image(binding.image);
  cuweld_unit.callbacks[module] = callback;
  callback(handle);
  __cudaRegisterFatBinaryEnd(handle);
  restore_exceptions(&state);
}

// Registers a module again, with this file's runtime, once its image has been replaced.
void cuweld_register_again(uint64_t module) {
  UnitBinding binding = cuweld_unit.bindings[module];
  void **handle = binding.owner->open_image(binding.image);
  cuweld_unit.callbacks[module](handle);
  __cudaRegisterFatBinaryEnd(handle);
}

#pragma GCC visibility pop
