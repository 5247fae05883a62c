// What a file is. Kinds come from contents, never from names.
#pragma once
#include "base/span.h"

typedef enum FileKind {
  FILE_OTHER, // To a host linker, a script
  FILE_OBJECT,
  FILE_SHARED, // A shared library, or a position-independent program
  FILE_PROGRAM,
  FILE_FOREIGN_ELF, // Not 64-bit little-endian, or with no whole header
  FILE_ARCHIVE,
  FILE_BITCODE, // LLVM's, from clang -flto
  FILE_FATBIN,
  FILE_CUBIN,
  FILE_PTX,
  FILE_LTOIR,
} FileKind;

FileKind file_kind(Span bytes);
bool file_kind_is_device_code(FileKind kind);
