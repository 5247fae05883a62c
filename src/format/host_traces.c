// Reads what the host side of a file tells of its device code. All of it survives `strip`.
//
// The section .nvFatBinSegment holds a *wrapper* for each fatbin: {u32 magic, u32 version, the
// fatbin's address, the address of a list of modules}. The version is WRAPPER_OF_IMAGE if a device
// link made the fatbin. In a module's wrapper the list is unused, and `cuweld shrink` leaves a mark
// in its place, which also survives patchelf, ar and every host link.
//
// The section __nv_module_id holds strings: the id of each module, and "def <id>" for each module
// that a device link has taken. The sections whose names start with .nvHR hold glob patterns for
// the kernels and variables that host code refers to.
#include "format/private.h"

#include "runtime/runtime.h"

#include <string.h>

// Returns the address that the loader will store at `address`. Some linkers leave that word 0 in
// the file, and keep its value only in a dynamic relocation.
static uint64_t relocated_value(const ElfFile *elf, uint64_t address) {
  const ElfSection *section = elf_section(elf, ".rela.dyn");
  for (size_t i = 0; section && i < elf_relocation_count(section); i++) {
    Elf64_Rela relocation = elf_relocation(section, i);
    if (relocation.r_offset == address) return (uint64_t)relocation.r_addend;
  }
  return 0;
}

bool host_marks_linked(const ElfFile *elf, const Fatbin *image) {
  const ElfSection *wrappers = elf_section(elf, ".nvFatBinSegment");
  const ElfSection *images = elf_section(elf, ".nv_fatbin");
  if (!wrappers || !images) return false;
  uint64_t wanted =
      images->header.sh_addr + ((uintptr_t)image->bytes.data - (uintptr_t)images->data.data);
  for (uint64_t at = 0; at + sizeof(Wrapper) <= wrappers->data.size; at += sizeof(uint64_t)) {
    Reader wrapper = reader_at(wrappers->data, at);
    uint32_t magic = read_u32(&wrapper), version = read_u32(&wrapper);
    if (magic != WRAPPER_MAGIC || version != WRAPPER_OF_IMAGE) continue;
    uint64_t address = read_u64(&wrapper);
    if (!address)
      address = relocated_value(elf, wrappers->header.sh_addr + at + offsetof(Wrapper, fatbin));
    if (address == wanted) return true;
  }
  return false;
}

// If this relocation is for the fatbin's address in a wrapper of a linked image, returns where the
// image starts in the file. Otherwise returns NULL.
static const uint8_t *linked_image_at(const ElfFile *elf, const ElfSymbols *symbols,
                                      const ElfSection *wrappers, Elf64_Rela relocation) {
  Reader wrapper = reader_at(wrappers->data, relocation.r_offset - offsetof(Wrapper, fatbin));
  uint32_t magic = read_u32(&wrapper), version = read_u32(&wrapper);
  if (magic != WRAPPER_MAGIC || version != WRAPPER_OF_IMAGE ||
      ELF64_R_SYM(relocation.r_info) >= symbols->count)
    return NULL;
  const ElfSymbol *base = &symbols->items[ELF64_R_SYM(relocation.r_info)];
  const ElfSection *section = elf_section_at(elf, base->section);
  uint64_t offset = base->value + (uint64_t)relocation.r_addend;
  return section && offset < section->data.size ? section->data.data + offset : NULL;
}

Fatbins host_linked_images(Arena *arena, const ElfFile *elf, const ElfSymbols *symbols,
                           const Fatbins *images) {
  Fatbins linked = {0};
  vec_each(section, &elf->sections) {
    const ElfSection *wrappers = elf_section_at(elf, section->header.sh_info);
    if (!wrappers || !str_equal(wrappers->name, ".nvFatBinSegment")) continue;
    for (size_t i = 0; i < elf_relocation_count(section); i++) {
      const uint8_t *start = linked_image_at(elf, symbols, wrappers, elf_relocation(section, i));
      vec_each(image, images) {
        if (image->bytes.data == start) vec_push(arena, &linked, *image);
      }
    }
  }
  return linked;
}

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

// Every writable section is searched, because the wrappers that cuweld writes for modules with no
// host object lie among the file's other data.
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

static void add_strings(Arena *arena, const ElfFile *elf, const char *prefix, Strings *strings) {
  vec_each(section, &elf->sections) {
    if (!str_starts(section->name, prefix)) continue;
    for (Reader reader = reader_at(section->data, 0); !reader.failed && reader_left(&reader);) {
      const char *text = read_string(&reader);
      if (*text) vec_push(arena, strings, text);
    }
  }
}

Strings host_module_ids(Arena *arena, const ElfFile *elf) {
  Strings all = {0}, ids = {0};
  add_strings(arena, elf, "__nv_module_id", &all);
  vec_each(id, &all) {
    if (!str_starts(*id, "def ")) vec_push(arena, &ids, *id);
  }
  return ids;
}

Strings host_linked_ids(Arena *arena, const ElfFile *elf) {
  Strings all = {0}, ids = {0};
  add_strings(arena, elf, "__nv_module_id", &all);
  vec_each(id, &all) {
    if (str_starts(*id, "def ")) vec_push(arena, &ids, str_after(*id, "def "));
  }
  return ids;
}

bool host_has_registration(Arena *arena, const ElfFile *elf) {
  return host_linked_ids(arena, elf).count;
}

void host_patterns(Arena *arena, const ElfFile *elf, Strings *patterns) {
  add_strings(arena, elf, ".nvHR", patterns);
}

void host_embedded_fatbins(Context *ctx, const char *name, Span bytes, uint64_t offset,
                           Fatbins *fatbins) {
  static const char start[] = FATBIN_MAGIC "\1\0\20"; // With its NUL: version 1, a 16-byte header
  Context *probe = context_aside(ctx); // Other data may start as a fatbin does, which is no error
  for (size_t at = 0; at < bytes.size;) {
    // This is not memmem, because AddressSanitizer would check all the remaining bytes at each
    // call.
    const uint8_t *found = memchr(bytes.data + at, start[0], bytes.size - at);
    if (!found) break;
    at = (size_t)(found - bytes.data);
    Fatbin fatbin;
    Span rest = span_of(found, bytes.size - at);
    bool whole = rest.size >= sizeof start && memcmp(found, start, sizeof start) == 0 &&
                 fatbin_read(probe, name, rest, offset + at, &fatbin);
    if (whole) vec_push(ctx->arena, fatbins, fatbin);
    at += whole ? fatbin.bytes.size : 1;
  }
}
