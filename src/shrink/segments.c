// A hole in the middle of a segment splits it in two, so the table of segments grows. strip,
// patchelf and older kernels all expect that table to stay where it is, after the file's header. So
// the sections right behind it make room: they are notes and the dynamic linker's tables, which no
// code names, and they move to the end of a hole.
#include "shrink/segments.h"

#include "runtime/record.h"

enum {
  X86_PAGE = 4 << 10,
  LARGEST_ARM_PAGE = 64 << 10,
  MOVED_ALIGNMENT = 64,
  MOST_SPLITS = 8,
  NOTE_HEADER_SIZE = 16
};

typedef struct Hole {
  uint64_t start, end; // In the file
  const Elf64_Phdr *segment;
} Hole;

typedef VEC(Hole) Holes;

typedef struct Cutter {
  Arena *arena;
  const Survey *survey;
  Segments segments;
  uint64_t unit; // A cut is a multiple of this
  Holes holes;
  uint64_t moved_start, moved_end, moved_to, moved_by;
} Cutter;

Segments segments_read(Arena *arena, const ElfFile *elf) {
  size_t count = elf->header.e_phnum;
  if (!count) return (Segments){0};
  return (Segments){
      arena_copy(arena, elf->bytes.data + elf->header.e_phoff, count * sizeof(Elf64_Phdr)), count,
      count};
}

bool note_is_old_record(const ElfNote *note) {
  Reader version = reader_at(note->contents, 0);
  return note->type == RECORD_NOTE_TYPE &&
         span_equal(note->owner, span_of(RECORD_OWNER, sizeof RECORD_OWNER)) &&
         note->contents.size >= sizeof(RecordHeader) && read_u32(&version) == 1;
}

bool mention_is_pointer_to_note(const Mention *mention) {
  if (!mention->word || !mention->is_guess) return mention->word;
  Reader notes = reader_at(mention->section->data, 0);
  for (ElfNote note; elf_next_note(&notes, &note);)
    if (note_is_old_record(&note) &&
        note.contents.data == mention->section->data.data + mention->offset)
      return true;
  return false;
}

static uint64_t segment_end(const Elf64_Phdr *segment) {
  return segment->p_offset + segment->p_filesz;
}

static bool overlaps(uint64_t offset, uint64_t size, uint64_t start, uint64_t end) {
  return size && offset < end && offset + size > start;
}

static uint64_t table_end(const Cutter *cutter) {
  return cutter->survey->elf.header.e_phoff + cutter->segments.count * sizeof(Elf64_Phdr);
}

// The loaded segment that holds all of a range of the file, if no other segment has a part of it.
static const Elf64_Phdr *only_segment_of(const Cutter *cutter, uint64_t start, uint64_t end) {
  const Elf64_Phdr *found = NULL;
  vec_each(segment, &cutter->segments) {
    if (!overlaps(segment->p_offset, segment->p_filesz, start, end)) continue;
    if (found || segment->p_type != PT_LOAD || segment->p_offset > start ||
        segment_end(segment) < end)
      return NULL;
    found = segment;
  }
  return found;
}

static bool splits(const Hole *hole) {
  const Elf64_Phdr *segment = hole->segment;
  return hole->start > segment->p_offset && hole->end < segment->p_offset + segment->p_memsz;
}

// Something appended, such as a packed Python program, may find its parts by their offsets.
static bool has_appendix(const Cutter *cutter) {
  const ElfFile *elf = &cutter->survey->elf;
  uint64_t end = elf->header.e_shoff + elf->sections.count * sizeof(Elf64_Shdr);
  vec_each(segment, &cutter->segments) {
    if (segment_end(segment) > end) end = segment_end(segment);
  }
  vec_each(section, &elf->sections) {
    if (section->data.size && section->header.sh_offset + section->data.size > end)
      end = section->header.sh_offset + section->data.size;
  }
  while (end < elf->bytes.size && !elf->bytes.data[end]) end++;
  return end < elf->bytes.size;
}

// cuweld's own code looks at the place where its note was, and copes if the note has gone.
static bool is_named(const Survey *survey, const ElfSection *note) {
  vec_each(mention, &survey->note_mentions) {
    if (mention->section == note && !mention_is_pointer_to_note(mention) &&
        !str_equal(note->name, RECORD_SECTION) &&
        (!mention->is_guess || mention->offset == 0 || mention->offset == NOTE_HEADER_SIZE))
      return true;
  }
  return false;
}

static bool can_move(const Survey *survey, const ElfSection *section) {
  uint32_t type = section->header.sh_type;
  if (!(section->header.sh_flags & SHF_ALLOC) || section->header.sh_addralign > MOVED_ALIGNMENT)
    return false;
  if (type == SHT_NOTE) return !is_named(survey, section);
  return str_equal(section->name, ".interp") || type == SHT_HASH || type == SHT_GNU_HASH ||
         type == SHT_DYNSYM || type == SHT_STRTAB || type == SHT_GNU_versym ||
         type == SHT_GNU_verdef || type == SHT_GNU_verneed;
}

