// A quick search of any file for signs of device code. It gives back the pages of a mapped file as
// it goes.
#include "format/private.h"

#include <string.h>

enum { CHUNK_SIZE = 4 << 20, OVERLAP = sizeof(Elf64_Ehdr), SIZE_BITS = 36 };

#define MACH_O_MAGIC "\xcf\xfa\xed\xfe"

static bool any_chunk(Context *ctx, Span bytes, bool (*test)(Span chunk)) {
  for (size_t at = 0; at < bytes.size && !context_interrupted(ctx); at += CHUNK_SIZE) {
    size_t left = bytes.size - at;
    Span chunk =
        span_of(bytes.data + at, left < CHUNK_SIZE + OVERLAP ? left : CHUNK_SIZE + OVERLAP);
    bool found = test(chunk);
    file_release_if_mapped(ctx, chunk);
    if (found) return true;
  }
  return false;
}

static bool has_magic(Span chunk) { return span_contains(chunk, FATBIN_MAGIC); }

bool has_fatbin_magic(Context *ctx, Span bytes) { return any_chunk(ctx, bytes, has_magic); }

static bool has_cubin(Span rest) {
  for (const uint8_t *at; (at = memmem(rest.data, rest.size, ELFMAG "\2\1\1", SELFMAG + 3));) {
    Elf64_Ehdr header;
    rest = span_of(at, rest.size - (size_t)(at - rest.data));
    if (elf_header(rest, &header) && header.e_machine == EM_CUDA) return true;
    rest = span_of(at + 1, rest.size - 1);
  }
  return false;
}

// NVIDIA's runtime has the first eight bytes in an instruction, where no size follows them.
static bool has_header(Span rest) {
  for (const uint8_t *at; (at = memmem(rest.data, rest.size, FATBIN_MAGIC "\1\0\20", 8));) {
    rest = span_of(at + 8, rest.size - (size_t)(at + 8 - rest.data));
    Reader header = reader_at(rest, 0);
    if (read_u64(&header) >> SIZE_BITS == 0 && !header.failed) return true;
  }
  return false;
}

bool has_fatbin_header(Context *ctx, Span bytes) { return any_chunk(ctx, bytes, has_header); }

static bool has_binary_code(Span chunk) { return has_header(chunk) || has_cubin(chunk); }

static bool has_any_code(Span chunk) {
  return has_binary_code(chunk) || span_contains(chunk, "\n.target sm_");
}

bool may_hold_device_code(Context *ctx, Span bytes) {
  FileKind kind = file_kind(bytes);
  if (kind == FILE_PTX) return span_contains(bytes, ".target"); // Or else a style sheet
  if (file_kind_is_device_code(kind) || span_starts(bytes, TILE_IR_MAGIC)) return true;
  bool is_host = kind != FILE_OTHER || span_starts(bytes, "MZ") || span_starts(bytes, MACH_O_MAGIC);
  return any_chunk(ctx, bytes, is_host ? has_any_code : has_binary_code) ||
         ((kind == FILE_OBJECT || kind == FILE_BITCODE || kind == FILE_ARCHIVE) &&
          span_contains(bytes, "__cudaRegister"));
}
