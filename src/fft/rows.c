// Turns the rows of a CSV file into descriptions of FFTs. NVIDIA's tools spell the columns and
// values in two ways, such as `exec_op` and `execution_type`, and both are accepted. table.c has
// already divided the file into cells.
#include "fft/private.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 9 };

// The file being read, and which of its columns holds each field.
typedef struct CsvFile {
  Context *ctx;
  const char *path;
  const Row *header;
  size_t columns[FFT_FIELD_COUNT]; // Counted from 1, or 0 for a field that has no column
} CsvFile;

// Returns the text in lower case and without spaces, '_' and '-', so that "Real mode" matches
// real_mode.
static const char *normalized(Arena *arena, const char *text) {
  char *out = str_copy(arena, text), *at = out;
  for (; *text; text++)
    if (!strchr(" _-", *text)) *at++ = (char)tolower((unsigned char)*text);
  *at = 0;
  return out;
}

static FftField field_named(Arena *arena, const char *cell) {
  const char *name = normalized(arena, cell);
  if (str_equal(name, "execop")) return FFT_EXECUTION;
  FftField field = 0;
  while (field < FFT_FIELD_COUNT && !str_equal(name, normalized(arena, fft_field_name(field))))
    field++;
  return field;
}

static bool is_column(Arena *arena, const char *cell) {
  return field_named(arena, cell) < FFT_FIELD_COUNT;
}

static void add_known_columns(Context *ctx, Diagnostic *diagnostic) {
  Strings names = {0};
  for (FftField field = 0; field < FFT_FIELD_COUNT; field++)
    vec_push(ctx->arena, &names, fft_field_name(field));
  report_detail(ctx, diagnostic, "the columns are %s", strings_join(ctx->arena, &names, ", "));
}

static bool lacks_header(Context *ctx, const char *path) {
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "bad-csv", "%s has no header row with a `size` column", path);
  add_known_columns(ctx, error);
  report_fix(
      ctx, error,
      "start it with a row such as size,direction,exec_op, divided by commas, semicolons or tabs");
  return false;
}

static bool read_header(CsvFile *file) {
  Context *ctx = file->ctx;
  vec_each(cell, &file->header->cells) {
    FftField field = field_named(ctx->arena, *cell);
    if (field < FFT_FIELD_COUNT && file->columns[field])
      return fail(ctx, "bad-csv", "%s:%zu: column %zu (%s) repeats column %zu", file->path,
                  file->header->line, cell_at + 1, *cell, file->columns[field]);
    if (field < FFT_FIELD_COUNT)
      file->columns[field] = cell_at + 1;
    else if (**cell)
      add_known_columns(ctx, report(ctx, SEVERITY_WARNING, "unknown-column",
                                    "%s:%zu: column %zu (%s) is not known, and is ignored",
                                    file->path, file->header->line, cell_at + 1, *cell));
  }
  return file->columns[FFT_SIZE] || lacks_header(ctx, file->path);
}

// Reads a whole number that a spreadsheet wrote with an exponent. "1.28E+02" is 128 and "8E+00" is
// 8, but "1.02E+03" and "1E+02" are refused, since they may have lost digits.
static bool parse_scientific(const char *cell, unsigned *value) {
  if (!isdigit((unsigned char)cell[0])) return false;
  bool has_point = cell[1] == '.' || cell[1] == ',';
  const char *fraction = cell + 1 + has_point;
  size_t decimals = has_point ? strspn(fraction, "0123456789") : 0;
  const char *exponent = fraction + decimals;
  if (tolower((unsigned char)*exponent++) != 'e') return false;
  exponent += *exponent == '+';
  char *end = NULL;
  unsigned long power = strtoul(exponent, &end, 10);
  if (!isdigit((unsigned char)*exponent) || *end || power > decimals || power >= LONGEST_NUMBER)
    return false;
  *value = (unsigned)(cell[0] - '0');
  for (size_t i = 0; i < power; i++) *value = 10 * *value + (unsigned)(fraction[i] - '0');
  return strspn(fraction + power, "0") == decimals - power;
}

