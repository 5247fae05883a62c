// A back end makes the machine code of a plan. There are two: NVIDIA's programs (tools.h), and the
// library nvJitLink (jitlink.h). The room `whole` puts -O's work ahead of the first.
#pragma once
#include "device/accepted.h"
#include "device/log.h"

typedef struct Built {
  Images images; // The plan's, each with its code and with the strategy that it got in the end
  Findings findings;
  Diagnostics messages; // To be reported if this try is the link's last, and has not failed
} Built;

typedef struct Backend Backend;

// Each function is false after reporting an error.
struct Backend {
  const char *tool;         // For messages
  const char *message_code; // Of the diagnostic that shows its warnings
  const char *stack_option; // What turns off its warning of an unknown stack size, or NULL
  // Gets ready to link these modules, and gives the oldest architecture that it can link for.
  bool (*prepare)(Context *ctx, Backend *self, const Modules *modules, unsigned *oldest_arch);
  CubinJudge (*judge)(Backend *self);
  // Sets the `cubin` of each module that has machine code. With `compile`, also of each that it can
  // make some for.
  bool (*show_symbols)(Context *ctx, Backend *self, const Modules *modules, bool compile);
  // A link that the tool refuses is no error here: `built->findings.failed` is then set.
  bool (*build)(Context *ctx, Backend *self, const Plan *plan, const HostReach *reach,
                Built *built);
  // Compiles each piece of code alone, and sets its symbols, or NULL if the tool refuses it. This
  // function may be NULL.
  bool (*compile_alone)(Context *ctx, Backend *self, const Unreads *unread, const Cubin **symbols);
};
