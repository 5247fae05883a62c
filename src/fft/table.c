// Divides a CSV file into rows and cells. It takes files as people save them: with a title, blank
// rows, and commas, semicolons or tabs.
#include "fft/private.h"

#include <csv.h>
#include <errno.h>
#include <string.h>

typedef struct CsvParser {
  Arena *arena;
  Table rows;
  Row row;     // The row being read
  size_t line; // The number of the line being read
} CsvParser;

static const char *const blanks[] = {" ", "\t", "\r", "\n", "\xc2\xa0"};

static const char *trimmed(char *text) {
  for (size_t i = 0; i < countof(blanks); i++) {
    size_t length = strlen(blanks[i]);
    if (str_starts(text, blanks[i]))
      text += length;
    else if (str_ends(text, blanks[i]))
      text[strlen(text) - length] = 0;
    else
      continue;
    i = (size_t)-1;
  }
  return text;
}

static void on_cell(void *bytes, size_t size, void *data) {
  CsvParser *parse = data;
  vec_push(parse->arena, &parse->row.cells,
           trimmed(str_of_span(parse->arena, span_of(bytes, size))));
}

static void on_row(int end, void *data) {
  (void)end;
  CsvParser *parse = data;
  Strings *cells = &parse->row.cells;
  while (cells->count && !**vec_last(cells)) cells->count--;
  if (cells->count && !str_starts(cells->items[0], "# "))
    vec_push(parse->arena, &parse->rows, parse->row);
  parse->row = (Row){0};
}

static size_t line_length(const char *text) {
  size_t length = strcspn(text, "\r\n");
  return length + (str_starts(text + length, "\r\n") ? 2 : text[length] != 0);
}

static void free_parser(void *parser) { csv_free(parser); }

// Parses the text from `text` to `end`. libcsv does not count lines, so it is given one at a time.
// Returns false if a quote is never closed.
static bool parse_lines(CsvParser *parse, const char *text, const char *end, char separator) {
  struct csv_parser parser;
  csv_init(&parser, CSV_REPALL_NL);
  csv_set_delim(&parser, (unsigned char)separator);
  arena_hold(parse->arena, &(ArenaHold){.release = free_parser, .data = &parser});
  bool ok = true;
  for (size_t length = 0; ok && text < end; text += length, parse->line++) {
    if (!parse->row.line) parse->row.line = parse->line;
    length = line_length(text);
    ok = csv_parse(&parser, text, length, on_cell, on_row, parse) == length;
  }
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  ok = ok && csv_fini(&parser, on_cell, on_row, parse) == 0;
  arena_release(parse->arena);
  return ok;
}

// A line that may be the header, and how many known columns it has under this separator.
typedef struct HeaderLine {
  const char *text;
  size_t line, columns;
  char separator;
} HeaderLine;

static size_t count_columns(HeaderLine start, bool (*is_column)(Arena *, const char *),
                            Arena *arena) {
  CsvParser parse = {.arena = arena};
  size_t count = 0;
  parse_lines(&parse, start.text, start.text + line_length(start.text), start.separator);
  vec_each(row, &parse.rows)
    vec_each(cell, &row->cells) count += is_column(arena, *cell);
  return count;
}

static HeaderLine find_header(Arena *arena, const char *text,
                              bool (*is_column)(Arena *, const char *)) {
  HeaderLine best = {0};
  for (size_t line = 1; *text; text += line_length(text), line++)
    for (const char *separator = ",;\t"; *separator; separator++) {
      HeaderLine start = {text, line, 0, *separator};
      start.columns = count_columns(start, is_column, arena);
      if (start.columns > best.columns) best = start;
    }
  return best;
}

static const char *read_text(Context *ctx, const char *path) {
  Span bytes;
  if (!file_read_at_most(ctx->arena, path, TABLE_SIZE_LIMIT, &bytes)) {
    if (errno == EFBIG)
      report(ctx, SEVERITY_ERROR, "limit-exceeded", "%s is larger than %d MiB", path,
             TABLE_SIZE_LIMIT >> 20);
    else
      report(ctx, SEVERITY_ERROR, "unreadable-input", "cannot read %s: %s", path, strerror(errno));
    return NULL;
  }
  const char *text = str_of_span(ctx->arena, bytes), *rest = str_after(text, "\xef\xbb\xbf");
  if (strlen(text) == bytes.size) return rest ? rest : text;
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "bad-csv",
                    "%s holds NUL bytes, as UTF-16 text and workbooks do", path),
             "save it as CSV in UTF-8");
  return NULL;
}

bool table_read(Context *ctx, const char *path, bool (*is_column)(Arena *, const char *),
                Table *table) {
  *table = (Table){0};
  const char *text = read_text(ctx, path);
  if (!text) return false;
  HeaderLine start = find_header(ctx->arena, text, is_column);
  if (!start.text) return true;
  CsvParser parse = {.arena = ctx->arena, .line = start.line};
  if (!parse_lines(&parse, start.text, strchr(start.text, 0), start.separator))
    return fail(ctx, "bad-csv", "%s:%zu: column %zu opens a quote that is never closed", path,
                parse.row.line, parse.row.cells.count + 1);
  *table = parse.rows;
  return table->count <= TABLE_ROW_LIMIT ||
         fail(ctx, "limit-exceeded", "%s has %zu rows, and the limit is %d", path, table->count,
              TABLE_ROW_LIMIT);
}
