// Reads cuFFT's database text, which has a record of numbers for each implementation of an FFT:
// "block_fft_lto_implementation<16, 8, 16, 8, 16, 512, 18874496, 200>".
#include "fft/private.h"

#include <stdlib.h>
#include <string.h>

// The fields of a record, in order. The last is a hint for the launch, which cuFFT 12.1 does not
// give.
enum { ELEMENTS, LAST_RADIX, STORAGE, THREADS, FFTS_PER_BLOCK, SHARED_BYTES, ID, API, HINT };

// Returns the fields of the next record, and moves `text` past it. The list is empty if there are
// no more records.
static Strings next_record(Arena *arena, const char **text) {
  static const char start[] = "block_fft_lto_implementation<";
  const char *at = strstr(*text, start);
  if (!at) return (Strings){0};
  at += sizeof start - 1;
  *text = at + strcspn(at, ">");
  return str_split(arena, str_of_span(arena, span_of(at, (size_t)(*text - at))), ", ");
}

static uint64_t field(const Strings *record, size_t index) {
  return index < record->count ? strtoull(record->items[index], NULL, 10) : 0;
}

void implementation_read(Arena *arena, const char *text, Fft *fft) {
  const CufftFunction *function = &fft->function;
  Strings record = next_record(arena, &text);
  fft->id = field(&record, ID);
  fft->last_radix = (unsigned)field(&record, LAST_RADIX);
  bool agrees = record.count <= HINT + 1 &&
                field(&record, ELEMENTS) == function->elements_per_thread &&
                field(&record, STORAGE) == function->storage_size &&
                field(&record, THREADS) == function->threads_per_fft &&
                field(&record, SHARED_BYTES) == function->shared_bytes_per_fft && fft->last_radix &&
                fft->values[FFT_SIZE] % fft->last_radix == 0;
  fft->api = agrees ? (unsigned)field(&record, API) : 0;
}

bool implementations_within(Arena *arena, const char *subset, const char *whole) {
  Map ids = {0};
  Strings record;
  while ((record = next_record(arena, &whole)).count > ID) map_add(arena, &ids, record.items[ID]);
  while ((record = next_record(arena, &subset)).count)
    if (record.count <= ID || map_add(arena, &ids, record.items[ID])) return false;
  return true;
}
