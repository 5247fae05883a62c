// Makes room for fatbins that have grown, by moving their section behind all else that is loaded.
#pragma once
#include "shrink/rewrite.h"
#include "shrink/survey.h"

// Why the section cannot move, or NULL.
const char *move_obstacle(Arena *arena, const Survey *survey, const Store *store);
// `fatbins` has the new bytes of each of the store's pieces. `rewrite` becomes the new file. False
// after reporting why the section cannot move.
bool move_section(Context *ctx, const Survey *survey, const Store *store, const Span *fatbins,
                  Rewrite *rewrite);
