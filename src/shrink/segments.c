// Cuts holes out of a program or shared library, while every address of its code and data stays. A
// hole in the middle of a loaded segment splits that segment in two, so the table of segments
// grows. headroom.c finds the room for that.
#include "shrink/private.h"

enum { MOST_SPLITS = 8 };

// A range of the file that shrinking has freed, and the loaded segment that it lies in.
typedef struct SegmentHole {
  uint64_t start, end; // In the file
  const Elf64_Phdr *segment;
} SegmentHole;

typedef VEC(SegmentHole) SegmentHoles;

typedef struct HoleCutter {
  Arena *arena;
  const FatbinSurvey *survey;
  Segments segments;
  uint64_t unit; // The size of a cut must be a multiple of this
  SegmentHoles holes;
  SegmentTableRoom room;
  uint64_t evicted_to, evicted_gain; // The evicted sections' new offset, and the rise in address
} HoleCutter;

// Returns the loaded segment that holds a whole range of the file. Returns NULL if there is none,
// or if another segment overlaps the range too.
static const Elf64_Phdr *only_segment_of(const HoleCutter *cutter, uint64_t start, uint64_t end) {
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

// Returns whether cutting the hole would leave some of its segment on either side.
static bool splits(const SegmentHole *hole) {
  const Elf64_Phdr *segment = hole->segment;
  return hole->start > segment->p_offset && hole->end < segment->p_offset + segment->p_memsz;
}

// Returns whether data follows the file's last section, segment and table. Such data, as a packed
// Python program's, may be found by its offset, so nothing before it may be cut.
static bool has_appendix(const HoleCutter *cutter) {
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

static uint64_t address_in(const Elf64_Phdr *segment, uint64_t offset) {
  return segment->p_vaddr + (offset - segment->p_offset);
}

// Puts the evicted sections at the end of a hole. Returns false if the hole is too small.
static bool take_in_evicted(HoleCutter *cutter, SegmentHole *hole) {
  Span evicted = cutter->room.evicted;
  uint64_t from =
      address_in(cutter->room.segment, (uint64_t)(evicted.data - cutter->survey->elf.bytes.data));
  if (hole->end - hole->start < evicted.size + MOVED_ALIGNMENT + cutter->unit) return false;
  hole->end -= evicted.size;
  hole->end -= (address_in(hole->segment, hole->end) - from) % MOVED_ALIGNMENT;
  cutter->evicted_to = hole->end;
  cutter->evicted_gain = address_in(hole->segment, hole->end) - from;
  return true;
}

// Chooses the holes to cut: all that split no segment, and up to `most` of the largest that do.
// Returns false if the table of segments has no room for that many more rows.
static bool choose_holes(HoleCutter *cutter, const SegmentHoles *by_size, size_t most) {
  size_t rows = 0, largest = 0;
  cutter->holes = (SegmentHoles){0};
  vec_each(hole, by_size) {
    if (splits(hole) && rows == most) continue;
    if (splits(hole) && !rows++) largest = cutter->holes.count;
    vec_push(cutter->arena, &cutter->holes, *hole);
  }
  return headroom_find(cutter->arena, cutter->survey, &cutter->segments, rows, &cutter->room) &&
         (!cutter->room.evicted.size || take_in_evicted(cutter, &cutter->holes.items[largest]));
}

static int compare_sizes(const void *left, const void *right) {
  const SegmentHole *a = left, *b = right;
  uint64_t first = a->end - a->start, second = b->end - b->start;
  return first != second ? (first < second) - (first > second)
                         : (a->start > b->start) - (a->start < b->start);
}

static int compare_starts(const void *left, const void *right) {
  const SegmentHole *a = left, *b = right;
  return (a->start > b->start) - (a->start < b->start);
}

// Returns the holes that are large enough to cut, the largest first. Two that touch, at the end of
// one section and the start of the next, become one.
static SegmentHoles usable_holes(const HoleCutter *cutter, const FileRanges *stretches) {
  SegmentHoles all = {0}, usable = {0};
  vec_each(stretch, stretches) {
    uint64_t start = (uint64_t)(stretch->data - cutter->survey->elf.bytes.data);
    if (all.count && vec_last(&all)->end == start)
      vec_last(&all)->end += stretch->size;
    else
      vec_push(cutter->arena, &all, (SegmentHole){start, .end = start + stretch->size});
  }
  vec_each(hole, &all) {
    hole->segment = only_segment_of(cutter, hole->start, hole->end);
    if (hole->segment && hole->end - hole->start >= cutter->unit)
      vec_push(cutter->arena, &usable, *hole);
  }
  vec_sort(&usable, compare_sizes);
  return usable;
}

// Returns the size that every cut must be a multiple of. A segment's offset and its address must
// agree within a page. Linkers often ask for more alignment than the largest page, and that is not
// kept.
static uint64_t unit_of(const ElfFile *elf, const Segments *segments) {
  uint64_t page = largest_page(elf), unit = SMALLEST_PAGE;
  vec_each(segment, segments) {
    if (segment->p_type == PT_LOAD && segment->p_align > unit)
      unit = segment->p_align < page ? segment->p_align : page;
  }
  vec_each(section, &elf->sections) {
    if (section->header.sh_addralign > unit) unit = section->header.sh_addralign;
  }
  return unit;
}

// Returns the stretch of a segment between two offsets in the file. Only the last stretch keeps the
// memory that lies past the segment's bytes in the file.
static Elf64_Phdr stretch_of(Elf64_Phdr segment, uint64_t start, uint64_t end, bool is_last) {
  uint64_t skipped = start - segment.p_offset;
  segment.p_offset = start;
  segment.p_vaddr += skipped;
  segment.p_paddr += skipped;
  segment.p_filesz = end - start;
  segment.p_memsz = is_last ? segment.p_memsz - skipped : end - start;
  return segment;
}

// Adds to `table` what is left of one segment around its holes.
static void add_stretches(const HoleCutter *cutter, const Elf64_Phdr *segment, Segments *table) {
  uint64_t start = segment->p_offset;
  vec_each(hole, &cutter->holes) {
    if (hole->segment != segment) continue;
    if (hole->start > start)
      vec_push(cutter->arena, table, stretch_of(*segment, start, hole->start, false));
    start = hole->end;
  }
  Elf64_Phdr last = stretch_of(*segment, start, segment_end(segment), true);
  if (segment == cutter->room.segment && cutter->room.end > segment_end(segment))
    last.p_filesz = last.p_memsz = cutter->room.end - start;
  if (last.p_memsz || start == segment->p_offset) vec_push(cutter->arena, table, last);
}

static Segments new_table(const HoleCutter *cutter, const Rewrite *rewrite) {
  Segments table = {0};
  vec_each(segment, &cutter->segments) add_stretches(cutter, segment, &table);
  vec_each(row, &table) {
    if (row->p_type == PT_PHDR) row->p_filesz = row->p_memsz = table.count * sizeof *row;
    if (row->p_offset > rewrite->source.size) continue;
    const uint8_t *place = rewrite->source.data + row->p_offset;
    const MovedRange *move = rewrite_move_of(rewrite, place);
    if (move) {
      row->p_vaddr += move->address_gain;
      row->p_paddr += move->address_gain;
    }
    row->p_offset = rewrite_offset(rewrite, place);
    if (row->p_type == PT_LOAD && row->p_align > cutter->unit &&
        (row->p_vaddr - row->p_offset) % row->p_align)
      row->p_align = cutter->unit;
  }
  return table;
}

static void note_uncut(Context *ctx, const FatbinSurvey *survey, const char *why) {
  report_detail(
      ctx,
      report(ctx, SEVERITY_NOTE, "gap-not-closed",
             "%s keeps zeros where device code was, so that only a zip of it gains their size",
             survey->elf.name),
      "%s", why);
}

static void add_move(Rewrite *rewrite, MovedRange move) {
  vec_push(rewrite->arena, &rewrite->moves, move);
  vec_push(rewrite->arena, &rewrite->blanks, move.from);
}

uint16_t segments_cut(Context *ctx, const FatbinSurvey *survey, const FileRanges *holes,
                      Rewrite *rewrite) {
  const ElfFile *elf = &survey->elf;
  HoleCutter cutter = {ctx->arena, survey, .segments = segments_read(ctx->arena, elf)};
  cutter.unit = unit_of(elf, &cutter.segments);
  SegmentHoles usable = usable_holes(&cutter, holes);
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
  SegmentTableRoom room = cutter.room;
  if (room.slid.size)
    add_move(rewrite, (MovedRange){room.slid, room.slid.data + room.step, room.step, false});
  if (room.evicted.size)
    add_move(rewrite, (MovedRange){room.evicted, elf->bytes.data + cutter.evicted_to,
                                   cutter.evicted_gain, true});
  Segments table = new_table(&cutter, rewrite);
  rewrite_set(rewrite, elf->bytes.data + elf->header.e_phoff, table.items,
              table.count * sizeof *table.items);
  return (uint16_t)table.count;
}
