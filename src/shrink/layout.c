// Lays out the shrunk host file. The new fatbins move together within their section, which leaves
// *holes* at its ends for segments.c to cut out. Every pointer, symbol and table that names
// something which has moved is then mended.
#include "shrink/private.h"

#include "runtime/runtime.h"

#include <string.h>

enum { LEAST_ALIGNMENT = 8, MOST_OBJECT_ALIGNMENT = 64 };

typedef struct Layout {
  Arena *arena;
  FatbinSurvey *survey;
  bool is_final;
  Rewrite rewrite;
  FileRanges holes;
  uint32_t *new_index; // Each section's index in the new table of sections
} Layout;

bool piece_changes(const FoundFatbin *piece) {
  vec_each(entry, &piece->kept) {
    if (entry->repacked.bytes.data) return true;
  }
  return piece->kept.count < piece->fatbin.entries.count;
}

// Returns the fatbin's new contents and its mark, as spans to lay end to end.
static Spans parts_of(Arena *arena, const FoundFatbin *piece) {
  Spans parts = {0};
  if (piece_changes(piece))
    parts = fatbin_pieces(arena, &piece->kept);
  else
    vec_push(arena, &parts, piece->fatbin.bytes);
  if (piece->mark.size) vec_push(arena, &parts, piece->mark);
  return parts;
}

// Returns the alignment to give the fatbin that was at `address`: as much as it had, up to what its
// section asks. So aligning it never takes more room than it did.
static uint64_t alignment_of(const FatbinSection *store, uint64_t address) {
  uint64_t asked = store->section->header.sh_addralign;
  uint64_t bits = address | (asked > LEAST_ALIGNMENT ? asked : LEAST_ALIGNMENT);
  return bits & -bits;
}

static uint64_t address_of(const FatbinSection *store, const uint8_t *place) {
  return store->section->header.sh_addr + (uint64_t)(place - store->section->data.data);
}

// Gives each fatbin of a section its new place, in the same order. A section must have no gap cut
// out of its middle, for NVIDIA's tools. So the fatbins before the first pinned one move up to it,
// and the section then starts later. A section of an object cannot start later, so there they all
// move down.
static void place_pieces(const FatbinSurvey *survey, FatbinSection *store) {
  FoundFatbin *first = store->pieces.items, *end = first + store->pieces.count, *anchor = first;
  while (anchor < end && !anchor->is_pinned) anchor++;
  if (anchor == end || survey->is_object) anchor = first;
  const uint8_t *start = anchor == first ? store->section->data.data : anchor->fatbin.bytes.data,
                *next = start;
  for (FoundFatbin *piece = anchor; piece < end; piece++) {
    const uint8_t *old = piece->fatbin.bytes.data;
    piece->place = piece->is_pinned ? old
                                    : next + -address_of(store, next) %
                                                 alignment_of(store, address_of(store, old));
    next = piece->place + piece->size;
  }
  for (FoundFatbin *piece = anchor; piece-- > first;) {
    start -= piece->size;
    start -=
        address_of(store, start) % alignment_of(store, address_of(store, piece->fatbin.bytes.data));
    piece->place = start;
  }
  store->window = span_of(start, (size_t)(next - start));
}

static void add_hole(Layout *layout, const uint8_t *start, const uint8_t *end) {
  if (start < end) vec_push(layout->arena, &layout->holes, span_of(start, (size_t)(end - start)));
}

// Adds the new contents of one fatbin section to the rewrite, and notes the holes that they leave.
static void fill_store(Layout *layout, FatbinSection *store) {
  Arena *arena = layout->arena;
  Spans *parts = arena_array(arena, Spans, store->pieces.count);
  bool changes = false;
  vec_each(piece, &store->pieces) {
    parts[piece_at] = parts_of(arena, piece);
    vec_each(part, &parts[piece_at]) piece->size += part->size;
    piece->place = piece->fatbin.bytes.data;
    changes |= piece_changes(piece);
  }
  if (!changes) return;
  place_pieces(layout->survey, store);
  vec_push(arena, &layout->rewrite.blanks, store->section->data);
  vec_each(piece, &store->pieces) {
    const uint8_t *place = piece->place;
    vec_each(part, &parts[piece_at]) {
      vec_push(arena, &layout->rewrite.patches, (Patch){place, *part});
      place += part->size;
    }
  }
  add_hole(layout, store->section->data.data, store->window.data);
  add_hole(layout, end_of(store->window), end_of(store->section->data));
}

