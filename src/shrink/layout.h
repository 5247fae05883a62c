// Gives the pieces their new places, and mends all that names them.
#pragma once
#include "shrink/rewrite.h"
#include "shrink/survey.h"

// The rewrite has no blanks if no piece changes.
Rewrite lay_out(Context *ctx, Survey *survey, bool is_final);
bool piece_changes(const Piece *piece);
