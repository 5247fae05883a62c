// What other rooms may call of the `explain` room.
#pragma once
#include "plan/plan.h"

// ---- explain.c ----

const char *explain_text(Arena *arena, const LinkAccount *account);
const char *explain_json(Context *ctx, const LinkAccount *account);
const char *explain_dot(Arena *arena, const LinkAccount *account);
// The chain that needs a symbol, given by its mangled, whole or plain name. NULL if there is none.
const char *explain_why(Arena *arena, const LinkAccount *account, const char *symbol);

// ---- paths.c ----

// Leaves out the folder of each of `paths` where it is long and `text` would repeat it, and lists
// those folders at the end. A file keeps as much of its path as tells it from the others.
const char *paths_shorten(Arena *arena, const char *text, const Strings *paths);