static void add_to_word(Layout *layout, const uint8_t *place, uint64_t change) {
  uint64_t word = 0;
  memcpy(&word, place, sizeof word);
  word += change;
  rewrite_set(&layout->rewrite, place, &word, sizeof word);
}

// Adds `change` to a pointer. Some linkers write an address both in the pointer's place and in its
// relocation, and then both are mended.
static void mend_pointer(Layout *layout, const FatbinMention *pointer, uint64_t change) {
  uint64_t address = pointer->section->header.sh_addr + pointer->offset;
  if (!change) return;
  if (pointer->addend) add_to_word(layout, pointer->addend, change);
  if (!layout->survey->is_object && !memcmp(pointer->word, &address, sizeof address))
    add_to_word(layout, pointer->word, change);
}

// Notes in a module's wrapper that the module has changed. In a shared library with no record of
// cuweld's, the wrapper keeps the module's old fingerprint, so that the files which were linked
// against it still recognise it. Elsewhere, a module that has lost code is marked as final.
static void mark_wrapper(Layout *layout, const FoundFatbin *piece, const FatbinMention *pointer) {
  const FatbinSurvey *survey = layout->survey;
  const uint8_t *wrapper = pointer->word - offsetof(Wrapper, fatbin);
  Span section = pointer->home->data, code = piece->fatbin.bytes;
  uint64_t offset = (uint64_t)(wrapper - section.data), mark = wrapper_mark(section, offset);
  if (wrapper_is_final(section, offset)) return;
  if (!survey->is_object && !survey->is_program && !survey->records.count &&
      !(layout->is_final && piece->loses_code)) {
    bool has_lost = piece->loses_code || mark >> SHRUNK_SHIFT == SHRUNK_WITH_LOSS;
    mark = module_fingerprint(code.data, code.size, mark) |
           (uint64_t)(has_lost ? SHRUNK_WITH_LOSS : SHRUNK_WHOLE) << SHRUNK_SHIFT;
    rewrite_set(&layout->rewrite, wrapper + offsetof(Wrapper, modules), &mark, sizeof mark);
  } else if (piece->loses_code) {
    rewrite_set(&layout->rewrite, wrapper + offsetof(Wrapper, modules), WRAPPER_FINAL_MARK,
                sizeof WRAPPER_FINAL_MARK);
  }
}

static void mend_wrappers(Layout *layout, const FatbinSection *store, const FoundFatbin *piece) {
  vec_each(pointer, &piece->wrappers) {
    mend_pointer(layout, pointer, (uint64_t)(piece->place - piece->fatbin.bytes.data));
    if (store->has_modules && piece_changes(piece)) mark_wrapper(layout, piece, pointer);
  }
}

// Returns the move that takes the section along, or NULL if it stays at its address.
static const MovedRange *move_of(const Layout *layout, const ElfSection *section) {
  return section && section->data.size ? rewrite_move_of(&layout->rewrite, section->data.data)
                                       : NULL;
}

static uint64_t address_gain(const Layout *layout, const ElfSection *section) {
  return move_of(layout, section) ? move_of(layout, section)->address_gain : 0;
}

// Mends the records of version 1 in a note section that moves, since each holds the distance from
// itself to its Unit.
static void mend_old_records(Layout *layout, const ElfSection *section) {
  Reader notes = reader_at(section->data, 0);
  for (ElfNote note; elf_next_note(&notes, &note);) {
    if (note_is_old_record(&note))
      add_to_word(layout, note.contents.data + offsetof(RecordHeader, unit),
                  -address_gain(layout, section));
  }
}

