// Ending cleanly: on a signal, children are stopped and temporary files removed first.
#pragma once
#include "base/context.h"

// Makes signals set the context's `interrupt`. Those that the caller ignores stay ignored.
void signals_catch(Context *ctx);
// The exit status that stands for a child's ending. A signal is kept for signals_resend.
int signals_status_of(int wait_status);
// Dies of the signal that stopped this process or its child, if one did.
void signals_resend(void);
