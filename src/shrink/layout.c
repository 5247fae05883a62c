// Lays out the shrunk host file. The new fatbins move together within their section, which leaves
// *holes* at its ends for segments.c to cut out. Every pointer, symbol and table that names
// something which has moved is then mended.
#include "shrink/private.h"

#include "runtime/runtime.h"

#include <string.h>

enum { LEAST_ALIGNMENT = 8, MOST_OBJECT_ALIGNMENT = 64 };

typedef struct FileLayout {
  Arena *arena;
  FatbinSurvey *survey;
  bool is_final;
  Rewrite rewrite;
  FileRanges holes;
  uint32_t *new_index; // Each section's index in the new table of sections
} FileLayout;

static bool fatbin_changes(const FoundFatbin *found) {
  vec_each(entry, &found->kept) {
    if (entry->repacked.bytes.data) return true;
  }
  return found->kept.count < found->fatbin.entries.count;
}

// Returns the fatbin's new contents and its mark, as spans to lay end to end.
static Spans new_contents(Arena *arena, const FoundFatbin *found) {
  Spans spans = {0};
  if (fatbin_changes(found))
    spans = fatbin_pieces(arena, &found->kept);
  else
    vec_push(arena, &spans, found->fatbin.bytes);
  if (found->mark.size) vec_push(arena, &spans, found->mark);
  return spans;
}

// Returns the alignment to give the fatbin that was at `address`: as much as it had, up to what its
// section asks. So aligning it never takes more room than it did.
static uint64_t alignment_of(const FatbinSection *holder, uint64_t address) {
  uint64_t asked = holder->section->header.sh_addralign;
  uint64_t bits = address | (asked > LEAST_ALIGNMENT ? asked : LEAST_ALIGNMENT);
  return bits & -bits;
}

static uint64_t address_of(const FatbinSection *holder, const uint8_t *place) {
  return holder->section->header.sh_addr + (uint64_t)(place - holder->section->data.data);
}

// Gives each fatbin of a section its new place, in the same order. A section must have no gap cut
// out of its middle, for NVIDIA's tools. So the fatbins before the first pinned one move up to it,
// and the section then starts later. A section of an object cannot start later, so there they all
// move down.
static void place_fatbins(const FatbinSurvey *survey, FatbinSection *holder) {
  FoundFatbin *first = holder->fatbins.items, *end = first + holder->fatbins.count, *anchor = first;
  while (anchor < end && !anchor->is_pinned) anchor++;
  if (anchor == end || survey->is_object) anchor = first;
  const uint8_t *start = anchor == first ? holder->section->data.data : anchor->fatbin.bytes.data,
                *next = start;
  for (FoundFatbin *found = anchor; found < end; found++) {
    const uint8_t *old = found->fatbin.bytes.data;
    found->place = found->is_pinned ? old
                                    : next + -address_of(holder, next) %
                                                 alignment_of(holder, address_of(holder, old));
    next = found->place + found->size;
  }
  for (FoundFatbin *found = anchor; found-- > first;) {
    start -= found->size;
    start -= address_of(holder, start) %
             alignment_of(holder, address_of(holder, found->fatbin.bytes.data));
    found->place = start;
  }
  holder->window = span_of(start, (size_t)(next - start));
}

static void add_hole(FileLayout *layout, const uint8_t *start, const uint8_t *end) {
  if (start < end) vec_push(layout->arena, &layout->holes, span_of(start, (size_t)(end - start)));
}

// Adds the new contents of one fatbin section to the rewrite, and notes the holes that they leave.
static void fill_section(FileLayout *layout, FatbinSection *holder) {
  Arena *arena = layout->arena;
  Spans *spans = arena_array(arena, Spans, holder->fatbins.count);
  bool changes = false;
  vec_each(found, &holder->fatbins) {
    spans[found_at] = new_contents(arena, found);
    vec_each(span, &spans[found_at]) found->size += span->size;
    found->place = found->fatbin.bytes.data;
    changes |= fatbin_changes(found);
  }
  if (!changes) return;
  place_fatbins(layout->survey, holder);
  vec_push(arena, &layout->rewrite.blanks, holder->section->data);
  vec_each(found, &holder->fatbins) {
    const uint8_t *place = found->place;
    vec_each(span, &spans[found_at]) {
      vec_push(arena, &layout->rewrite.patches, (Patch){place, *span});
      place += span->size;
    }
  }
  add_hole(layout, holder->section->data.data, holder->window.data);
  add_hole(layout, end_of(holder->window), end_of(holder->section->data));
}

