// Which memory each statement touches, and whether two may touch the same bytes. Every pass that
// moves or removes an access asks here.
//
// An address that the facts give exactly is a variable and an offset. Any other is written as a sum
// of unknowns, so that two ways of computing one address compare equal.
#pragma once
#include "optimize/facts.h"

enum { TERM_LIMIT = 5 };

typedef struct Term {
  uint64_t unknown, factor;
} Term;

typedef struct Sum {
  uint64_t constant;
  size_t count;
  Term terms[TERM_LIMIT]; // Sorted
} Sum;

// A value is `remainder` more than a multiple of `modulus`, a power of two up to 16.
typedef struct Alignment {
  uint8_t modulus, remainder;
} Alignment;

// The earliest register that an address was made from by adding constants.
typedef struct Base {
  PtxSymbol *symbol; // NULL if the access names a variable
  Value value;
  bool is_generic;   // It has yet to be converted to a global address
  uint64_t constant; // Of its own sum
} Base;

typedef enum AccessReach {
  REACHES_NOTHING,  // In global or shared memory that can change
  REACHES_BYTES,    // It is a plain load or store there
  REACHES_ANYTHING, // Or it orders other threads' accesses, as a barrier does
} AccessReach;

typedef struct Access {
  AccessReach reach;
  // For REACHES_BYTES:
  PtxSpace space;
  uint64_t size;
  Sum address;
  Base base;
  uint64_t offset;           // From the base
  const PtxSymbol *variable; // The one that is sure to hold all the bytes, or NULL
} Access;

// The sums of all values, in as many bits as an address has in one state space.
typedef struct Sums {
  Flow *flow;
  unsigned bits;
  struct Derivation **by_value; // NULL for a value that is an unknown of its own
  Map named;                    // The unknowns that stand for symbols and for other operations
  VEC(Alignment) alignments;    // By unknown. The modulus of a phi is 0 until it has been found
  bool has_alignments;          // Those of the phis have been found
} Sums;

typedef struct Addresses {
  Flow flow;
  const Fact *facts;
  Sums global, shared;
} Addresses;

// False if the function is too tangled. Call flow_close on `flow` either way.
bool addresses_open(Addresses *addresses, Work *work);
// Of a statement in a block that can be reached.
Access access_at(Addresses *addresses, size_t at);
// The part of a vector's access that one lane makes.
Access access_lane(Access access, size_t lane, size_t lanes);
Alignment access_alignment(Addresses *addresses, const Access *access);
// The aligned bytes around an access, as many as the modulus.
Access access_surroundings(Access access, Alignment alignment);
// Sets how many bytes `b` starts after `a`, modulo 2^64. False if that is not constant.
bool access_distance(const Access *a, const Access *b, uint64_t *distance);
bool accesses_may_overlap(const Access *a, const Access *b);
