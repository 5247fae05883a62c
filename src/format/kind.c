// Tells what a file is, from its contents and never from its name, and searches any file quickly
// for signs of device code.
#include "format/private.h"

#include <ar.h>
#include <string.h>

enum { CHUNK_SIZE = 4 << 20, OVERLAP = sizeof(Elf64_Ehdr), SIZE_BITS = 36 };

#define MACH_O_MAGIC "\xcf\xfa\xed\xfe"

static FileKind elf_kind(Span bytes) {
  Elf64_Ehdr header;
  if (!elf_header(bytes, &header)) return FILE_FOREIGN_ELF;
  if (header.e_machine == EM_CUDA) return FILE_CUBIN;
  if (header.e_type == ET_REL) return FILE_OBJECT;
  return header.e_type == ET_DYN ? FILE_SHARED : FILE_PROGRAM;
}

FileKind file_kind(Span bytes) {
  if (span_starts(bytes, ELFMAG)) return elf_kind(bytes);
  if (span_starts(bytes, ARMAG) || span_starts(bytes, "!<thin>\n")) return FILE_ARCHIVE;
  if (span_starts(bytes, "BC\xc0\xde")) return FILE_BITCODE;
  if (span_starts(bytes, FATBIN_MAGIC)) return FILE_FATBIN;
  if (span_starts(bytes, "\xed\x43\x4e\x7f")) return FILE_LTOIR;
  return span_starts(ptx_skip_blank(bytes), ".version") ? FILE_PTX : FILE_OTHER;
}

bool file_kind_is_device_code(FileKind kind) { return kind >= FILE_FATBIN; }

// Returns true if `test` holds for some chunk of `bytes`. The chunks overlap, so that no header is
// cut in two. The pages of a mapped file are released as the search goes.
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

// NVIDIA's runtime has the first eight bytes of a fatbin's header inside an instruction. So a
// header counts only if a believable size follows them.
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
  if (kind == FILE_PTX) return span_contains(bytes, ".target"); // A style sheet can start so too
  if (file_kind_is_device_code(kind) || span_starts(bytes, TILE_IR_MAGIC)) return true;
  bool is_host = kind != FILE_OTHER || span_starts(bytes, "MZ") || span_starts(bytes, MACH_O_MAGIC);
  return any_chunk(ctx, bytes, is_host ? has_any_code : has_binary_code) ||
         ((kind == FILE_OBJECT || kind == FILE_BITCODE || kind == FILE_ARCHIVE) &&
          span_contains(bytes, "__cudaRegister"));
}
