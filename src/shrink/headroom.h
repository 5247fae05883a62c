// Room for a longer table of segments. strip, patchelf and older kernels all expect that table to
// stay behind the file's header, and a core dump holds the build ID only if that is in the first
// page. So the sections behind the table, which are notes and the dynamic linker's tables and which
// no code names, *slide* on and keep their order. Where no gap takes up the step, a small table is
// *evicted* to a hole.
#pragma once
#include "shrink/survey.h"

enum { SMALLEST_PAGE = 4 << 10, MOVED_ALIGNMENT = 64 };

typedef VEC(Elf64_Phdr) Segments;

typedef struct Headroom {
  const Elf64_Phdr *segment; // The loaded one that holds the table
  Span slid, evicted;        // Each may be empty
  uint64_t step;
  uint64_t end; // The new offset of the slid sections' end, which may be past that of `segment`
} Headroom;

// False if there is no room for so many more rows.
bool headroom_find(Arena *arena, const Survey *survey, const Segments *segments, size_t rows,
                   Headroom *room);

Segments segments_read(Arena *arena, const ElfFile *elf);
uint64_t largest_page(const ElfFile *elf);    // That a kernel for its processor may have
bool note_is_old_record(const ElfNote *note); // cuweld's, of version 1
// Whether a mention of a note is surely a pointer, and so can follow the note to a new place.
bool mention_is_pointer_to_note(const Mention *mention);

static inline uint64_t segment_end(const Elf64_Phdr *segment) {
  return segment->p_offset + segment->p_filesz;
}

static inline bool overlaps(uint64_t offset, uint64_t size, uint64_t start, uint64_t end) {
  return size && offset < end && offset + size > start;
}
