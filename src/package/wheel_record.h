// NAME.dist-info/RECORD lists the files of a Python package, in a wheel and once it is installed.
// It is a CSV file. A row has a file's path, "ALGORITHM=HASH" and its size; the last two may be
// empty.
#pragma once
#include "base/context.h"

typedef struct ListedFile {
  const char *path, *hash, *size;
} ListedFile;

typedef struct WheelRecord {
  VEC(ListedFile) files;
  const char *line_end;
} WheelRecord;

enum { WHEEL_RECORD_LIMIT = 256 << 20 };

bool wheel_record_read(Context *ctx, const char *name, Span text, WheelRecord *record);
Span wheel_record_text(Arena *arena, const WheelRecord *record);

typedef enum RowMatch { ROW_MATCHES, ROW_DIFFERS, ROW_HAS_UNKNOWN_HASH } RowMatch;

RowMatch listed_file_check(Context *ctx, const ListedFile *file, Span contents);
// The row for new contents, with the old one's algorithm, which must be known.
ListedFile listed_file_renew(Context *ctx, const ListedFile *file, Span contents);
