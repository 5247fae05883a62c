// Writes a placeholder: an object that stands on a line for a device link which is left to cuweld's
// host link. That link treats it as an old link that must be replaced, and inherits its options. A
// link without cuweld fails on an undefined symbol whose name says what to do.
#include "link/private.h"

static void add_pointer(OutObject *object, OutSection *section, const OutSymbol *symbol) {
  object_point(object, section, section->data.size, symbol, 0);
  buffer_add_u64(&section->data, 0);
}

Span placeholder_write(Arena *arena, const Processor *processor, const Placeholder *placeholder) {
  OutObject object = object_start(arena, processor);
  // This section's name marks an object as CUDA's. It stays empty, since NVIDIA's tools read what
  // is in it.
  object_add_section(&object, ".nvFatBinSegment", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8);
  OutSection *data =
      object_add_section(&object, ".data.cuweld", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8);
  // The symbol is hidden, since not even a shared library may leave such a one undefined.
  OutSymbol *missing = object_symbol(&object, PLACEHOLDER_SYMBOL);
  missing->visibility = STV_HIDDEN;
  add_pointer(&object, data, missing);
  Strings ids = {0};
  if (placeholder->covers_rest) vec_push(arena, &ids, PLACEHOLDER_REST);
  vec_each(module, &placeholder->modules) {
    const char *id = (*module)->id;
    if (!id || module_is_device_runtime(*module)) continue;
    vec_push(arena, &ids, id);
    if (placeholder->takes_members && !(*module)->is_offloaded)
      add_pointer(&object, data,
                  object_symbol(&object, str_format(arena, WRAPPER_PREFIX "%s", id)));
  }
  // The modules' constructors call these entry points, so no linker leaves the object in an archive
  // or drops it.
  vec_each(id, &ids)
    object_define_hidden(&object, str_format(arena, REGISTER_PREFIX "%s", *id), data, 0,
                         STT_NOTYPE);
  buffer_add_string(
      &object_add_section(&object, OPTIONS_SECTION, SHT_PROGBITS, SHF_EXCLUDE, 1)->data,
      placeholder->stated);
  return object_bytes(&object);
}
