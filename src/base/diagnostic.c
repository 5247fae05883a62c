// Collecting and formatting diagnostics: the errors, warnings and notes that a user reads. Every
// room adds them to its Context, and only the `cli` room prints them.
#include "base/base.h"

const char *severity_name(Severity severity) {
  static const char *const names[] = {"note", "warning", "error"};
  return names[severity];
}

char *diagnostic_text(Arena *arena, const Diagnostic *diagnostic, bool colour) {
  static const char *const colours[] = {"\033[1;36m", "\033[1;35m", "\033[1;31m"};
  Buffer text = {.arena = arena};
  buffer_format(&text, "cuweld: %s%s:%s %s\n", colour ? colours[diagnostic->severity] : "",
                severity_name(diagnostic->severity), colour ? "\033[0m" : "",
                str_printable(arena, diagnostic->message));
  vec_each(detail, &diagnostic->details)
    buffer_format(&text, "  %s\n", str_printable(arena, *detail));
  if (diagnostic->fix)
    buffer_format(&text, "  %s %s\n",
                  colour ? "\033[1;32mfix:\033[0m" : "fix:", str_printable(arena, diagnostic->fix));
  return buffer_text(&text);
}

#define FORMAT_ARGUMENTS(result, arena, format)                                                    \
  do {                                                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    (result) = str_vformat(arena, format, arguments);                                              \
    va_end(arguments);                                                                             \
  } while (0)

static bool is_new(Context *ctx, const Diagnostic *diagnostic) {
  return map_add(ctx->arena, &ctx->reported,
                 str_format(ctx->arena, "%s %s", diagnostic->code, diagnostic->message));
}

Diagnostic *report(Context *ctx, Severity severity, const char *code, const char *format, ...) {
  Diagnostic *diagnostic = arena_new(ctx->arena, Diagnostic);
  *diagnostic = (Diagnostic){.severity = severity, .code = code};
  FORMAT_ARGUMENTS(diagnostic->message, ctx->arena, format);
  if (is_new(ctx, diagnostic)) vec_push(ctx->arena, &ctx->diagnostics, diagnostic);
  return diagnostic;
}

void report_detail(Context *ctx, Diagnostic *diagnostic, const char *format, ...) {
  const char *detail = NULL;
  FORMAT_ARGUMENTS(detail, ctx->arena, format);
  vec_push(ctx->arena, &diagnostic->details, detail);
}

void report_log(Context *ctx, Diagnostic *diagnostic, const char *log) {
  Strings lines = str_split(ctx->arena, log, "\r\n");
  strings_extend(ctx->arena, &diagnostic->details, &lines);
}

void report_fix(Context *ctx, Diagnostic *diagnostic, const char *format, ...) {
  FORMAT_ARGUMENTS(diagnostic->fix, ctx->arena, format);
}

size_t error_count(const Context *ctx) {
  size_t count = 0;
  vec_each(diagnostic, &ctx->diagnostics) count += (*diagnostic)->severity == SEVERITY_ERROR;
  return count;
}

void report_all(Context *ctx, const Diagnostics *diagnostics) {
  vec_each(diagnostic, diagnostics) {
    if (is_new(ctx, *diagnostic)) vec_push(ctx->arena, &ctx->diagnostics, *diagnostic);
  }
}

void show_early(Context *ctx, const Diagnostics *diagnostics) {
  ctx = context_job(ctx);
  vec_each(diagnostic, diagnostics) {
    if ((*diagnostic)->is_early && ctx->on_early) ctx->on_early(ctx, *diagnostic);
  }
}

void report_copies(Context *ctx, const Diagnostics *diagnostics) {
  vec_each(each, diagnostics) {
    const Diagnostic *original = *each;
    Diagnostic *copy = report(ctx, original->severity, original->code, "%s", original->message);
    vec_each(detail, &original->details) report_detail(ctx, copy, "%s", *detail);
    if (original->fix) report_fix(ctx, copy, "%s", original->fix);
  }
}
