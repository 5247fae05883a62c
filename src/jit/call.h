// What surrounds each call into the library.
#pragma once
#include "jit/link.h"

typedef enum CallKind {
  CALL_BUILD, // Before the link is finished. Its failure is the link's
  CALL_ASK,   // At any time. Its failure leaves the link as it was
  CALL_USE,   // As CALL_ASK, once the link is finished
} CallKind;

// The whole body of an entry point. `work` is an expression that is false after reporting an error.
// It runs with floating-point traps off, since NVRTC dies under them, and the caller's environment
// is then put back. Running out of memory comes back here.
#define CALL(link, kind, work)                                                                     \
  if (!(link)) return CUWELD_ERROR_MEMORY;                                                         \
  if ((link)->status != CUWELD_OK) return (link)->status;                                          \
  call_enter(link);                                                                                \
  if (setjmp((link)->exhausted)) return call_exhausted(link);                                      \
  return call_leave((link), (kind), call_is_timely((link), (kind), __func__) && (work))

void call_enter(cuweld_link *link);
bool call_is_timely(cuweld_link *link, CallKind kind, const char *function);
cuweld_status call_leave(cuweld_link *link, CallKind kind, bool ok);
cuweld_status call_exhausted(cuweld_link *link);

// False, after reporting it, if `pointer` is NULL.
bool call_needs(cuweld_link *link, const void *pointer, const char *function, const char *name);
#define NEEDS(link, pointer) call_needs((link), (const void *)(pointer), __func__, #pointer)

// Copies a caller's struct, which starts with its size, into ours of `size` bytes. Fields that an
// older caller lacks are zero; those of a newer one must be.
bool call_read_struct(cuweld_link *link, const char *type, const void *given, void *ours,
                      size_t size);
bool call_parse_arch(cuweld_link *link, const char *text, Arch *arch);
