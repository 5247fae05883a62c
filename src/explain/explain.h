// The `explain` room prints what a link would do, for `cuweld explain`. It is given a LinkAccount
// (see plan/plan.h), which holds the link's plan and the changes to its line. It returns text, and
// decides nothing.
#pragma once
#include "plan/plan.h"

// ---- The reports (explain.c) ----

// Returns the report for people: the modules, the images, and the changes to the line.
const char *explain_text(Arena *arena, const LinkAccount *account);
// Returns the report as JSON, together with the diagnostics of `ctx`.
const char *explain_json(Context *ctx, const LinkAccount *account);
// Returns the modules and the symbols that join them as a graph in Graphviz's language, with one
// cluster for each image.
const char *explain_dot(Arena *arena, const LinkAccount *account);
// Returns the chain of uses that brings a symbol into the link, or NULL if the link has no such
// symbol. `symbol` may be a mangled name, a demangled one, or a bare identifier.
const char *explain_why(Arena *arena, const LinkAccount *account, const char *symbol);

// ---- Short paths in a report (paths.c) ----

// Returns `text` with the folder left out of each of `paths`, where that folder is long and the
// text would repeat it. Those folders are listed at the end. A file keeps as much of its path as
// tells it from the others.
const char *paths_shorten(Arena *arena, const char *text, const Strings *paths);
