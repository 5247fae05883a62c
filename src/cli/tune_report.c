// Prints the result of `cuweld tune`, as a table or as JSON.
#include "cli/cli.h"

#include "text/text.h"

#include <stdio.h>
#include <string.h>

enum { TUNE_SCHEMA_VERSION = 1, FEWEST_ROWS = 10 };

static const char *quoted(Arena *arena, const char *word) {
  return command_text(arena, &(Strings){&word, 1, 1});
}

// Returns a command and its environment as a line that can be typed into a shell.
static const char *line_text(Arena *arena, const Command *command) {
  Buffer line = {.arena = arena};
  Strings argv = {0};
  vec_each(setting, &command->env) {
    const char *value = strchr(*setting, '=') + 1;
    buffer_format(&line, "%.*s%s ", (int)(value - *setting), *setting, quoted(arena, value));
  }
  strings_extend(arena, &argv, &command->argv);
  if (command->program) argv.items[0] = command->program;
  buffer_add_text(&line, command_text(arena, &argv));
  return buffer_text(&line);
}

static const char *change_text(Arena *arena, const KernelOutcome *own) {
  if (!variant_is_original(own->variant)) return variant_text(arena, own->variant);
  if (own->is_searched) return "none";
  return str_format(arena, "none: %s", own->left_out ? own->left_out : "it cannot be tuned");
}

static void print_row(Arena *arena, double share, TimeComparison time, const char *rest) {
  bool has_after = time.after > 0;
  printf("%5.1f%% %11.3f %11s %8s %6s  %s\n", 100 * share, time.before,
         has_after ? str_format(arena, "%.3f", time.after) : "-",
         has_after ? str_format(arena, "%.2fx", time.before / time.after) : "-",
         time.noise > 0 ? str_format(arena, "%.1f%%", 100 * time.noise) : "-",
         str_printable(arena, rest));
}

// Prints the first ten kernels, or more if that is needed to show each one that was searched, and
// then the total.
static void print_kernels(Arena *arena, const TuneOutcome *outcome) {
  int width = (int)strlen("KERNEL");
  size_t shown = 0;
  vec_each(own, &outcome->kernels) {
    if (own_at < FEWEST_ROWS || own->is_searched) shown = own_at + 1;
  }
  const char **titles = arena_array(arena, const char *, shown);
  for (size_t i = 0; i < shown; i++) {
    titles[i] = brief_title(arena, outcome->kernels.items[i].name);
    if (strlen(titles[i]) > (size_t)width && strlen(titles[i]) <= 60)
      width = (int)strlen(titles[i]);
  }
  printf("%6s %11s %11s %8s %6s  %-*s  CHANGE\n", "SHARE", "BEFORE (ms)", "AFTER (ms)", "SPEEDUP",
         "NOISE", width, "KERNEL");
  for (size_t i = 0; i < shown; i++) {
    const KernelOutcome *own = &outcome->kernels.items[i];
    print_row(arena, own->share, own->time,
              str_format(arena, "%-*s  %s", width, titles[i], change_text(arena, own)));
  }
  print_row(arena, 1, outcome->total,
            str_format(arena, "total of %s", count_text(arena, outcome->kernels.count, "kernel")));
}

void print_tuning_table(Arena *arena, const TuneOutcome *outcome) {
  const char *runs = count_text(arena, outcome->runs, "run");
  print_kernels(arena, outcome);
  if (!outcome->copies.count) {
    printf("\n%s in %s on sm_%u, so no copy is written.\n",
           outcome->was_interrupted ? "It was interrupted with nothing confirmed"
                                    : "Nothing was gained",
           runs, outcome->gpu);
    return;
  }
  printf("\nThe kernels are %.2fx as fast on sm_%u, after %s.\n",
         outcome->total.before / outcome->total.after, outcome->gpu, runs);
  vec_each(copy, &outcome->copies) printf("Wrote %s\n", str_printable(arena, copy->copy));
  printf("Wrote %s, which later links apply under `cuweld --tuning %s`\n",
         str_printable(arena, outcome->tuning),
         str_printable(arena, quoted(arena, outcome->tuning)));
  printf("To run the tuned code:\n  %s\n",
         str_printable(arena, line_text(arena, &outcome->command)));
}

static json_t *number_or_null(double number) {
  return number > 0 ? json_real(number) : json_null();
}

static json_t *with_times(json_t *object, TimeComparison time) {
  json_object_set_new(object, "before_ms", json_real(time.before));
  json_object_set_new(object, "after_ms", number_or_null(time.after));
  json_object_set_new(object, "speedup",
                      number_or_null(time.after > 0 ? time.before / time.after : 0));
  json_object_set_new(object, "noise", number_or_null(time.noise));
  return object;
}

static json_t *kernel_json(Arena *arena, const KernelOutcome *own) {
  json_t *object = json_pack(
      "{so so so sI sf so so}", "name", json_name(own->name), "title",
      json_name(device_symbol_title(arena, own->name)), "file", json_name(own->path), "launches",
      (json_int_t)own->launches, "share", own->share, "change",
      variant_is_original(own->variant) ? json_null() : variant_json(json_object(), own->variant),
      "not_searched", json_name(own->left_out ? own->left_out : own->obstacle));
  return with_times(object, own->time);
}

void print_tuning_json(Context *ctx, const Strings *argv, const TuneOutcome *outcome, bool ok) {
  Arena *arena = ctx->arena;
  json_t *kernels = json_array(), *copies = json_array();
  vec_each(own, &outcome->kernels) json_array_append_new(kernels, kernel_json(arena, own));
  vec_each(copy, &outcome->copies)
    json_array_append_new(copies, json_pack("{so so}", "path", json_name(copy->original), "output",
                                            json_name(copy->copy)));
  json_t *root =
      json_pack("{ss si sb so so sI so so so so so so}", "schema", "cuweld-tune", "version",
                TUNE_SCHEMA_VERSION, "ok", ok, "command", json_names(argv), "gpu",
                json_name(outcome->gpu ? str_format(arena, "sm_%u", outcome->gpu) : NULL), "runs",
                (json_int_t)outcome->runs, "kernels", kernels, "total",
                with_times(json_object(), outcome->total), "files", copies, "tuning",
                json_name(outcome->tuning), "run",
                json_name(ok && outcome->copies.count ? line_text(arena, &outcome->command) : NULL),
                "diagnostics", json_diagnostics(&ctx->diagnostics));
  puts(json_text(arena, root, true));
}