static void add_to_word(FileLayout *layout, const uint8_t *place, uint64_t change) {
  uint64_t word = 0;
  memcpy(&word, place, sizeof word);
  word += change;
  rewrite_set(&layout->rewrite, place, &word, sizeof word);
}

// Adds `change` to a pointer. Some linkers write an address both in the pointer's place and in its
// relocation, and then both are mended.
static void mend_pointer(FileLayout *layout, const FatbinMention *pointer, uint64_t change) {
  uint64_t address = pointer->section->header.sh_addr + pointer->offset;
  if (!change) return;
  if (pointer->addend) add_to_word(layout, pointer->addend, change);
  if (!layout->survey->is_object && !memcmp(pointer->word, &address, sizeof address))
    add_to_word(layout, pointer->word, change);
}

// Notes in a module's wrapper that the module has changed. In a shared library with no record of
// cuweld's, the wrapper keeps the module's old fingerprint, so that the files which were linked
// against it still recognise it. Elsewhere, a module that has lost code is marked as final.
static void mark_wrapper(FileLayout *layout, const FoundFatbin *found,
                         const FatbinMention *pointer) {
  const FatbinSurvey *survey = layout->survey;
  const uint8_t *wrapper = pointer->word - offsetof(Wrapper, fatbin);
  Span section = pointer->home->data, code = found->fatbin.bytes;
  uint64_t offset = (uint64_t)(wrapper - section.data), mark = wrapper_mark(section, offset);
  if (wrapper_is_final(section, offset)) return;
  if (!survey->is_object && !survey->is_program && !survey->records.count &&
      !(layout->is_final && found->loses_code)) {
    bool has_lost = found->loses_code || mark >> SHRUNK_SHIFT == SHRUNK_WITH_LOSS;
    mark = module_fingerprint(code.data, code.size, mark) |
           (uint64_t)(has_lost ? SHRUNK_WITH_LOSS : SHRUNK_WHOLE) << SHRUNK_SHIFT;
    rewrite_set(&layout->rewrite, wrapper + offsetof(Wrapper, modules), &mark, sizeof mark);
  } else if (found->loses_code) {
    rewrite_set(&layout->rewrite, wrapper + offsetof(Wrapper, modules), WRAPPER_FINAL_MARK,
                sizeof WRAPPER_FINAL_MARK);
  }
}

static void mend_wrappers(FileLayout *layout, const FatbinSection *holder,
                          const FoundFatbin *found) {
  vec_each(pointer, &found->wrappers) {
    mend_pointer(layout, pointer, (uint64_t)(found->place - found->fatbin.bytes.data));
    if (holder->has_modules && fatbin_changes(found)) mark_wrapper(layout, found, pointer);
  }
}

// Returns the move that takes the section along, or NULL if it stays at its address.
static const MovedRange *move_of(const FileLayout *layout, const ElfSection *section) {
  return section && section->data.size ? rewrite_move_of(&layout->rewrite, section->data.data)
                                       : NULL;
}

static uint64_t address_gain(const FileLayout *layout, const ElfSection *section) {
  return move_of(layout, section) ? move_of(layout, section)->address_gain : 0;
}

// Mends the records of version 1 in a note section that moves, since each holds the distance from
// itself to its Unit.
static void mend_old_records(FileLayout *layout, const ElfSection *section) {
  Reader notes = reader_at(section->data, 0);
  for (ElfNote note; elf_next_note(&notes, &note);) {
    if (note_is_old_record(&note))
      add_to_word(layout, note.contents.data + offsetof(RecordHeader, unit),
                  -address_gain(layout, section));
  }
}

