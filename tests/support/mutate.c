// A `main` for fuzz targets that needs no libFuzzer. `TARGET ROUNDS SEED...` runs the target on
// each seed file and on ROUNDS mutations of it. The mutations depend on the seed alone, so a run
// can be repeated. The input that is being tried is left in the file `tried`.
#include "tests/support/fuzz.h"

#include "base/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SECONDS_FOR_EACH = 60, MOST_CHANGES = 4 };

// Returns a pseudo-random number below `limit`.
static uint64_t below(uint64_t *state, uint64_t limit) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (*state >> 33) % limit;
}

// Chooses an offset to change, half of the time near an end of the file, since headers and tables
// mostly lie there.
static size_t choose_place(uint64_t *state, size_t size) {
  size_t near = below(state, size < 1024 ? size : 1024);
  size_t places[] = {near, size - 1 - near, below(state, size), below(state, size)};
  return places[below(state, countof(places))];
}

// Makes one change: cuts the data short, flips a bit, writes an extreme number, or copies a few
// bytes.
static void change(uint64_t *state, uint8_t *data, size_t *size) {
  static const uint64_t edges[] = {0,         1,          0x7f,      0xffff,
                                   INT32_MAX, UINT32_MAX, INT64_MAX, UINT64_MAX};
  size_t at = choose_place(state, *size), from = below(state, *size), kind = below(state, 16);
  size_t width = (size_t)1 << below(state, 4), length = below(state, 32);
  if (kind == 0) {
    *size = at;
  } else if (kind < 6) {
    data[at] ^= (uint8_t)(1 << below(state, 8));
  } else if (kind < 12 && at - at % width + width <= *size) {
    memcpy(data + at - at % width, &edges[below(state, countof(edges))], width);
  } else if (at + length <= *size && from + length <= *size) {
    memmove(data + at, data + from, length);
  }
}

static void try_mutation(Span seed, uint64_t *state, uint64_t changes) {
  Arena arena = {0};
  uint8_t *data = arena_copy(&arena, seed.data, seed.size);
  size_t size = seed.size;
  while (changes-- && size) change(state, data, &size);
  unlink("tried");
  require(file_replace(&arena, "tried", span_of(data, size)));
  alarm(SECONDS_FOR_EACH);
  LLVMFuzzerTestOneInput(arena_copy(&arena, data, size), size);
  arena_free(&arena);
}

int main(int argc, char **argv) {
  require(argc > 2);
  Arena arena = {0};
  for (int i = 2; i < argc; i++) {
    Span seed;
    require(file_read(&arena, argv[i], &seed));
    uint64_t state = seed.size;
    try_mutation(seed, &state, 0);
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--)
      try_mutation(seed, &state, 1 + below(&state, MOST_CHANGES));
  }
  arena_free(&arena);
  return EXIT_SUCCESS;
}
