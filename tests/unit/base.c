// Unit tests of the `base` room's reader, map, heap, digests, quoting and diagnostics.
#include "base/base.h"

#include <cmocka.h>

static int open_context(void **state) { return !(*state = context_create()); }

static int close_context(void **state) {
  context_free(*state);
  return 0;
}

static void a_reader_stops_at_the_end(void **state) {
  (void)state;
  Reader reader = reader_at(span_of("\x01\x02\x03", 3), 0);
  assert_int_equal(read_u16(&reader), 0x201);
  assert_int_equal(read_u16(&reader), 0);
  assert_int_equal(read_u8(&reader), 0);
  assert_true(reader.failed);
  Span slice;
  assert_false(span_slice(reader.span, 2, UINT64_MAX, &slice));
}

static void a_map_keeps_its_keys_as_it_grows(void **state) {
  Arena *arena = ((Context *)*state)->arena;
  Map map = {0};
  for (int i = 0; i < 1000; i++) {
    char *key = str_format(arena, "key%d", i);
    map_put(arena, &map, key, key);
  }
  assert_string_equal(map_get(&map, "key7"), "key7");
  assert_null(map_get(&map, "key1000"));
  assert_false(map_add(arena, &map, "key999"));
}

static void a_heap_gives_the_smallest_first(void **state) {
  Context *ctx = *state;
  Heap heap = {0};
  for (uint64_t i = 0; i < 202; i++) heap_push(ctx->arena, &heap, i * 37 % 101);
  for (uint64_t i = 0; i < 202; i++) assert_int_equal(heap_pop(&heap), i / 2);
  assert_int_equal(heap.count, 0);
}

static void digests_tell_pieces_apart(void **state) {
  (void)state;
  Digest first = {0}, second = {0};
  digest_add_text(&first, "ab");
  digest_add_text(&first, "c");
  digest_add_text(&second, "a");
  digest_add_text(&second, "bc");
  assert_false(digest_equal(first, second));
}

static void quoted_words_read_back(void **state) {
  Arena *arena = ((Context *)*state)->arena;
  Strings words = {0};
  strings_add(arena, &words, "a b", "", "it's \"$x\"", "back\\slash\n");
  Strings again = words_split(arena, span_of_text(words_quote(arena, &words)));
  assert_string_equal(strings_join(arena, &again, "|"), strings_join(arena, &words, "|"));
}

static void a_diagnostic_is_kept_once_and_escaped(void **state) {
  Context *ctx = *state;
  report(ctx, SEVERITY_ERROR, "usage", "a\033b");
  report(ctx, SEVERITY_ERROR, "usage", "a\033b");
  assert_int_equal(ctx->diagnostics.count, 1);
  assert_string_equal(diagnostic_text(ctx->arena, ctx->diagnostics.items[0], false),
                      "cuweld: error: a\\x1bb\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_reader_stops_at_the_end),
      cmocka_unit_test(a_map_keeps_its_keys_as_it_grows),
      cmocka_unit_test(a_heap_gives_the_smallest_first),
      cmocka_unit_test(digests_tell_pieces_apart),
      cmocka_unit_test(quoted_words_read_back),
      cmocka_unit_test(a_diagnostic_is_kept_once_and_escaped),
  };
  return cmocka_run_group_tests(tests, open_context, close_context);
}
