// What every function of cuweld.h does on entry and on return: it checks its arguments and the
// order of calls, guards the floating-point environment, and turns diagnostics into a status.
#include "jit/private.h"

#include <string.h>

enum { LARGEST_STRUCT = 4096 };

// The status that a call returns for each diagnostic code. Any other error gives CUWELD_ERROR_LINK.
static const struct {
  const char *code;
  cuweld_status status;
} statuses[] = {
    {"bad-fft", CUWELD_ERROR_USAGE},
    {"compile-failed", CUWELD_ERROR_COMPILE},
    {"damaged-input", CUWELD_ERROR_INPUT},
    {"gpu-failed", CUWELD_ERROR_GPU},
    {"limit-exceeded", CUWELD_ERROR_INPUT},
    {"missing-tool", CUWELD_ERROR_LIBRARY},
    {"no-gpu", CUWELD_ERROR_GPU},
    {"old-library", CUWELD_ERROR_LIBRARY},
    {"unknown-name", CUWELD_ERROR_NOT_FOUND},
    {"unreadable-input", CUWELD_ERROR_INPUT},
    {"unsupported-fft", CUWELD_ERROR_UNSUPPORTED},
    {"unsupported-input", CUWELD_ERROR_INPUT},
    {"usage", CUWELD_ERROR_USAGE},
};

void call_enter(cuweld_link *link) {
  fegetenv(&link->caller_environment);
  fesetenv(FE_DFL_ENV);
}

// Removes the messages of a failed look-up or launch, which the log shows only until the next call.
static void forget_failed_call(cuweld_link *link) {
  Context *ctx = link->ctx;
  if (link->kept == ctx->diagnostics.count) return;
  Diagnostics kept = {ctx->diagnostics.items, link->kept, 0};
  ctx->diagnostics = (Diagnostics){0};
  ctx->reported = (Map){0};
  report_all(ctx, &kept);
}

bool call_is_timely(cuweld_link *link, CallKind kind, const char *function) {
  forget_failed_call(link);
  bool finished = link->output.code.size;
  if (kind == CALL_ASK || finished == (kind == CALL_USE)) return true;
  return fail(link->ctx, "usage", "%s was called %s cuweld_link_finish", function,
              finished ? "after" : "before");
}

static cuweld_status status_of(const Context *ctx) {
  vec_each(diagnostic, &ctx->diagnostics) {
    if ((*diagnostic)->severity != SEVERITY_ERROR) continue;
    for (size_t i = 0; i < countof(statuses); i++)
      if (str_equal((*diagnostic)->code, statuses[i].code)) return statuses[i].status;
    break;
  }
  return CUWELD_ERROR_LINK;
}

cuweld_status call_leave(cuweld_link *link, CallKind kind, bool ok) {
  cuweld_status status = ok ? CUWELD_OK : status_of(link->ctx);
  if (ok) link->kept = link->ctx->diagnostics.count;
  if (kind == CALL_BUILD && !link->output.code.size) link->status = status;
  fesetenv(&link->caller_environment);
  return status;
}

cuweld_status call_exhausted(cuweld_link *link) {
  fesetenv(&link->caller_environment);
  return link->status = CUWELD_ERROR_MEMORY;
}

bool call_needs(cuweld_link *link, const void *pointer, const char *function, const char *name) {
  return pointer || fail(link->ctx, "usage", "%s: `%s` is NULL", function, name);
}

bool call_read_struct(cuweld_link *link, const char *type, const void *given, void *ours,
                      size_t size) {
  size_t given_size = 0;
  memcpy(&given_size, given, sizeof given_size);
  if (given_size < sizeof given_size || given_size > LARGEST_STRUCT ||
      given_size % sizeof(unsigned))
    return fail(link->ctx, "usage", "struct_size is %zu, and must be sizeof(%s)", given_size, type);
  for (size_t i = size; i < given_size; i++)
    if (((const char *)given)[i])
      return fail(link->ctx, "usage", "this %s sets a field that libcuweld %s does not know", type,
                  CUWELD_VERSION);
  memset(ours, 0, size);
  memcpy(ours, given, given_size < size ? given_size : size);
  return true;
}

bool call_parse_arch(cuweld_link *link, const char *text, Arch *arch) {
  return !text || !*text || arch_parse(text, arch) ||
         fail(link->ctx, "usage", "`%s` is not an architecture such as 90, sm_90a or 8.6", text);
}
