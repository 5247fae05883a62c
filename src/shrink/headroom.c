// Makes room for a longer table of segments. strip, patchelf and older kernels all expect that
// table to stay behind the file's header, and a core dump holds the build ID only if that is in the
// first page. So the sections behind the table, which are notes and the dynamic linker's tables and
// which no code names, *slide* a small step on and keep their order. Where no gap further on takes
// up that step, a small table is *evicted*: it moves to a hole that shrinking has made.
#include "shrink/private.h"

#include "runtime/runtime.h"

enum { LARGEST_ARM_PAGE = 64 << 10, NOTE_HEADER_SIZE = 16, MOST_MOVED = 64 };

// The stretch of a file that may move, from the end of the table of segments on.
typedef struct MovableStretch {
  const FatbinSurvey *survey;
  const Segments *segments;
  const Elf64_Phdr *segment;        // The loaded segment that holds the table
  VEC(const ElfSection *) sections; // Those in the stretch, by offset
  uint64_t start, limit,
      step; // The stretch's bounds in the file, and how far its sections must slide
} MovableStretch;

uint64_t largest_page(const ElfFile *elf) {
  return elf->header.e_machine == EM_AARCH64 ? LARGEST_ARM_PAGE : SMALLEST_PAGE;
}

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

bool mention_is_pointer_to_note(const FatbinMention *mention) {
  if (!mention->word || !mention->is_guess) return mention->word;
  Reader notes = reader_at(mention->section->data, 0);
  for (ElfNote note; elf_next_note(&notes, &note);)
    if (note_is_old_record(&note) &&
        note.contents.data == mention->section->data.data + mention->offset)
      return true;
  return false;
}

// Returns whether something that cannot be mended names a note section, which must then stay.
// cuweld's own note never has to: its code looks at the place where the note was, and copes if it
// has gone.
static bool is_named(const FatbinSurvey *survey, const ElfSection *note) {
  vec_each(mention, &survey->note_mentions) {
    if (mention->section == note && !mention_is_pointer_to_note(mention) &&
        !str_equal(note->name, RECORD_SECTION) &&
        (!mention->is_guess || mention->offset == 0 || mention->offset == NOTE_HEADER_SIZE))
      return true;
  }
  return false;
}

static uint64_t dynamic_value(const ElfFile *elf, uint64_t wanted) {
  const ElfSection *dynamic = elf_section_of_type(elf, SHT_DYNAMIC);
  for (Reader rows = reader_at(dynamic ? dynamic->data : (Span){0}, 0); !rows.failed;) {
    uint64_t tag = read_u64(&rows), value = read_u64(&rows);
    if (tag == wanted) return value;
  }
  return 0;
}

// Returns whether the dynamic section names exactly this section as a table of relocations. Only
// such a table may move, since a static program's code finds its relocations by their address.
static bool is_dynamic_relocations(const ElfFile *elf, const ElfSection *section) {
  static const uint64_t tags[][2] = {
      {DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}, {TAG_RELR, TAG_RELR_SIZE}};
  uint64_t address = section->header.sh_addr, all = dynamic_value(elf, DT_RELA);
  if (address > all && address - all < dynamic_value(elf, DT_RELASZ)) return false;
  for (size_t i = 0; i < countof(tags); i++)
    if (dynamic_value(elf, tags[i][0]) == address &&
        dynamic_value(elf, tags[i][1]) == section->data.size)
      return true;
  return false;
}

static bool can_move(const FatbinSurvey *survey, const ElfSection *section) {
  uint32_t type = section->header.sh_type;
  if (!(section->header.sh_flags & SHF_ALLOC) || section->header.sh_addralign > MOVED_ALIGNMENT)
    return false;
  if (type == SHT_NOTE) return !is_named(survey, section);
  if (type == SHT_RELA || type == SECTION_RELR)
    return is_dynamic_relocations(&survey->elf, section);
  return str_equal(section->name, ".interp") || type == SHT_HASH || type == SHT_GNU_HASH ||
         type == SHT_DYNSYM || type == SHT_STRTAB || type == SHT_GNU_versym ||
         type == SHT_GNU_verdef || type == SHT_GNU_verneed;
}

// Returns whether the segment only describes sections that may move, and can follow them.
static bool describes_movable(const Elf64_Phdr *segment) {
  return segment->p_type == PT_INTERP || segment->p_type == PT_NOTE ||
         segment->p_type == PT_GNU_PROPERTY;
}

// Ends the stretch before this range of the file, if the two overlap.
static void stop_before(MovableStretch *stretch, uint64_t offset, uint64_t size) {
  if (overlaps(offset, size, stretch->start, stretch->limit))
    stretch->limit = offset > stretch->start ? offset : stretch->start;
}

