// Writes the answer to --gpu as text: one line for the verdict, and then for each GPU its failures,
// its other kernels and their counts. A terminal shows as many rows as it has room for.
#include "inspect/private.h"

// The rows of the screen that are taken by a failing GPU's error, by the lines around a table, and
// by a GPU that has no table; and the fewest rows that a table of failures gets.
enum { ERROR_ROWS = 7, FRAME_ROWS = 5, COUNT_ROWS = 2, FEWEST_ROWS = 3 };

static const char *const outcome_texts[] = {
    "native code",       "linked at load",    "from PTX at load",
    "after an LTO link", "dropped as unused", "for other GPUs",
    "WITH SOME CUDAS",   "NOT AT ALL",        "LOST IN THE LINK"};

void gpu_verdict_text(Buffer *out, const Inspection *inspection) {
  static const char *const verbs[] = {[ANSWER_FAILS] = "DOES NOT RUN on",
                                      [ANSWER_UNKNOWN] = "COULD NOT BE CHECKED for",
                                      [ANSWER_DEPENDS] = "DEPENDS ON THE CUDA VERSION for",
                                      [ANSWER_RUNS] = "runs on",
                                      [ANSWER_EMPTY] = "no kernel was found to check for"};
  Arena *arena = out->arena;
  Strings phrases = {0};
  for (size_t answer = countof(verbs); answer--;) {
    Arches gpus = {0};
    vec_each(check, &inspection->checks) {
      if (check->answer == answer) arches_add(arena, &gpus, (Arch){check->gpu, 0});
    }
    if (gpus.count)
      vec_push(arena, &phrases,
               str_format(arena, "%s %s", verbs[answer], arches_text(arena, &gpus)));
  }
  screen_paragraph(out, inspection->request->screen,
                   "  verdict: ", strings_join(arena, &phrases, "; "));
}

// Returns the text of the FROM column: the code that the kernel would run from.
static const char *verdict_code(Arena *arena, const KernelVerdict *verdict) {
  if (verdict->entry) return fatbin_entry_name(arena, verdict->entry);
  return outcome_runs(verdict->outcome) ? "its modules" : "-";
}

// Returns the text of the KERNEL column. A verdict with no kernel is described by its container.
static const char *verdict_title(Arena *arena, const KernelVerdict *verdict) {
  if (verdict->title) return verdict->title;
  const CodeContainer *container = verdict->container;
  const char *what =
      container_sample(container) ? "the functions and variables" : "unknown: the LTO-IR";
  if (!container_sample(container) && !module_has(&container->module, CODE_LTO))
    what = module_has(&container->module, CODE_TILE) ? "unknown: the Tile IR" : "the removed code";
  return str_format(arena, "%s of %s", what, container_title(arena, verdict->container));
}

// The table of kernels for one GPU, as it is written.
typedef struct GpuTable {
  Buffer *out;
  Screen screen;
  unsigned gpu;
  size_t room, shown, left_out; // How many rows it may have, has, and had no room for
  bool only_failures;
} GpuTable;

// Returns the columns before the kernel's name. A failing kernel runs from no code, so a screen of
// failures gives the FROM column's room to the names.
static const char *row_lead(const GpuTable *table, const char *outcome, const char *code) {
  Arena *arena = table->out->arena;
  if (table->only_failures && table->screen.width) return str_format(arena, "  %-16s ", outcome);
  return str_format(arena, "  %-18s %-12s ", outcome, code);
}

static void write_rows(GpuTable *table, const GpuCheck *check, const char *file) {
  Arena *arena = table->out->arena;
  if (file && table->screen.width) file = path_base(file);
  const char *trail = file ? str_format(arena, " in %s", file) : "";
  vec_each(verdict, &check->verdicts) {
    if (verdict->outcome == OUTCOME_OTHER ||
        (table->only_failures && !outcome_fails(verdict->outcome)))
      continue;
    if (table->shown == table->room) {
      table->left_out++;
      continue;
    }
    if (!table->shown++)
      buffer_format(table->out, "%sKERNEL\n",
                    row_lead(table, str_format(arena, "ON sm_%u", table->gpu), "FROM"));
    screen_name_line(table->out, table->screen,
                     row_lead(table, outcome_texts[verdict->outcome], verdict_code(arena, verdict)),
                     verdict_title(arena, verdict), verdict->title ? trail : "");
  }
}

static const char *counts_text(Arena *arena, const GpuCheck *check) {
  Strings counts = {0};
  for (GpuOutcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
    if (check->counts[outcome] && outcome != OUTCOME_OTHER)
      vec_push(arena, &counts,
               str_format(arena, "%zu %s", check->counts[outcome], outcome_texts[outcome]));
  return counts.count ? strings_join(arena, &counts, ", ") : "no kernels";
}

// Writes the table and the totals for the GPU with the index `at`, with at most `room` kernels.
static void write_check(Buffer *out, const Inspection *inspection, size_t at, size_t room) {
  Arena *arena = out->arena;
  const GpuCheck *check = &inspection->checks.items[at];
  size_t others = check->counts[OUTCOME_OTHER];
  GpuTable table = {out, inspection->request->screen, check->gpu, room,
                    .only_failures = inspection->package || check->verdicts.count - others > room};
  if (!table.only_failures || check->answer == ANSWER_FAILS) buffer_add_text(out, "\n");
  write_rows(&table, check, NULL);
  vec_each(file, &inspection->files) write_rows(&table, &(*file)->checks.items[at], (*file)->name);
  if (table.left_out)
    buffer_format(out, "  and %zu more, which --all or a pipe shows\n", table.left_out);
  const char *lead = table.shown || !table.only_failures
                         ? "  total: "
                         : str_format(arena, "  on sm_%u: ", check->gpu);
  screen_paragraph(out, table.screen, lead, counts_text(arena, check));
  if (others)
    buffer_format(out, "    and %s meant for other GPUs\n", count_text(arena, others, "kernel"));
}

void gpu_checks_text(Buffer *out, const Inspection *inspection) {
  Screen screen = inspection->request->screen;
  size_t failing = 0, count = inspection->checks.count, room = SIZE_MAX;
  vec_each(check, &inspection->checks) failing += check->answer == ANSWER_FAILS;
  if (screen.height && count) {
    size_t tables = failing ? failing : count;
    size_t used = screen_rows(screen, buffer_span(out)) + tables * FRAME_ROWS +
                  (count - tables) * COUNT_ROWS + failing * ERROR_ROWS;
    room = screen.height > used ? (screen.height - used) / tables : 0;
    if (failing && room < FEWEST_ROWS) room = FEWEST_ROWS;
  }
  for (size_t i = 0; i < count; i++)
    if (inspection->checks.items[i].answer == ANSWER_FAILS) write_check(out, inspection, i, room);
  if (screen.height && failing) room = 0;
  for (size_t i = 0; i < count; i++)
    if (inspection->checks.items[i].answer != ANSWER_FAILS) write_check(out, inspection, i, room);
}
