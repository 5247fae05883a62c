// Cuts holes out of a program or shared library, while every address of its code and data stays.
#pragma once
#include "shrink/headroom.h"
#include "shrink/rewrite.h"

// Adds the cuts, what moves and the new table of segments to `rewrite`, and gives that table's
// length. A hole that cannot be cut stays as zeros.
uint16_t segments_cut(Context *ctx, const Survey *survey, const Stretches *holes, Rewrite *rewrite);
