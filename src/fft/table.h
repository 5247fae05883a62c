// A CSV file as people save it: with a title, blank rows, and commas, semicolons or tabs.
#pragma once
#include "base/context.h"

enum { TABLE_SIZE_LIMIT = 8 << 20, TABLE_ROW_LIMIT = 20000 };

typedef struct Row {
  size_t line;
  Strings cells; // Without the blank space around them
} Row;

// The header row comes first. Blank rows, and rows that start with "# ", are left out.
typedef VEC(Row) Table;

// The header is the first line with the most cells that `is_column` accepts, under any separator.
bool table_read(Context *ctx, const char *path, bool (*is_column)(Arena *, const char *),
                Table *table);
