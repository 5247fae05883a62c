// --launcher: a command in front of each run of ptxas, so that a shared cache or a build farm
// serves it.
#pragma once
#include "base/context.h"
#include "options/link.h"

// Adds the launcher's words, if there is one. False after reporting that it cannot be found.
bool launcher_add_words(Context *ctx, const LinkOptions *options, Strings *argv);
