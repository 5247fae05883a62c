// Keeps the names of inlined functions right under -lineinfo. A cubin's line table gives each name
// as an offset in its .debug_str section. nvlink joins the sections of its inputs and leaves those
// offsets as they are, so in every input but the first they point at other text. A part's offsets
// are therefore moved before the link, once it is known how many bytes of names come before its
// own.
#include "whole/private.h"

#include <string.h>

// ptxas stores an offset in as few bytes as it needs. One that has MARGIN added to it takes five,
// which is room enough for any final value.
enum { MARGIN = 1 << 28, OFFSET_BYTES = 5 };
// Opcodes of a DWARF line program. The last is NVIDIA's, and holds a caller's row and a name.
enum { EXTENDED = 0, FIXED_ADVANCE = 9, INLINED_CALL = 0x90 };

static const char before[] = ", function_name ";

bool has_line_names(Span text) { return span_contains(text, before); }

Span line_names_reserve(Arena *arena, Span text) {
  Buffer out = {.arena = arena};
  const uint8_t *rest = text.data, *end = text.data + text.size, *name, *comma;
  while ((name = memmem(rest, (size_t)(end - rest), before, sizeof before - 1)) &&
         (comma = memchr(name + 1, ',', (size_t)(end - name - 1)))) {
    buffer_add(&out, rest, (size_t)(comma - rest));
    if (!memchr(name, '+', (size_t)(comma - name))) buffer_format(&out, "+%d", MARGIN);
    rest = comma;
  }
  if (!out.size) return text;
  buffer_add(&out, rest, (size_t)(end - rest));
  return buffer_span(&out);
}

// If an extended opcode names an inlined function, takes MARGIN off the name's offset and adds
// `base`. `operands` follow the opcode's length, and lie in memory that may be changed.
static void place_name(Span operands, uint64_t base) {
  Reader reader = reader_at(operands, 0);
  if (read_u8(&reader) != INLINED_CALL) return;
  read_uleb(&reader);
  uint8_t *bytes = (uint8_t *)operands.data + reader.offset;
  if (reader_left(&reader) != OFFSET_BYTES) return;
  uint64_t offset = read_uleb(&reader) - MARGIN + base;
  for (int i = 0; i < OFFSET_BYTES; i++, offset >>= 7)
    bytes[i] = (offset & 0x7f) | (i + 1 < OFFSET_BYTES ? 0x80 : 0);
}

// Moves the names' offsets in one line table. Only DWARF's version 2 is read, which is what ptxas
// writes.
static void place_in_table(Span table, uint64_t base) {
  Reader reader = reader_at(table, 0);
  if (read_u16(&reader) != 2) return;
  Reader header = reader_at(read_bytes(&reader, read_u32(&reader)), 4);
  uint8_t first_special = read_u8(&header);
  Span operand_counts = read_bytes(&header, first_special - 1U);
  while (!header.failed && !reader.failed && reader_left(&reader)) {
    uint8_t opcode = read_u8(&reader);
    if (opcode == EXTENDED)
      place_name(read_bytes(&reader, read_uleb(&reader)), base);
    else if (opcode == FIXED_ADVANCE)
      read_u16(&reader);
    else if (opcode < first_special)
      for (uint8_t i = 0; i < operand_counts.data[opcode - 1]; i++) read_uleb(&reader);
  }
}

// From sm_100 on, a cubin has a second line table that uses the same names.
static void place_in_cubin(const ElfFile *cubin, uint64_t base) {
  vec_each(section, &cubin->sections) {
    if (!str_listed(section->name, ".debug_line .nv.merc.debug_line")) continue;
    for (Reader tables = reader_at(section->data, 0); !tables.failed && reader_left(&tables);)
      place_in_table(read_bytes(&tables, read_u32(&tables)), base);
  }
}

bool line_names_place(Context *ctx, NvlinkRun *run) {
  uint64_t base = 0;
  vec_each(piece, &run->pieces) {
    Span code;
    ElfFile cubin;
    if (piece->entry.kind != CODE_CUBIN) continue;
    if (!fatbin_unpack(ctx, ctx->arena, piece->module->name, &piece->entry, &code)) return false;
    bool is_part = !piece->entry.whole.size && code.data == piece->entry.payload.data;
    if (is_part)
      code.data = piece->entry.payload.data = arena_copy(ctx->arena, code.data, code.size);
    if (!elf_read(ctx, piece->module->name, code, &cubin)) return false;
    if (is_part) place_in_cubin(&cubin, base);
    const ElfSection *names = elf_section(&cubin, ".debug_str");
    base += names ? names->data.size : 0;
  }
  return true;
}
