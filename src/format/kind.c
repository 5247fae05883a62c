// What a file is. Kinds come from contents, never from names.
#include "format/private.h"

#include <ar.h>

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
