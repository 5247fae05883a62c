// Unit tests of the guarded variants that `cuweld tune` tries: what they change in PTX, and what
// they must leave alone.
#include "tune/private.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define ST(address, value) "st.global.f64 [" address "], " value ";\n"
#define LD(value, address) "ld.global.f64 " value ", [" address "];\n"
#define NC(value, address) "ld.global.nc.f64 " value ", [" address "];\n"
#define LOW_STORE ST("%rd1", "%fd1")
#define HIGH_STORE ST("%rd1+8", "%fd2")

// Returns true if `text` is in a body of these statements once its accesses have been joined.
static bool gives(const char *statements, const char *text) {
  Arena arena = {0};
  const char *body = str_format(
      &arena,
      "{\n.reg .pred %%p<2>;\n.reg .f32 %%f<5>;\n.reg .f64 %%fd<5>;\n.reg .b64 %%rd<5>;\n%sret;\n}",
      statements);
  bool found = strstr(body_with_vectors(&arena, span_of_text(body), true), text);
  arena_free(&arena);
  return found;
}

static bool joins(const char *statements) { return gives(statements, "@%cuweld_p"); }

static void neighbours_are_joined(void **state) {
  (void)state;
  assert_true(gives(HIGH_STORE ".loc 1 2 3\nadd.f64 %fd1, %fd2, %fd2;\n" LOW_STORE,
                    "@%cuweld_p st.global.v2.b64 [%rd1+0], {%fd1, %fd2};"));
  assert_true(gives(LOW_STORE HIGH_STORE, "@!%cuweld_p " LOW_STORE "@!%cuweld_p " HIGH_STORE));
  assert_true(gives(LD("%fd1", "%rd1+-8") LD("%fd2", "%rd1+-16"), "}, [%rd1+-16];"));
  assert_true(joins(NC("%fd1", "%rd1") ST("%rd2", "%fd1") NC("%fd2", "%rd1+8")));
  assert_true(gives(
      "ld.f32 %f1, [%rd1]; ld.f32 %f2, [%rd1+4]; ld.f32 %f3, [%rd1+8]; ld.f32 %f4, [%rd1+12];",
      "ld.v4.b32"));
}

// The 8 bytes at %rd2 overlap the 16 at %rd1 if %rd2 - %rd1 is from -7 to 15.
static void a_store_in_between_is_tested_for_overlap(void **state) {
  (void)state;
  assert_true(gives(LOW_STORE ST("%rd2", "%fd3") HIGH_STORE,
                    "sub.s64 %cuweld_t, %rd2, %rd1;\nadd.s64 %cuweld_t, %cuweld_t, 7;\n"
                    "setp.ge.and.u64 %cuweld_p, %cuweld_t, 23, %cuweld_p;"));
}

static void nothing_moves_past_what_could_tell(void **state) {
  static const char *const barriers[] = {"$L1:\n",
                                         "@%p1 bra $L1;\n",
                                         "bar.sync 0;\n",
                                         "membar.gl;\n",
                                         "griddepcontrol.wait;\n",
                                         "add.s64 %rd1, %rd1, 16;\n",
                                         "ld.global.nc.v2.u64 {%rd2, %rd1}, [%rd3];\n",
                                         "atom.global.add.f64 %fd3, [%rd2], %fd4;\n",
                                         "ld.volatile.global.f64 %fd3, [%rd2];\n",
                                         "{\n}\n"};
  Arena arena = {0};
  (void)state;
  for (size_t i = 0; i < countof(barriers); i++) {
    assert_false(joins(str_format(&arena, "%s%s%s", LOW_STORE, barriers[i], HIGH_STORE)));
    assert_false(
        joins(str_format(&arena, "%s%s%s", NC("%fd1", "%rd1"), barriers[i], NC("%fd2", "%rd1+8"))));
  }
  arena_free(&arena);
  assert_false(joins(LOW_STORE LD("%fd3", "%rd2") HIGH_STORE));
  assert_false(joins(LOW_STORE "mov.f64 %fd1, %fd3;\n" HIGH_STORE));
  assert_false(joins(LOW_STORE "st.f64 [%rd2], %fd3;\n" HIGH_STORE));
  assert_false(joins(LOW_STORE "st.global.f32 [%rd1+4], %f1;\n" HIGH_STORE));
  assert_false(joins(LD("%fd1", "%rd1") ST("%rd2", "%fd1") LD("%fd2", "%rd1+8")));
}

