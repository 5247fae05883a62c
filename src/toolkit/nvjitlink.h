// nvJitLink, which links device code in memory.
#pragma once
#include "toolkit/libraries.h"

// nvJitLink's own numbers.
typedef enum PieceKind { PIECE_CUBIN = 1, PIECE_PTX, PIECE_LTOIR, PIECE_FATBIN } PieceKind;

typedef struct Piece {
  PieceKind kind;
  const char *name;
  Span bytes; // PTX is followed by a NUL
} Piece;

typedef struct Linkage {
  Strings options;
  VEC(Piece) pieces;

  Span code; // The cubin, or PTX under -ptx. Empty if the link failed
  const char *log;
  const Piece *refused; // The piece that nvJitLink would not take, if any
  bool outdated;        // It says that an input is newer than itself
  unsigned version;     // nvJitLink's: 131 for 13.1
} Linkage;

// False if nvJitLink could not be used, which is reported. A failed link is the caller's to judge.
bool nvjitlink_run(Context *ctx, const Libraries *libraries, Linkage *linkage);