static bool describes_movable(const Elf64_Phdr *segment) {
  return segment->p_type == PT_INTERP || segment->p_type == PT_NOTE ||
         segment->p_type == PT_GNU_PROPERTY;
}

static void widen(Cutter *cutter, uint64_t offset, uint64_t size) {
  if (!cutter->moved_end || offset < cutter->moved_start) cutter->moved_start = offset;
  if (offset + size > cutter->moved_end) cutter->moved_end = offset + size;
}

// Finds the sections that lie where the table's new rows go, with all that share a segment of
// notes.
static bool find_room(Cutter *cutter, size_t rows) {
  const ElfFile *elf = &cutter->survey->elf;
  uint64_t start = table_end(cutter), needed = start + rows * sizeof(Elf64_Phdr), end = 0;
  bool is_loaded = false;
  cutter->moved_start = cutter->moved_end = 0;
  while (rows && (!end || end < cutter->moved_end)) {
    end = needed > cutter->moved_end ? needed : cutter->moved_end;
    vec_each(section, &elf->sections) {
      if (!overlaps(section->header.sh_offset, section->data.size, start, end)) continue;
      if (!can_move(cutter->survey, section)) return false;
      widen(cutter, section->header.sh_offset, section->data.size);
    }
    is_loaded = false;
    vec_each(segment, &cutter->segments) {
      if (!overlaps(segment->p_offset, segment->p_filesz, start, end)) continue;
      if (describes_movable(segment))
        widen(cutter, segment->p_offset, segment->p_filesz);
      else if (segment->p_type != PT_LOAD)
        return false;
      else
        is_loaded |= segment->p_offset <= elf->header.e_phoff && segment_end(segment) >= end;
    }
  }
  return !rows ||
         (is_loaded && end <= elf->bytes.size &&
          (!cutter->moved_end || cutter->moved_start >= start) &&
          !overlaps(elf->header.e_shoff, elf->sections.count * sizeof(Elf64_Shdr), start, end));
}

static uint64_t address_in(const Elf64_Phdr *segment, uint64_t offset) {
  return segment->p_vaddr + (offset - segment->p_offset);
}

static uint64_t moved_address(const Cutter *cutter) {
  vec_each(segment, &cutter->segments) {
    if (segment->p_type == PT_LOAD &&
        overlaps(segment->p_offset, segment->p_filesz, cutter->moved_start, cutter->moved_end))
      return address_in(segment, cutter->moved_start);
  }
  return 0;
}

static bool take_in_moved(Cutter *cutter, Hole *hole) {
  uint64_t size = cutter->moved_end - cutter->moved_start, from = moved_address(cutter);
  if (hole->end - hole->start < size + MOVED_ALIGNMENT + cutter->unit) return false;
  hole->end -= size;
  hole->end -= (address_in(hole->segment, hole->end) - from) % MOVED_ALIGNMENT;
  cutter->moved_to = hole->end;
  cutter->moved_by = address_in(hole->segment, hole->end) - from;
  return true;
}

// Takes the largest holes that split a segment, `most` at most, and all that split none.
static bool choose_holes(Cutter *cutter, const Holes *by_size, size_t most) {
  size_t rows = 0, largest = 0;
  cutter->holes = (Holes){0};
  vec_each(hole, by_size) {
    if (splits(hole) && rows == most) continue;
    if (splits(hole) && !rows++) largest = cutter->holes.count;
    vec_push(cutter->arena, &cutter->holes, *hole);
  }
  return find_room(cutter, rows) &&
         (!cutter->moved_end || take_in_moved(cutter, &cutter->holes.items[largest]));
}

static int compare_sizes(const void *left, const void *right) {
  const Hole *a = left, *b = right;
  uint64_t first = a->end - a->start, second = b->end - b->start;
  return first != second ? (first < second) - (first > second)
                         : (a->start > b->start) - (a->start < b->start);
}

static int compare_starts(const void *left, const void *right) {
  const Hole *a = left, *b = right;
  return (a->start > b->start) - (a->start < b->start);
}

// Holes that touch, at the end of one section and the start of the next, are one.
static Holes usable_holes(const Cutter *cutter, const Stretches *stretches) {
  Holes all = {0}, usable = {0};
  vec_each(stretch, stretches) {
    uint64_t start = (uint64_t)(stretch->data - cutter->survey->elf.bytes.data);
    if (all.count && vec_last(&all)->end == start)
      vec_last(&all)->end += stretch->size;
    else
      vec_push(cutter->arena, &all, (Hole){start, .end = start + stretch->size});
  }
  vec_each(hole, &all) {
    hole->segment = only_segment_of(cutter, hole->start, hole->end);
    if (hole->segment && hole->end - hole->start >= cutter->unit)
      vec_push(cutter->arena, &usable, *hole);
  }
  vec_sort(&usable, compare_sizes);
  return usable;
}

