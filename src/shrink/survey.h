// What one host file holds, and how much of it may be touched. A *store* is a section of fatbins,
// and a *piece* one fatbin in it. The CUDA runtime finds a fatbin through a *wrapper*, and learns
// its size from its header. So a piece that only wrappers name may change and move. Any other is
// *pinned*, since whoever reads it may know its address, its size or its layout.
#pragma once
#include "format/record.h"
#include "shrink/mentions.h"

// Why device code stays as it is.
typedef enum Reason {
  REASON_NONE,
  REASON_NAMED,     // Something other than a wrapper names it, or nothing is seen to
  REASON_UNKNOWN,   // Its format has something new
  REASON_TILE,      // It holds Tile IR
  REASON_RECORDED,  // cuweld's record holds its digest
  REASON_ELSEWHERE, // It lies in no store
  REASON_COUNT
} Reason;

typedef struct Piece {
  Fatbin fatbin;
  VEC(Mention) wrappers; // Their pointers to it
  bool is_pinned;
  bool is_linked; // The image of a device link
  Reason reason;

  // What becomes of it.
  FatbinEntries kept;
  bool is_spent;   // It is a module that has gone into an image, and need serve no later link
  bool loses_code; // It is a module that a later link can no longer use
  Span mark;       // What follows it: see shrink_mark.h. Or empty
  const uint8_t *place;
  uint64_t size;
} Piece;

typedef struct Store {
  const ElfSection *section;
  bool has_modules;
  VEC(Piece) pieces;
  Span window;     // The part of the section that the pieces come to fill
  bool has_bounds; // The linker has given it a __start_ or __stop_ symbol
} Store;

typedef struct Survey {
  ElfFile elf;
  bool is_object, is_program;
  VEC(Store) stores;
  Records records;
  Strings module_ids, linked_ids; // Of an object: its modules, and those that it is the link of
  bool has_unseen_image;          // A device link's wrapper leads to no piece
  bool leaves_link;               // It is linked, and leaves a module's device link to another file
  uint64_t elsewhere;             // Bytes of fatbins outside the stores
  VEC(Mention) note_mentions;     // Notes may have to make room
} Survey;

// A file that cannot be shrunk at all gets a note, and a survey with no stores.
bool survey_read(Context *ctx, const char *name, Span bytes, Survey *survey);
// The piece that holds `place`, or else the last one before it. NULL if there is none.
Piece *store_piece_at(const Store *store, const uint8_t *place);
Store *survey_store(const Survey *survey, const ElfSection *section); // Or NULL

// Runs with `piece` pointing at each piece, and `store` at its store. `break` ends one store only.
#define each_piece(store, piece, survey)                                                           \
  vec_each(store, &(survey)->stores)                                                               \
    vec_each(piece, &(store)->pieces)