// Mends the dynamic section's addresses of the tables that move.
static void mend_dynamic(Layout *layout, const ElfSection *dynamic) {
  for (Reader rows = reader_at(dynamic->data, 0); reader_left(&rows) >= sizeof(Elf64_Dyn);) {
    uint64_t tag = read_u64(&rows), address = read_u64(&rows);
    if (tag != DT_HASH && tag != DT_GNU_HASH && tag != DT_SYMTAB && tag != DT_STRTAB &&
        tag != DT_VERSYM && tag != DT_VERDEF && tag != DT_VERNEED && tag != DT_RELA &&
        tag != DT_JMPREL && tag != TAG_RELR)
      continue;
    vec_each(section, &layout->survey->elf.sections) {
      if (move_of(layout, section) && section->header.sh_addr == address)
        add_to_word(layout, dynamic->data.data + rows.offset - sizeof address,
                    address_gain(layout, section));
    }
  }
}

// Mends all that names the sections which move to make room for a longer table of segments.
static void mend_moved(Layout *layout) {
  vec_each(mention, &layout->survey->note_mentions) {
    if (mention_is_pointer_to_note(mention))
      mend_pointer(layout, mention, address_gain(layout, mention->section));
  }
  vec_each(section, &layout->survey->elf.sections) {
    if (section->header.sh_type == SHT_DYNAMIC) mend_dynamic(layout, section);
    if (section->header.sh_type == SHT_NOTE && move_of(layout, section))
      mend_old_records(layout, section);
  }
}

static bool changes_order(const Layout *layout, const ElfSection *section) {
  return move_of(layout, section) && move_of(layout, section)->changes_order;
}

// Gives each section its new index. patchelf relies on a table that lists the sections in the order
// of their places, so an evicted section moves in the table too.
static void renumber(Layout *layout) {
  const ElfFile *elf = &layout->survey->elf;
  layout->new_index = arena_array(layout->arena, uint32_t, elf->sections.count);
  size_t before = 0; // The evicted sections come after the one with this index
  vec_each(move, &layout->rewrite.moves)
    vec_each(section, &elf->sections) {
      if (move->changes_order && section->header.sh_flags & SHF_ALLOC && section->data.size &&
          section->data.data < move->to)
        before = section_at;
    }
  uint32_t next = 0;
  vec_each(section, &elf->sections) {
    if (!changes_order(layout, section)) layout->new_index[section_at] = next++;
    if (section_at != before) continue;
    vec_each(moved, &elf->sections) {
      if (changes_order(layout, moved)) layout->new_index[moved_at] = next++;
    }
  }
}

static uint32_t renumbered(const Layout *layout, uint32_t index) {
  return index < layout->survey->elf.sections.count ? layout->new_index[index] : index;
}

// Moves a symbol in a fatbin section along with the fatbin that it names.
static void mend_symbol_in(const Layout *layout, const FatbinSection *store, Elf64_Sym *symbol) {
  Span old = store->section->data;
  uint64_t base = layout->survey->is_object ? 0 : store->section->header.sh_addr;
  if (symbol->st_value - base > old.size) return;
  const uint8_t *place = old.data + (symbol->st_value - base);
  const FoundFatbin *piece =
      ELF64_ST_TYPE(symbol->st_info) == STT_SECTION ? NULL : store_piece_at(store, place);
  size_t depth = piece ? (size_t)(place - piece->fatbin.bytes.data) : 0;
  place = piece ? piece->place + (depth < piece->size ? depth : piece->size) : store->window.data;
  symbol->st_value = base + (uint64_t)(place - old.data);
  if (piece && !depth && symbol->st_size > piece->size) symbol->st_size = piece->size;
}

static void mend_symbols(Context *ctx, Layout *layout, uint32_t type) {
  const ElfFile *elf = &layout->survey->elf;
  const ElfSection *table = elf_section_of_type(elf, type);
  ElfSymbols symbols = {0};
  elf_symbols(ctx, elf, type, &symbols); // It cannot fail, since the survey has read them
  Elf64_Sym *rows =
      symbols.count ? arena_copy(layout->arena, table->data.data, table->data.size) : NULL;
  vec_each(symbol, &symbols) {
    const ElfSection *section = elf_section_at(elf, symbol->section);
    const FatbinSection *store = survey_store(layout->survey, section);
    Elf64_Sym *row = &rows[symbol_at];
    if (store) mend_symbol_in(layout, store, row);
    row->st_value += address_gain(layout, section);
    if (row->st_shndx < SHN_LORESERVE) row->st_shndx = (uint16_t)renumbered(layout, row->st_shndx);
  }
  if (rows)
    vec_push(layout->arena, &layout->rewrite.patches,
             (Patch){table->data.data, span_of(rows, table->data.size)});
}

