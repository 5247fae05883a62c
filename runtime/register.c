// Registers each -dc module of the user's program or library with the CUDA runtime, in the image
// that holds it. That is one of this file's own images, an image of a file that claims the module,
// or an image that the driver links at load.
//
// The link defines cuweld_unit, and makes each module's entry point,
// __cudaRegisterLinkedBinary<id>, an alias of cuweld_register. Most other functions here are
// reached through the pointers in cuweld_unit, also by other files.
#include "private.h"
#include "processor.h"

#include <stdlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the CUDA and C runtimes' own names
void **__cudaRegisterFatBinary(const Wrapper *wrapper);
void __cudaRegisterFatBinaryEnd(void **handle);
void __cudaUnregisterFatBinary(void **handle);
void __cudaRegisterVar(void **handle, void *host, const char *device, const char *name,
                       int external, size_t size, int constant, int global);
int __cxa_atexit(void (*function)(void *), void *argument, void *file);
extern __attribute__((weak, visibility("hidden"))) void *__dso_handle;
// NOLINTEND(bugprone-reserved-identifier)

#pragma GCC visibility push(hidden)

// These two serve a unit under UNIT_KEEPS_IMAGES, and the link reserves the room for both.
// cuweld_calls has the calls that the modules' constructors have made so far, in order.
// cuweld_awaited has, for each image, the number of modules that have yet to call.
extern ModuleCall cuweld_calls[];
extern uint32_t cuweld_awaited[];

// The units whose images this file's modules are registered with. This file has one *hold* on each,
// which keeps that unit's images registered until this file's destructors have run.
static Unit **held;
static size_t held_count;

void cuweld_close_image(uint64_t index) {
  UnitImage *image = &cuweld_unit.images[index];
  if (image->handle) __cudaUnregisterFatBinary(image->handle);
  image->handle = NULL;
}

// Ends one hold on this file's images. The last one to end unregisters them all.
void cuweld_release(void) {
  if (--cuweld_unit.holds) return;
  FloatState state = hold_exceptions();
  for (uint64_t i = cuweld_unit.image_count; i-- > 0;) cuweld_close_image(i);
  restore_exceptions(&state);
}

static void release_held(void) {
  while (held_count) held[--held_count]->release();
  free((void *)held);
  held = NULL;
}

// Arranges for this file's holds to end at exit, or when it is unloaded. Exit handlers run in
// reverse order, so the destructors of all that this file constructs from now on run before that.
static void release_at_exit(void) {
  static bool is_arranged;
  if (!is_arranged) atexit(release_held);
  is_arranged = true;
}

// Takes a hold on the images of `owner`, unless this file has one. A unit without the extension has
// no count of holds.
static void hold(Unit *owner) {
  for (size_t i = held_count; i-- > 0;)
    if (held[i] == owner) return;
  release_at_exit();
  if (!is_extended(owner)) return;
  Unit **more = (Unit **)realloc((void *)held, (held_count + 1) * sizeof(Unit *));
  if (!more) STOP("out of memory\n");
  held = more;
  held[held_count++] = owner;
  owner->holds++;
}

// Fills in the image's list of modules, and hands the image to the CUDA runtime.
static void register_image(uint64_t index) {
  UnitImage *image = &cuweld_unit.images[index];
  const void **fatbin = image->wrapper->modules;
  for (uint64_t i = 0; i < image->source_count; i++)
    if (image->sources[i]) *fatbin++ = image->sources[i]->fatbin;
  cuweld_list_library_modules(index, fatbin);
  image->handle = __cudaRegisterFatBinary(image->wrapper);
}

// Returns the runtime's handle for one of this file's images, and registers the image at the first
// call. A library whose modules this file claims calls this before this file's constructors have
// run.
void **cuweld_open_image(uint64_t index) {
  if (!cuweld_unit.images[index].handle) {
    register_image(index);
    hold(&cuweld_unit);
  }
  return cuweld_unit.images[index].handle;
}

// Registers one of this file's shadows as the host's name for a library's device variable.
void cuweld_register_shadow(uint64_t index) {
  const UnitShadow *shadow = &cuweld_unit.shadows[index];
  UnitBinding binding = cuweld_unit.shadow_bindings[index];
  void **handle = binding.owner->open_image(binding.image);
  __cudaRegisterVar(handle, shadow->address, shadow->name, shadow->name, 0, shadow->size,
                    (int)shadow->constant, 0);
  __cudaRegisterFatBinaryEnd(handle);
  hold(binding.owner);
}