// Mends the dynamic section's addresses of the tables that move.
static void mend_dynamic(FileLayout *layout, const ElfSection *dynamic) {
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
static void mend_moved(FileLayout *layout) {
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

static bool changes_order(const FileLayout *layout, const ElfSection *section) {
  return move_of(layout, section) && move_of(layout, section)->changes_order;
}

// Gives each section its new index. patchelf relies on a table that lists the sections in the order
// of their places, so an evicted section moves in the table too.
static void renumber(FileLayout *layout) {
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

static uint32_t renumbered(const FileLayout *layout, uint32_t index) {
  return index < layout->survey->elf.sections.count ? layout->new_index[index] : index;
}

// Moves a symbol in a fatbin section along with the fatbin that it names.
static void mend_symbol_in(const FileLayout *layout, const FatbinSection *holder,
                           Elf64_Sym *symbol) {
  Span old = holder->section->data;
  uint64_t base = layout->survey->is_object ? 0 : holder->section->header.sh_addr;
  if (symbol->st_value - base > old.size) return;
  const uint8_t *place = old.data + (symbol->st_value - base);
  const FoundFatbin *found =
      ELF64_ST_TYPE(symbol->st_info) == STT_SECTION ? NULL : section_fatbin_at(holder, place);
  size_t depth = found ? (size_t)(place - found->fatbin.bytes.data) : 0;
  place = found ? found->place + (depth < found->size ? depth : found->size) : holder->window.data;
  symbol->st_value = base + (uint64_t)(place - old.data);
  if (found && !depth && symbol->st_size > found->size) symbol->st_size = found->size;
}

static void mend_symbols(Context *ctx, FileLayout *layout, uint32_t type) {
  const ElfFile *elf = &layout->survey->elf;
  const ElfSection *table = elf_section_of_type(elf, type);
  ElfSymbols symbols = {0};
  elf_symbols(ctx, elf, type, &symbols); // It cannot fail, since the survey has read them
  Elf64_Sym *rows =
      symbols.count ? arena_copy(layout->arena, table->data.data, table->data.size) : NULL;
  vec_each(symbol, &symbols) {
    const ElfSection *section = elf_section_at(elf, symbol->section);
    const FatbinSection *holder = survey_section(layout->survey, section);
    Elf64_Sym *row = &rows[symbol_at];
    if (holder) mend_symbol_in(layout, holder, row);
    row->st_value += address_gain(layout, section);
    if (row->st_shndx < SHN_LORESERVE) row->st_shndx = (uint16_t)renumbered(layout, row->st_shndx);
  }
  if (rows)
    vec_push(layout->arena, &layout->rewrite.patches,
             (Patch){table->data.data, span_of(rows, table->data.size)});
}

static uint64_t new_offset(const FileLayout *layout, uint64_t offset) {
  Span file = layout->rewrite.source;
  return rewrite_offset(&layout->rewrite, file.data + (offset < file.size ? offset : file.size));
}

// Returns a section's offset in the old file, with one correction. mold gives the offset 0 to a
// section that takes no room in the file, such as .bss. patchelf then copies the section's size in
// bytes from there, which a shrunk file may not have. So it gets the offset that other linkers
// give.
static uint64_t old_offset(const FileLayout *layout, const Elf64_Shdr *header) {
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

static Elf64_Shdr new_header(const FileLayout *layout, const ElfSection *section) {
  Elf64_Shdr header = section->header;
  header.sh_offset = old_offset(layout, &header);
  const FatbinSection *holder = survey_section(layout->survey, section);
  if (holder) {
    header.sh_addr += (uint64_t)(holder->window.data - section->data.data);
    header.sh_offset += (uint64_t)(holder->window.data - section->data.data);
    header.sh_size = holder->window.size;
  }
  header.sh_addr += address_gain(layout, section);
  header.sh_offset = new_offset(layout, header.sh_offset);
  header.sh_link = renumbered(layout, header.sh_link);
  if (header.sh_flags & SHF_INFO_LINK || header.sh_type == SHT_RELA || header.sh_type == SHT_REL)
    header.sh_info = renumbered(layout, header.sh_info);
  return header;
}

static void write_tables(FileLayout *layout, Elf64_Ehdr header) {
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
static void cut_object(FileLayout *layout) {
  vec_each(hole, &layout->holes) {
    size_t size = hole->size / MOST_OBJECT_ALIGNMENT * MOST_OBJECT_ALIGNMENT;
    if (size) vec_push(layout->arena, &layout->rewrite.cuts, span_of(hole->data, size));
  }
}

Rewrite lay_out(Context *ctx, FatbinSurvey *survey, bool is_final) {
  FileLayout layout = {ctx->arena, survey, is_final,
                       .rewrite = {ctx->arena, .source = survey->elf.bytes}};
  Elf64_Ehdr header = survey->elf.header;
  vec_each(holder, &survey->fatbin_sections) fill_section(&layout, holder);
  if (!layout.rewrite.blanks.count) return layout.rewrite;
  if (survey->is_object)
    cut_object(&layout);
  else
    header.e_phnum = segments_cut(ctx, survey, &layout.holes, &layout.rewrite);
  renumber(&layout);
  each_fatbin(holder, found, survey) mend_wrappers(&layout, holder, found);
  mend_moved(&layout);
  mend_symbols(ctx, &layout, SHT_SYMTAB);
  mend_symbols(ctx, &layout, SHT_DYNSYM);
  write_tables(&layout, header);
  return layout.rewrite;
}
