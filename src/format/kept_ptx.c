// Reads and writes the section in which a compile under -O keeps a module's PTX.
//
// The section is a run of blocks, since `ld -r` lays those of several objects end to end. A block
// is a u64 version, a u64 size and then that many bytes, so that a reader can pass over a block of
// a later version. In version 1 the bytes are the digest of the module's fatbin and then a fatbin
// of PTX, padded to a multiple of 8.
#include "format/private.h"

enum { VERSION = 1, ALIGNMENT = 8 };

Span kept_ptx_write(Arena *arena, Digest module, Span ptx) {
  Buffer body = {.arena = arena}, block = {.arena = arena};
  buffer_add(&body, &module, sizeof module);
  buffer_add_span(&body, ptx);
  buffer_align(&body, ALIGNMENT);
  buffer_add_u64(&block, VERSION);
  buffer_add_u64(&block, body.size);
  buffer_add_span(&block, buffer_span(&body));
  return buffer_span(&block);
}

bool kept_ptx_read(Context *ctx, const ElfFile *elf, Digest module, Fatbin *ptx) {
  const ElfSection *section = elf_section(elf, KEPT_PTX_SECTION);
  for (Reader blocks = reader_at(section ? section->data : (Span){0}, 0);
       section && reader_left(&blocks);) {
    uint64_t version = read_u64(&blocks), size = read_u64(&blocks);
    uint64_t offset = section->header.sh_offset + blocks.offset;
    Reader body = reader_at(read_bytes(&blocks, size), 0);
    Digest owner = {0};
    if (version == VERSION) read_into(&body, &owner, sizeof owner);
    if (blocks.failed || body.failed)
      return report_damage(ctx, elf->name, offset, "the kept PTX is cut short");
    if (version == VERSION && digest_equal(owner, module))
      return fatbin_read(ctx, elf->name, read_bytes(&body, reader_left(&body)),
                         offset + sizeof owner, ptx);
  }
  return true;
}