void cuweld_stop_as_incomplete(const Unit *unit, const char *name) {
  STOP("the device code of %s is incomplete: it needs %s\n"
       "  fix: link the program with cuweld, and with the objects that define them\n",
       name, AT(char, unit->record, unit->record->missing));
}

// Finds which of this file's modules has this wrapper. Constructors mostly run in the order of the
// modules, so each search starts where the last one ended.
static uint32_t module_index(const Wrapper *wrapper) {
  static uint32_t at;
  uint32_t count = cuweld_unit.record->modules.count;
  for (uint32_t tries = 0; tries < count; tries++, at = (at + 1) % count)
    if (cuweld_unit.wrappers[at] == wrapper) return at;
  STOP("%s holds a module that its device link did not see\n", cuweld_own_name());
}

void cuweld_register_bound(const Unit *unit, uint64_t module) {
  UnitBinding binding = unit->bindings[module];
  void **handle = binding.owner->open_image(binding.image);
  unit->callbacks[module](handle);
  __cudaRegisterFatBinaryEnd(handle);
  // Nothing tells when a foreign library's destructors have run, so its hold never ends.
  if (unit == &cuweld_unit)
    hold(binding.owner);
  else if (is_extended(binding.owner))
    binding.owner->holds++;
}

// Registers one of this file's modules with the image that it is bound to. A link at load calls
// this again after it has replaced that image.
void cuweld_register_again(uint64_t module) { cuweld_register_bound(&cuweld_unit, module); }

static void close_kept_image(void *index) {
  FloatState state = hold_exceptions();
  cuweld_close_image((uintptr_t)index);
  restore_exceptions(&state);
}

// Handles a module's call in a file that keeps the build's own images, with the timing of nvcc's
// stub. That stub registers an image when its last module has called, and only then asks to
// unregister it at exit, which decides which destructors run before the image goes and which after.
// A module that another file has claimed is registered with that file's image at the same moment.
static void register_as_nvcc_does(uint32_t module) {
  static uint32_t call_count;
  const RecordModule *modules = TABLE(RecordModule, cuweld_unit.record, modules);
  uint32_t index = modules[module].image;
  cuweld_calls[call_count++] = (ModuleCall){cuweld_unit.callbacks[module], module};
  if (--cuweld_awaited[index]) return;
  bool is_used = false;
  for (const ModuleCall *call = cuweld_calls; call < cuweld_calls + call_count; call++) {
    UnitBinding binding = cuweld_unit.bindings[call->module];
    if (modules[call->module].image != index) continue;
    if (binding.owner != &cuweld_unit || binding.image != index) {
      cuweld_register_again(call->module);
      continue;
    }
    if (!cuweld_unit.images[index].handle) {
      register_image(index);
      release_at_exit(); // A link at load may move its modules to another file's image
      // NOLINTNEXTLINE(performance-no-int-to-ptr): a link at load may move the images
      __cxa_atexit(close_kept_image, (void *)(uintptr_t)index, &__dso_handle);
    }
    call->callback(cuweld_unit.images[index].handle);
    is_used = true;
  }
  if (is_used) __cudaRegisterFatBinaryEnd(cuweld_unit.images[index].handle);
}

// The entry point that each module's constructor calls. Where cuweld made the image, the module is
// registered at once, which lets a static constructor launch the kernels of the modules before it.
void cuweld_register(ModuleCallback callback, const Wrapper *wrapper, void *id,
                     void (*unused)(void *)) {
  cuweld_start();
  uint32_t module = module_index(wrapper);
  EntryPoint other = cuweld_rightful_entry(module, callback);
  if (other) {
    other(callback, wrapper, id, unused);
    return;
  }
  if (cuweld_unit.bindings[module].image == RECORD_NO_IMAGE)
    cuweld_stop_as_incomplete(&cuweld_unit, cuweld_own_name());
  FloatState state = hold_exceptions();
  bool has_called = cuweld_unit.callbacks[module];
  cuweld_unit.callbacks[module] = callback;
  if (cuweld_unit.flags & UNIT_KEEPS_IMAGES && !cuweld_unit.defers && !has_called)
    register_as_nvcc_does(module);
  else
    cuweld_register_again(module);
  restore_exceptions(&state);
}

#pragma GCC visibility pop
