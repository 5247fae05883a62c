// A *final* module is one from which `cuweld shrink` has taken what only a later link would read.
// Its wrapper bears a mark, which survives strip, patchelf, ar and every host link.
#include "format/private.h"

#include "runtime/runtime.h"

#include <string.h>

uint64_t wrapper_mark(Span section, uint64_t offset) {
  Reader reader = reader_at(section, offset);
  Wrapper wrapper;
  read_into(&reader, &wrapper, sizeof wrapper);
  return wrapper.magic == WRAPPER_MAGIC && wrapper.version == WRAPPER_OF_MODULE
             ? (uintptr_t)wrapper.modules
             : 0;
}

bool wrapper_is_final(Span section, uint64_t offset) {
  uint64_t mark = wrapper_mark(section, offset);
  return !memcmp(&mark, WRAPPER_FINAL_MARK, sizeof WRAPPER_FINAL_MARK);
}

// cuweld's own wrappers, for modules with no host object, lie among the file's data.
bool elf_has_final_module(const ElfFile *elf) {
  vec_each(section, &elf->sections) {
    for (size_t at = 0; section->header.sh_flags & SHF_WRITE && at < section->data.size;
         at += sizeof(void *))
      if (wrapper_is_final(section->data, at) ||
          wrapper_mark(section->data, at) >> SHRUNK_SHIFT == SHRUNK_WITH_LOSS)
        return true;
  }
  return false;
}
