// Makes space for fatbins that have grown, by moving their section behind everything else that is
// loaded. The table of segments has no space for another row, so the last loaded segment grows. Its
// variables that start as zeros then have to lie in the file, where they are written as a hole. No
// other address changes.
#include "tune/private.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { FATBIN_ALIGNMENT = 64, SHIFT_ALIGNMENT = 4096 };

typedef struct SectionMove {
  Context *ctx;
  const ElfFile *elf;
  const FatbinSection *images;
  Segments segments;
  Elf64_Phdr *last;
  // What lay in the old file from offset `split` on lies `shift` bytes later in the new one.
  uint64_t split, shift;
  uint64_t *addresses; // The new address of each fatbin, and then of the section's end
  int fd;
  bool has_failed;
} SectionMove;

static uint64_t aligned(uint64_t number, uint64_t alignment) {
  return number + -number % alignment;
}

static uint64_t shifted(const SectionMove *move, uint64_t offset) {
  return offset + (offset >= move->split ? move->shift : 0);
}

static uint64_t offset_of(const SectionMove *move, uint64_t address) {
  return move->last->p_offset + (address - move->last->p_vaddr);
}

static void put_at(SectionMove *move, Span bytes, uint64_t offset) {
  move->has_failed |= !write_at(move->fd, bytes, offset);
}

// Writes new bytes at the new file's counterpart of `place`, which points into the old file.
static void put(SectionMove *move, const uint8_t *place, const void *data, size_t size) {
  put_at(move, span_of(data, size), shifted(move, (uint64_t)(place - move->elf->bytes.data)));
}

// Returns the mark that `cuweld shrink` left after a fatbin, which must move with it. It is empty
// if there is none.
static Span mark_of(const FoundFatbin *found) {
  return found->fatbin.mark ? found->fatbin.mark->bytes : (Span){0};
}

static Elf64_Phdr *last_loaded(const Segments *segments) {
  Elf64_Phdr *last = NULL;
  vec_each(segment, segments) {
    if (segment->p_type == PT_LOAD && (!last || segment->p_vaddr > last->p_vaddr)) last = segment;
  }
  return last;
}

const char *move_obstacle(Arena *arena, const FatbinSurvey *survey, const FatbinSection *images) {
  Segments segments = segments_read(arena, &survey->elf);
  const Elf64_Phdr *last = last_loaded(&segments);
  bool is_odd = !last || segment_end(last) > survey->elf.bytes.size ||
                last->p_memsz < last->p_filesz ||
                images->section->header.sh_offset + images->section->data.size > segment_end(last);
  vec_each(segment, &segments) is_odd = is_odd || segment_end(segment) > segment_end(last);
  vec_each(found, &images->fatbins) {
    if (found->is_pinned) return "its own code knows where its device code lies";
  }
  return is_odd ? "its last segment does not end what is loaded" : NULL;
}

static void plan_move(SectionMove *move, const Span *fatbins) {
  const FatbinSection *images = move->images;
  move->last = last_loaded(&move->segments);
  move->addresses = arena_array(move->ctx->arena, uint64_t, images->fatbins.count + 1);
  move->addresses[0] = aligned(move->last->p_vaddr + move->last->p_memsz, FATBIN_ALIGNMENT);
  vec_each(found, &images->fatbins)
    move->addresses[found_at + 1] =
        aligned(move->addresses[found_at] + fatbins[found_at].size + mark_of(found).size, 8);
  move->split = segment_end(move->last);
  move->shift = aligned(offset_of(move, move->addresses[images->fatbins.count]) - move->split,
                        SHIFT_ALIGNMENT);
}

// Writes the fatbins at their new addresses, and points their wrappers there. Some linkers write an
// address in its place as well as in its relocation, so both are updated.
static void put_fatbins(SectionMove *move, const Span *fatbins) {
  vec_each(found, &move->images->fatbins) {
    uint64_t address = move->addresses[found_at];
    put_at(move, fatbins[found_at], offset_of(move, address));
    put_at(move, mark_of(found), offset_of(move, address) + fatbins[found_at].size);
    vec_each(pointer, &found->wrappers) {
      uint64_t old = pointer->section->header.sh_addr + pointer->offset, addend = 0;
      if (!memcmp(pointer->word, &old, sizeof old))
        put(move, pointer->word, &address, sizeof address);
      if (!pointer->addend) continue;
      memcpy(&addend, pointer->addend, sizeof addend);
      addend += address - old;
      put(move, pointer->addend, &addend, sizeof addend);
    }
  }
}