static uint64_t new_offset(const Layout *layout, uint64_t offset) {
  Span file = layout->rewrite.source;
  return rewrite_offset(&layout->rewrite, file.data + (offset < file.size ? offset : file.size));
}

// Returns a section's offset in the old file, with one correction. mold gives the offset 0 to a
// section that takes no room in the file, such as .bss. patchelf then copies the section's size in
// bytes from there, which a shrunk file may not have. So it gets the offset that other linkers
// give.
static uint64_t old_offset(const Layout *layout, const Elf64_Shdr *header) {
  if (header->sh_type != SHT_NOBITS || header->sh_offset ||
      header->sh_size <= rewrite_size(&layout->rewrite))
    return header->sh_offset;
  Segments segments = segments_read(layout->arena, &layout->survey->elf);
  vec_each(segment, &segments) {
    uint64_t depth = header->sh_addr - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && depth <= segment->p_memsz)
      return segment->p_offset + (depth < segment->p_filesz ? depth : segment->p_filesz);
  }
  return 0;
}

static Elf64_Shdr new_header(const Layout *layout, const ElfSection *section) {
  Elf64_Shdr header = section->header;
  header.sh_offset = old_offset(layout, &header);
  const FatbinSection *store = survey_store(layout->survey, section);
  if (store) {
    header.sh_addr += (uint64_t)(store->window.data - section->data.data);
    header.sh_offset += (uint64_t)(store->window.data - section->data.data);
    header.sh_size = store->window.size;
  }
  header.sh_addr += address_gain(layout, section);
  header.sh_offset = new_offset(layout, header.sh_offset);
  header.sh_link = renumbered(layout, header.sh_link);
  if (header.sh_flags & SHF_INFO_LINK || header.sh_type == SHT_RELA || header.sh_type == SHT_REL)
    header.sh_info = renumbered(layout, header.sh_info);
  return header;
}

static void write_tables(Layout *layout, Elf64_Ehdr header) {
  const ElfFile *elf = &layout->survey->elf;
  Elf64_Shdr *rows = arena_array(layout->arena, Elf64_Shdr, elf->sections.count);
  vec_each(section, &elf->sections)
    rows[layout->new_index[section_at]] = new_header(layout, section);
  vec_push(
      layout->arena, &layout->rewrite.patches,
      (Patch){elf->bytes.data + header.e_shoff, span_of(rows, elf->sections.count * sizeof *rows)});
  header.e_shoff = new_offset(layout, header.e_shoff);
  header.e_phoff = new_offset(layout, header.e_phoff);
  if (header.e_shstrndx < SHN_LORESERVE)
    header.e_shstrndx = (uint16_t)renumbered(layout, header.e_shstrndx);
  rewrite_set(&layout->rewrite, elf->bytes.data, &header, sizeof header);
}

// Cuts the holes out of an object. An object has no addresses, so a cut only has to keep the
// alignment of what follows it.
static void cut_object(Layout *layout) {
  vec_each(hole, &layout->holes) {
    size_t size = hole->size / MOST_OBJECT_ALIGNMENT * MOST_OBJECT_ALIGNMENT;
    if (size) vec_push(layout->arena, &layout->rewrite.cuts, span_of(hole->data, size));
  }
}

Rewrite lay_out(Context *ctx, FatbinSurvey *survey, bool is_final) {
  Layout layout = {ctx->arena, survey, is_final,
                   .rewrite = {ctx->arena, .source = survey->elf.bytes}};
  Elf64_Ehdr header = survey->elf.header;
  vec_each(store, &survey->stores) fill_store(&layout, store);
  if (!layout.rewrite.blanks.count) return layout.rewrite;
  if (survey->is_object)
    cut_object(&layout);
  else
    header.e_phnum = segments_cut(ctx, survey, &layout.holes, &layout.rewrite);
  renumber(&layout);
  each_piece(store, piece, survey) mend_wrappers(&layout, store, piece);
  mend_moved(&layout);
  mend_symbols(ctx, &layout, SHT_SYMTAB);
  mend_symbols(ctx, &layout, SHT_DYNSYM);
  write_tables(&layout, header);
  return layout.rewrite;
}