// An offset and its address must agree within a page. Linkers often ask for more than that.
static uint64_t unit_of(const ElfFile *elf, const Segments *segments) {
  uint64_t page = elf->header.e_machine == EM_AARCH64 ? LARGEST_ARM_PAGE : X86_PAGE,
           unit = X86_PAGE;
  vec_each(segment, segments) {
    if (segment->p_type == PT_LOAD && segment->p_align > unit)
      unit = segment->p_align < page ? segment->p_align : page;
  }
  vec_each(section, &elf->sections) {
    if (section->header.sh_addralign > unit) unit = section->header.sh_addralign;
  }
  return unit;
}

static Elf64_Phdr part_of(Elf64_Phdr segment, uint64_t start, uint64_t end, bool is_last) {
  uint64_t skipped = start - segment.p_offset;
  segment.p_offset = start;
  segment.p_vaddr += skipped;
  segment.p_paddr += skipped;
  segment.p_filesz = end - start;
  segment.p_memsz = is_last ? segment.p_memsz - skipped : end - start;
  return segment;
}

static void add_parts(const Cutter *cutter, const Elf64_Phdr *segment, Segments *table) {
  uint64_t start = segment->p_offset;
  vec_each(hole, &cutter->holes) {
    if (hole->segment != segment) continue;
    if (hole->start > start)
      vec_push(cutter->arena, table, part_of(*segment, start, hole->start, false));
    start = hole->end;
  }
  Elf64_Phdr last = part_of(*segment, start, segment_end(segment), true);
  if (last.p_memsz || start == segment->p_offset) vec_push(cutter->arena, table, last);
}

// llvm-strip places a loaded segment by the first row that starts where it does, at that row's
// alignment. So the rows of moved notes go last, and INTERP, which may not, gets a page's
// alignment.
static Segments new_table(const Cutter *cutter, const Rewrite *rewrite) {
  Segments table = {0}, notes = {0};
  vec_each(segment, &cutter->segments) {
    bool is_moved_note =
        describes_movable(segment) && segment->p_type != PT_INTERP &&
        overlaps(segment->p_offset, segment->p_filesz, cutter->moved_start, cutter->moved_end);
    add_parts(cutter, segment, is_moved_note ? &notes : &table);
  }
  vec_each(note, &notes) vec_push(cutter->arena, &table, *note);
  vec_each(row, &table) {
    if (row->p_type == PT_PHDR) row->p_filesz = row->p_memsz = table.count * sizeof *row;
    if (row->p_offset > rewrite->source.size) continue;
    const uint8_t *place = rewrite->source.data + row->p_offset;
    if (lies_in(place, rewrite->moved)) {
      row->p_vaddr += cutter->moved_by;
      row->p_paddr += cutter->moved_by;
      if (row->p_type == PT_INTERP) row->p_align = cutter->unit;
    }
    row->p_offset = rewrite_offset(rewrite, place);
    if (row->p_type == PT_LOAD && row->p_align > cutter->unit &&
        (row->p_vaddr - row->p_offset) % row->p_align)
      row->p_align = cutter->unit;
  }
  return table;
}

static void note_uncut(Context *ctx, const Survey *survey, const char *why) {
  report_detail(
      ctx,
      report(ctx, SEVERITY_NOTE, "gap-not-closed",
             "%s keeps zeros where device code was, so that only a zip of it gains their size",
             survey->elf.name),
      "%s", why);
}

uint16_t segments_cut(Context *ctx, const Survey *survey, const Stretches *holes, Rewrite *rewrite,
                      uint64_t *moved_by) {
  const ElfFile *elf = &survey->elf;
  Cutter cutter = {ctx->arena, survey, .segments = segments_read(ctx->arena, elf)};
  cutter.unit = unit_of(elf, &cutter.segments);
  Holes usable = usable_holes(&cutter, holes);
  if (!usable.count) return elf->header.e_phnum;
  if (has_appendix(&cutter) || elf->sections.count >= SHN_LORESERVE ||
      cutter.segments.count + MOST_SPLITS >= PN_XNUM) {
    note_uncut(ctx, survey, "something is appended to the file, or its tables are too long");
    return elf->header.e_phnum;
  }
  for (size_t most = MOST_SPLITS; !choose_holes(&cutter, &usable, most);) most--;
  if (!cutter.holes.count && usable.items[0].end - usable.items[0].start > 16 * cutter.unit)
    note_uncut(ctx, survey, "the table of segments has no room to grow");
  vec_sort(&cutter.holes, compare_starts);
  vec_each(hole, &cutter.holes)
    vec_push(ctx->arena, &rewrite->cuts,
             span_of(elf->bytes.data + hole->start,
                     (hole->end - hole->start) / cutter.unit * cutter.unit));
  if (cutter.moved_end) {
    rewrite->moved =
        span_of(elf->bytes.data + cutter.moved_start, cutter.moved_end - cutter.moved_start);
    rewrite->moved_to = elf->bytes.data + cutter.moved_to;
    vec_push(ctx->arena, &rewrite->blanks, rewrite->moved);
  }
  *moved_by = cutter.moved_by;
  Segments table = new_table(&cutter, rewrite);
  rewrite_set(rewrite, elf->bytes.data + elf->header.e_phoff, table.items,
              table.count * sizeof *table.items);
  return (uint16_t)table.count;
}