// Moves the symbols of one table that point into the section.
static void put_symbols(SectionMove *move, uint32_t type) {
  const ElfSection *table = elf_section_of_type(move->elf, type), *section = move->images->section;
  ElfSymbols symbols = {0};
  // This cannot fail, since the survey has read the symbols already.
  elf_symbols(move->ctx, move->elf, type, &symbols);
  vec_each(symbol, &symbols) {
    uint64_t depth = symbol->value - section->header.sh_addr;
    if (elf_section_at(move->elf, symbol->section) != section || depth > section->data.size)
      continue;
    const FoundFatbin *found = section_fatbin_at(move->images, section->data.data + depth);
    size_t index = found ? (size_t)(found - move->images->fatbins.items) : 0;
    put(move, table->data.data + symbol_at * sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_value),
        &move->addresses[index + (depth == section->data.size)], sizeof(uint64_t));
  }
}

static Elf64_Shdr new_header(const SectionMove *move, const ElfSection *section) {
  Elf64_Shdr header = section->header;
  bool is_zeros = header.sh_type == SHT_NOBITS && !(header.sh_flags & SHF_TLS) &&
                  header.sh_flags & SHF_ALLOC && header.sh_addr >= move->last->p_vaddr;
  if (section == move->images->section) {
    header.sh_addr = move->addresses[0];
    header.sh_size = move->addresses[move->images->fatbins.count] - header.sh_addr;
    header.sh_flags |= move->last->p_flags & PF_W ? SHF_WRITE : 0;
  }
  if (is_zeros) header.sh_type = SHT_PROGBITS;
  if (is_zeros || section == move->images->section)
    header.sh_offset = offset_of(move, header.sh_addr);
  else if (!(header.sh_flags & SHF_ALLOC))
    header.sh_offset = shifted(move, header.sh_offset);
  return header;
}

static void put_tables(SectionMove *move) {
  const ElfFile *elf = move->elf;
  Elf64_Ehdr header = elf->header;
  vec_each(section, &elf->sections) {
    Elf64_Shdr row = new_header(move, section);
    put(move, elf->bytes.data + header.e_shoff + section_at * sizeof row, &row, sizeof row);
  }
  move->last->p_filesz = move->last->p_memsz =
      move->addresses[move->images->fatbins.count] - move->last->p_vaddr;
  put(move, elf->bytes.data + header.e_phoff, move->segments.items,
      move->segments.count * sizeof *move->segments.items);
  header.e_shoff = shifted(move, header.e_shoff);
  put(move, elf->bytes.data, &header, sizeof header);
}

bool move_section(Context *ctx, const FatbinSurvey *survey, const FatbinSection *images,
                  const Span *fatbins, Rewrite *rewrite) {
  const ElfFile *elf = &survey->elf;
  SectionMove move = {ctx, elf, images, .segments = segments_read(ctx->arena, elf)};
  const char *obstacle = move_obstacle(ctx->arena, survey, images),
             *path = temp_path(ctx, "moved-section");
  if (obstacle)
    return fail(ctx, "no-room", "%s has no room for larger device code: %s", elf->name, obstacle);
  if (!path) return false;
  plan_move(&move, fatbins);
  unlink(path);
  move.fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  size_t start = images->section->header.sh_offset, end = start + images->section->data.size;
  put_at(&move, span_of(elf->bytes.data, start), 0);
  put_at(&move, span_of(elf->bytes.data + end, move.split - end), end);
  put_at(&move, span_of(elf->bytes.data + move.split, elf->bytes.size - move.split),
         move.split + move.shift);
  put_fatbins(&move, fatbins);
  put_symbols(&move, SHT_SYMTAB);
  put_symbols(&move, SHT_DYNSYM);
  put_tables(&move);
  if (close(move.fd) != 0 || move.has_failed)
    return draft_failed(ctx, &(DraftFile){path, path, -1});
  *rewrite = (Rewrite){.arena = ctx->arena};
  if (!file_map(ctx, path, &rewrite->source)) return false;
  vec_push(
      ctx->arena, &rewrite->blanks,
      span_of(rewrite->source.data + move.split, offset_of(&move, move.addresses[0]) - move.split));
  return true;
}