static void only_plain_accesses_of_one_vector_are_joined(void **state) {
  (void)state;
  assert_false(joins(LOW_STORE "@%p1 " HIGH_STORE));
  assert_false(joins(HIGH_STORE ST("%rd1+16", "%fd3")));
  assert_false(joins(LOW_STORE ST("%rd2+8", "%fd3")));
  assert_false(joins("ld.global.s32 %rd2, [%rd1]; ld.f32 %f2, [%rd1+4]; ld.f32 %f3, [%rd1+8]; "
                     "ld.f32 %f4, [%rd1+12];"));
  assert_false(joins("ld.global.u64 %rd1, [%rd1]; ld.global.u64 %rd2, [%rd1+8];"));
}

static const char *with_loop(Arena *arena, const char *inside, const char *after) {
  const char *body = str_format(arena,
                                "{\n.reg .pred %%p<3>;\n.reg .f64 %%fd<5>;\n.reg .b64 "
                                "%%rd<5>;\n$top:\nld.u64 %%rd1, [%%rd1];\n%s"
                                "@%%p1 bra $fine;\n{\nst.local.u64 [%%rd2], %%rd1;\ncall.uni "
                                "report;\n}\n$fine:\n@%%p2 bra $top;\n%sret;\n}",
                                inside, after);
  return body_with_quick_loops(arena, span_of_text(body), true);
}

static void a_loop_that_only_reads_gets_a_copy_without_its_call(void **state) {
  static const char *const obstacles[] = {
      "st.u64 [%rd2], %rd1;\n",
      "atom.add.u64 %rd3, [%rd2], 1;\n",
      "ld.volatile.u64 %rd3, [%rd2];\n",
      "bar.sync 0;\n",
      "vote.sync.any.pred %p1, %p2, -1;\n",
      "call.uni always;\n",
      "mov.u64 %unknown, 0;\n",
      "mul.f64 %fd1, %fd2, %fd2;\nneg.f64 %fd3, %fd1;\nadd.f64 %fd4, %fd4, %fd3;\n"};
  Arena arena = {0};
  (void)state;
  assert_non_null(strstr(with_loop(&arena, "", ""),
                         "$top:\n.reg .b64 %cuweld_loop0_1;\nmov.b64 %cuweld_loop0_1, "
                         "%rd1;\n$cuweld_loop0_0:\nld.u64 %rd1, [%rd1];\n"
                         "@%p1 bra $cuweld_loop0_1;\nbra.uni "
                         "$cuweld_loop0_again;\n$cuweld_loop0_1:\n@%p2 bra $cuweld_loop0_0;\n"
                         "bra.uni $cuweld_loop0_end;\n$cuweld_loop0_again:\nmov.b64 %rd1, "
                         "%cuweld_loop0_1;\n$cuweld_loop0_start:\n"));
  assert_non_null(strstr(with_loop(&arena, "", ""),
                         "$fine:\n@%p2 bra $cuweld_loop0_start;\n$cuweld_loop0_end:"));
  for (size_t i = 0; i < countof(obstacles); i++)
    assert_null(strstr(with_loop(&arena, obstacles[i], ""), "cuweld"));
  assert_null(strstr(
      with_loop(&arena, "mul.f64 %fd1, %fd2, %fd2;\n", "add.f64 %fd3, %fd1, %fd2;\n"), "cuweld"));
  arena_free(&arena);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(neighbours_are_joined),
      cmocka_unit_test(a_loop_that_only_reads_gets_a_copy_without_its_call),
      cmocka_unit_test(a_store_in_between_is_tested_for_overlap),
      cmocka_unit_test(nothing_moves_past_what_could_tell),
      cmocka_unit_test(only_plain_accesses_of_one_vector_are_joined),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
