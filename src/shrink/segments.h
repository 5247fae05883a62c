// Cuts holes out of a program or shared library, while every address of its code and data stays.
#pragma once
#include "shrink/rewrite.h"
#include "shrink/survey.h"

typedef VEC(Elf64_Phdr) Segments;

Segments segments_read(Arena *arena, const ElfFile *elf);
// Adds the cuts, what moves and the new table of segments to `rewrite`, and gives that table's
// length. `moved_by` is what the moved addresses gain. A hole that cannot be cut stays as zeros.
uint16_t segments_cut(Context *ctx, const Survey *survey, const Stretches *holes, Rewrite *rewrite,
                      uint64_t *moved_by);

bool note_is_old_record(const ElfNote *note); // cuweld's, of version 1
// Whether a mention of a note is surely a pointer, and so can follow the note to a new place.
bool mention_is_pointer_to_note(const Mention *mention);
