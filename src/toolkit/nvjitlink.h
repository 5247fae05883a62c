// nvJitLink, which links device code in memory.
#pragma once
#include "toolkit/libraries.h"

// nvJitLink's own numbers.
typedef enum PieceKind { PIECE_CUBIN = 1, PIECE_PTX, PIECE_LTOIR, PIECE_FATBIN } PieceKind;

typedef struct JitPiece {
  PieceKind kind;
  const char *name;
  Span bytes; // PTX is followed by a NUL
  bool is_lto;
} JitPiece;

typedef struct Linkage {
  Strings options;
  VEC(JitPiece) pieces;

  Span code; // The cubin. It may be there though the log tells of an error
  const char *log;
  const JitPiece *refused; // The piece that nvJitLink would not take, if any
  bool outdated;           // Its status says that an input is newer than itself
  unsigned version;        // nvJitLink's: 131 for 13.1
} Linkage;

// False if nvJitLink could not be used, which is reported. A failed link is the caller's to judge.
bool nvjitlink_run(Context *ctx, const NvLibraries *libraries, Linkage *linkage);
