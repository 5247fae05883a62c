// The section is a run of parts, since `ld -r` lays several end to end. A part is u64 version and
// u64 size, then that many bytes, so that one of a later version can be passed over. In version 1
// those are the digest of the module's fatbin and a fatbin of PTX, padded to 8.
#include "format/private.h"

enum { VERSION = 1, ALIGNMENT = 8 };

Span kept_ptx_write(Arena *arena, Digest module, Span ptx) {
  Buffer body = {.arena = arena}, part = {.arena = arena};
  buffer_add(&body, &module, sizeof module);
  buffer_add_span(&body, ptx);
  buffer_align(&body, ALIGNMENT);
  buffer_add_u64(&part, VERSION);
  buffer_add_u64(&part, body.size);
  buffer_add_span(&part, buffer_span(&body));
  return buffer_span(&part);
}

bool kept_ptx_read(Context *ctx, const ElfFile *elf, Digest module, Fatbin *ptx) {
  const ElfSection *section = elf_section(elf, KEPT_PTX_SECTION);
  for (Reader parts = reader_at(section ? section->data : (Span){0}, 0);
       section && reader_left(&parts);) {
    uint64_t version = read_u64(&parts), size = read_u64(&parts);
    uint64_t offset = section->header.sh_offset + parts.offset;
    Reader body = reader_at(read_bytes(&parts, size), 0);
    Digest owner = {0};
    if (version == VERSION) read_into(&body, &owner, sizeof owner);
    if (parts.failed || body.failed)
      return report_damage(ctx, elf->name, offset, "the kept PTX is cut short");
    if (version == VERSION && digest_equal(owner, module))
      return fatbin_read(ctx, elf->name, read_bytes(&body, reader_left(&body)),
                         offset + sizeof owner, ptx);
  }
  return true;
}
