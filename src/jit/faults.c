#include "jit/faults.h"

#include "plan/faults.h"

#include <string.h>

void faults_add_names(Arena *arena, const char *log, const char *lead, Strings *names) {
  for (const char *at = log; (at = strstr(at, lead)) && (at = strchr(at, '\''));) {
    size_t length = strcspn(++at, "'\n");
    strings_add_once(arena, names, str_of_span(arena, span_of(at, length)));
  }
}

static bool check_finished(Context *ctx, const Unit *unit) {
  if (!unit->finished) return true;
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "unsupported-input",
                    "%s is not relocatable, so it cannot be linked with other code",
                    unit->module->name),
             "compile it with `nvcc -dc` or -rdc=true");
  return false;
}

static bool is_machine_code(const Unit *unit) { return unit->chosen && !unit_is_lto(unit); }

// nvJitLink drops a finished cubin and succeeds, and crashes if two cubins define one symbol.
bool faults_check_units(cuweld_link *link, Units *units) {
  size_t count = 0;
  bool ok = true;
  vec_each(unit, units) {
    count += is_machine_code(unit);
    ok = check_finished(link->ctx, unit) && ok;
  }
  if (count < 2) return ok;
  Modules modules = {0};
  vec_each(unit, units) {
    if (!is_machine_code(unit)) continue;
    if (!unit_read_symbols(link, unit)) return false;
    vec_push(link->ctx->arena, &modules, unit->module);
  }
  Graph graph = graph_build(link->ctx->arena, &modules);
  return report_duplicates(link->ctx, &graph) && ok;
}

// This compiles each source again, to a cubin, which only a failed link has time for.
static Graph graph_of_link(cuweld_link *link, Units *units, Surroundings *around) {
  Modules modules = {0};
  vec_each(unit, units) {
    if (unit->chosen) unit_read_symbols(link, unit);
    vec_push(link->ctx->arena, unit->chosen ? &modules : &around->modules, unit->module);
  }
  return graph_build(link->ctx->arena, &modules);
}

bool faults_report_undefined(cuweld_link *link, Units *units, const Strings *symbols) {
  Surroundings around = {0};
  Graph graph = graph_of_link(link, units, &around);
  report_undefined(link->ctx, &graph, symbols, &around);
  return false;
}

static const Unit *newest_unit(const Units *units, const Linkage *failed) {
  const Unit *newest = NULL;
  vec_each(unit, units) {
    if (!unit->chosen || (failed->refused && unit->piece.bytes.data != failed->refused->bytes.data))
      continue;
    if (!newest || unit->needs > newest->needs) newest = unit;
  }
  return newest;
}

// For a cubin that is too new, nvJitLink says only "bad input".
static Diagnostic *report_too_old(cuweld_link *link, const Unit *unit, const Linkage *failed) {
  Context *ctx = link->ctx;
  const char *own = toolkit_version_text(ctx->arena, failed->version);
  const char *needed =
      unit->needs > failed->version
          ? str_format(ctx->arena, "%s or later", toolkit_version_text(ctx->arena, unit->needs))
          : str_format(ctx->arena, "later than %s, as new as its compiler", own);
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "old-library", "%s needs nvJitLink %s, and %s is %s",
             unit->module->name, needed, link->libraries.paths[LIBRARY_NVJITLINK], own);
  report_fix(ctx, error, "name a newer toolkit in CUWELD_CUDA_HOME");
  return error;
}

bool faults_check_release(cuweld_link *link, const Units *units, const Linkage *done) {
  const Unit *unit = newest_unit(units, done);
  return !unit || unit->needs / 10 <= done->version / 10 || !report_too_old(link, unit, done);
}

// Whether the log tells of a fault that can be put in source terms, which is then reported.
static bool explain_log(cuweld_link *link, Units *units, const char *log) {
  Context *ctx = link->ctx;
  Strings twice = {0};
  faults_add_names(ctx->arena, log, "Multiple definition of ", &twice);
  faults_add_names(ctx->arena, log, "Linking globals named ", &twice);
  if (!twice.count) return false;
  Graph graph = graph_of_link(link, units, &(Surroundings){0});
  if (!report_duplicates(ctx, &graph)) return true;
  vec_each(name, &twice)
    report_log(ctx,
               report(ctx, SEVERITY_ERROR, "duplicate-symbol", "`%s` is defined more than once",
                      device_symbol_title(ctx->arena, *name)),
               log);
  return true;
}

bool faults_report_failure(cuweld_link *link, Units *units, const Linkage *failed) {
  Context *ctx = link->ctx;
  const Unit *unit = newest_unit(units, failed);
  if (explain_log(link, units, failed->log)) return false;
  Diagnostic *error = NULL;
  if (unit && (failed->outdated || (failed->refused && unit->needs > failed->version)))
    error = report_too_old(link, unit, failed);
  else
    error = report(ctx, SEVERITY_ERROR, "tool-failed", "nvJitLink %s cannot link %s for %s",
                   toolkit_version_text(ctx->arena, failed->version),
                   failed->refused ? failed->refused->name : "the device code",
                   arch_name(ctx->arena, "sm_", link->arch));
  report_log(ctx, error, failed->log);
  return false;
}