// Reads a whole number, which a spreadsheet may write as 128.0 or 128,00. "1.000" is refused, since
// it may mean a thousand.
static bool parse_number(const char *cell, unsigned *value) {
  static const char *const endings[] = {"", ".0", ".00", ",0", ",00"};
  if (parse_scientific(cell, value)) return true;
  size_t digits = strspn(cell, "0123456789");
  *value = (unsigned)strtoul(cell, NULL, 10);
  return digits && digits <= LONGEST_NUMBER && str_among(cell + digits, endings, countof(endings));
}

static const char *without(const char *text, const char *prefix) {
  const char *rest = str_after(text, prefix);
  return rest ? rest : text;
}

// Reads a named value, which may have cuFFTDx's prefixes, as in cufftdx::fft_direction::forward.
static bool parse_word(Arena *arena, FftField field, const char *cell, unsigned *value) {
  const char *prefix = str_format(arena, "%s::", normalized(arena, fft_field_name(field)));
  const char *word = without(normalized(arena, cell), "cufftdx::");
  if (strstr(word, "::")) word = without(without(word, "fft"), prefix);
  for (*value = 0; fft_value_name(field, *value); ++*value)
    if (*word && str_equal(word, normalized(arena, fft_value_name(field, *value)))) return true;
  return false;
}

static const char *expected(Arena *arena, FftField field) {
  if (fft_field_is_number(field))
    return "a whole number of up to 9 digits, written in full with no separators";
  Strings words = {0};
  for (unsigned value = 0; fft_value_name(field, value); value++)
    if (*fft_value_name(field, value)) vec_push(arena, &words, fft_value_name(field, value));
  return strings_join(arena, &words, " or ");
}

static bool read_cell(const CsvFile *file, const Row *row, FftField field, Fft *fft) {
  Arena *arena = file->ctx->arena;
  size_t column = file->columns[field];
  if (!column) return true;
  const char *cell = column <= row->cells.count ? row->cells.items[column - 1] : "";
  fft->cells[field] = str_format(arena, "column %zu (%s), value `%s`", column,
                                 file->header->cells.items[column - 1], cell);
  if (!*cell || (fft_field_is_number(field) ? parse_number(cell, &fft->values[field])
                                            : parse_word(arena, field, cell, &fft->values[field])))
    return true;
  fft_report(file->ctx, fft, field, "bad-fft", "expected %s", expected(arena, field));
  return false;
}

// Reports cells that have no heading. One beyond the last column is an error, since it most often
// means that the row's cells have shifted.
static bool check_headings(const CsvFile *file, const Row *row) {
  const Strings *headings = &file->header->cells;
  vec_each(cell, &row->cells) {
    if (**cell && cell_at >= headings->count)
      return fail(file->ctx, "bad-csv",
                  "%s:%zu: column %zu, value `%s`: the header has only %zu columns", file->path,
                  row->line, cell_at + 1, *cell, headings->count);
    if (**cell && !*headings->items[cell_at])
      report(file->ctx, SEVERITY_WARNING, "unknown-column",
             "%s:%zu: column %zu has no name, and is ignored", file->path, file->header->line,
             cell_at + 1);
  }
  return true;
}

static bool read_row(const CsvFile *file, const Row *row, Ffts *ffts) {
  Context *ctx = file->ctx;
  Fft fft = {.origin = str_format(ctx->arena, "%s:%zu", file->path, row->line)};
  bool ok = check_headings(file, row);
  for (FftField field = 0; field < FFT_FIELD_COUNT; field++)
    ok = read_cell(file, row, field, &fft) && ok;
  if (!ok || !fft_check(ctx, &fft)) return false;
  vec_each(known, ffts) {
    if (fft_same(known, &fft)) return true;
  }
  vec_push(ctx->arena, ffts, fft);
  return true;
}

bool ffts_read(Context *ctx, const char *path, Ffts *ffts) {
  Table table;
  if (!table_read(ctx, path, is_column, &table)) return false;
  if (!table.count) return lacks_header(ctx, path);
  CsvFile file = {ctx, path, &table.items[0], {0}};
  if (!read_header(&file)) return false;
  bool ok = table.count > 1 || fail(ctx, "bad-csv", "%s has no rows below its header", path);
  for (size_t i = 1; i < table.count; i++) ok = read_row(&file, &table.items[i], ffts) && ok;
  return ok;
}