// Finds where the stretch ends: at the first thing that may not move. The segment may grow into the
// padding behind it, but not into another segment's first page.
static void find_limit(MovableStretch *stretch) {
  const ElfFile *elf = &stretch->survey->elf;
  const Elf64_Phdr *home = stretch->segment;
  uint64_t end = segment_end(home);
  stretch->limit = elf->bytes.size;
  if (home->p_memsz != home->p_filesz) stop_before(stretch, end, 1);
  stop_before(stretch, elf->header.e_shoff, elf->sections.count * sizeof(Elf64_Shdr));
  vec_each(segment, stretch->segments) {
    if (segment == home || describes_movable(segment)) continue;
    stop_before(stretch, segment->p_offset, segment->p_filesz);
    if (segment->p_type != PT_LOAD || segment->p_vaddr < home->p_vaddr) continue;
    uint64_t page = segment->p_vaddr - segment->p_vaddr % largest_page(elf);
    uint64_t room = page > home->p_vaddr ? page - home->p_vaddr : 0;
    stop_before(stretch, room > home->p_filesz ? home->p_offset + room : end, 1);
  }
  vec_each(section, &elf->sections) {
    uint64_t offset = section->header.sh_offset;
    if (offset < stretch->start || offset + section->data.size > end ||
        !can_move(stretch->survey, section))
      stop_before(stretch, offset, section->data.size);
  }
}

static int compare_offsets(const void *left, const void *right) {
  uint64_t a = (*(const ElfSection *const *)left)->header.sh_offset,
           b = (*(const ElfSection *const *)right)->header.sh_offset;
  return (a > b) - (a < b);
}

static uint64_t start_of(const MovableStretch *stretch, size_t index) {
  return index < stretch->sections.count ? stretch->sections.items[index]->header.sh_offset
                                         : stretch->limit;
}

static uint64_t end_before(const MovableStretch *stretch, size_t index) {
  return index ? start_of(stretch, index - 1) + stretch->sections.items[index - 1]->data.size
               : stretch->start;
}

// Returns whether there is room if the sections before the index `first` slide, and those from
// `first` to before `last` are evicted. Notes and string tables are never evicted, and a build ID
// must not slide out of the first page.
static bool is_possible(const MovableStretch *stretch, size_t first, size_t last) {
  uint64_t slid_end = end_before(stretch, first), next = start_of(stretch, last);
  if (slid_end + stretch->step > next) return false;
  for (size_t i = 0; i < last; i++) {
    const ElfSection *section = stretch->sections.items[i];
    uint64_t end = end_before(stretch, i + 1);
    if (end > start_of(stretch, i + 1) || (i >= first && section->header.sh_type == SHT_STRTAB) ||
        (i >= first && section->header.sh_type == SHT_NOTE) ||
        (str_equal(section->name, ".note.gnu.build-id") && end <= SMALLEST_PAGE &&
         end + stretch->step > SMALLEST_PAGE))
      return false;
  }
  vec_each(segment, stretch->segments) {
    if (describes_movable(segment) &&
        overlaps(segment->p_offset, segment->p_filesz, slid_end, next))
      return false;
  }
  return true;
}

// Returns whether evicting from the section `first` on would mislead patchelf. In a program at a
// fixed address, patchelf rewrites all that comes before the section after .dynstr, and goes by
// that section's offset. If a gap lets it put .dynamic there, .dynamic ends up read-only.
static bool patchelf_sees_gap(const MovableStretch *stretch, size_t first) {
  for (size_t i = 0; i + 1 < first; i++)
    if (stretch->sections.items[i]->header.sh_type == SHT_STRTAB) return false;
  return stretch->survey->elf.header.e_type == ET_EXEC;
}

static Span span_between(const MovableStretch *stretch, size_t first, size_t last) {
  if (first == last) return (Span){0};
  return span_of(stretch->sections.items[first]->data.data,
                 end_before(stretch, last) - start_of(stretch, first));
}

// Of all the possible choices, this takes the one that evicts the fewest bytes.
bool headroom_find(Arena *arena, const FatbinSurvey *survey, const Segments *segments, size_t rows,
                   SegmentTableRoom *room) {
  const ElfFile *elf = &survey->elf;
  MovableStretch stretch = {survey, segments,
                            .start = elf->header.e_phoff + segments->count * sizeof(Elf64_Phdr)};
  *room = (SegmentTableRoom){0};
  vec_each(segment, segments) {
    if (segment->p_type == PT_LOAD && segment->p_offset <= elf->header.e_phoff &&
        segment_end(segment) >= stretch.start)
      stretch.segment = segment;
  }
  if (!rows || !stretch.segment) return !rows;
  find_limit(&stretch);
  uint64_t alignment = 1, least_cost = UINT64_MAX;
  vec_each(section, &elf->sections) {
    if (!overlaps(section->header.sh_offset, section->data.size, stretch.start, stretch.limit))
      continue;
    vec_push(arena, &stretch.sections, section);
    while (alignment < section->header.sh_addralign && alignment < MOVED_ALIGNMENT) alignment *= 2;
  }
  vec_sort(&stretch.sections, compare_offsets);
  stretch.step = (rows * sizeof(Elf64_Phdr) + alignment - 1) / alignment * alignment;
  for (size_t last = 0; last <= stretch.sections.count && last < MOST_MOVED; last++) {
    for (size_t first = 0; first <= last; first++) {
      if (!is_possible(&stretch, first, last)) continue;
      Span evicted = span_between(&stretch, first, last);
      uint64_t cost = evicted.size;
      if (cost && patchelf_sees_gap(&stretch, first)) cost += elf->bytes.size;
      if (cost >= least_cost) continue;
      least_cost = cost;
      *room = (SegmentTableRoom){stretch.segment, span_between(&stretch, 0, first), evicted,
                                 stretch.step, end_before(&stretch, first) + stretch.step};
    }
  }
  return room->segment;
}
