// Puts new machine code into a fatbin, packed as tightly as it takes to keep the fatbin's size.
#pragma once
#include "tune/image.h"

typedef struct NewCode {
  const TunableImage *image;
  const RunnableCode *code;
} NewCode;

typedef VEC(NewCode) NewCodes;

// The result has the old size, or is larger. Leaves `bytes` as it is if the piece has no new code.
bool fatbin_with_code(Context *ctx, const Piece *piece, const NewCodes *codes, Span *bytes);
// Why the code cannot be put into the image's file, or NULL.
const char *room_obstacle(Context *ctx, const TunableImage *image, const RunnableCode *code);
