#include "format/kind.h"

#include "format/elf.h"
#include "format/fatbin.h"

#include <ar.h>
#include <ctype.h>
#include <string.h>

static Span skip(Span text, size_t count) { return span_of(text.data + count, text.size - count); }

static Span skip_past(Span text, const char *end) {
  const uint8_t *found = memmem(text.data, text.size, end, strlen(end));
  return skip(text, found ? (size_t)(found - text.data) + strlen(end) : text.size);
}

Span ptx_skip_blank(Span text) {
  if (span_starts(text, "\xef\xbb\xbf")) text = skip(text, 3);
  for (;;) {
    if (text.size && isspace(text.data[0]))
      text = skip(text, 1);
    else if (span_starts(text, "//"))
      text = skip_past(text, "\n");
    else if (span_starts(text, "/*"))
      text = skip_past(skip(text, 2), "*/");
    else
      return text;
  }
}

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
