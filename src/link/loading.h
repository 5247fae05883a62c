// What will happen to a linked file's device code when it is loaded with the libraries as they are.
#pragma once
#include "base/context.h"

// A note for each reason that the driver will link it at load, or a warning if it cannot.
void foresee_loading(Context *ctx, const char *path);
