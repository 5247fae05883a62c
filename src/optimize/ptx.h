// PTX as data. A unit is a list of items, a function's body a list of statements, and every name
// is resolved to the symbol that its scope gives it.
#pragma once
#include "base/buffer.h"
#include "base/map.h"
#include "optimize/opcode.h"

typedef struct PtxFunction PtxFunction;
typedef struct PtxSymbol PtxSymbol;
typedef VEC(PtxSymbol *) PtxSymbols;

typedef enum PtxLinkage { PTX_PRIVATE, PTX_EXTERN, PTX_WEAK, PTX_VISIBLE, PTX_COMMON } PtxLinkage;

// A run of text that no pass looks into, then perhaps a name: part of an initial value or of a
// debug section.
typedef struct PtxPiece {
  Span text;
  PtxSymbol *symbol;
  uint64_t element; // How many commas come before the name
} PtxPiece;

typedef VEC(PtxPiece) PtxPieces;

// When a stack slot holds something, in moments that count a function's inlined calls from 1. All
// zero for a slot that lives as long as its function.
typedef struct PtxLifetime {
  uint32_t first, last;
} PtxLifetime;

typedef struct PtxDeclaration {
  PtxSymbol *symbol;
  const char *attributes; // All that comes between the linkage and the name
  const char *extent;     // What follows the name: "[4][2]", "<12>" or ""
  uint64_t size, element_size, alignment;
  uint64_t range; // The 12 of %r<12>, which declares %r0 to %r11
  bool is_vector;
  PtxLifetime lifetime;
  PtxPieces value;
  const uint8_t *contents; // `size` bytes, once it is known that they never change. Else NULL
  struct Fact *passed;     // For a formal: what all callers pass in each 8 bytes. Or NULL
} PtxDeclaration;

typedef enum PtxSymbolKind {
  PTX_UNDECLARED, // Such as %tid.x
  PTX_REGISTER,
  PTX_VARIABLE,
  PTX_FUNCTION,
  PTX_LABEL,
} PtxSymbolKind;

struct PtxSymbol {
  const char *name; // NULL for one that a pass made, until its function is raised
  PtxDeclaration *declaration;
  PtxFunction *function;
  PtxSymbol *link;    // The definition in another unit that merging chose in its place
  uint32_t index;     // Its place in the list of symbols that it was last added to
  uint8_t kind;       // PtxSymbolKind
  uint8_t space;      // PtxSpace
  uint8_t type;       // PtxType
  uint8_t linkage;    // PtxLinkage
  bool is_inner;      // Declared by a function
  bool is_formal;     // A function's parameter or result
  bool is_target;     // A label of code, rather than of a prototype or a table
  bool is_artificial; // A slot that a pass made, as for an inlined call's argument
};

// What an operand is part of. {%r1, %r2} is two operands with one position.
typedef enum PtxGroup {
  PTX_ALONE,
  PTX_VECTOR,      // {a, b}
  PTX_LIST,        // (a, b)
  PTX_PIPED,       // The p of a|p
  PTX_ADDRESS,     // [a+4], or the a of [a, {x, y}]
  PTX_COORDINATES, // The x and y of [a, {x, y}]
  PTX_GUARD,       // @p
} PtxGroup;

// A symbol plus `value`, or else `text`, or else the integer `value`.
typedef struct PtxOperand {
  PtxSymbol *symbol;
  const char *text; // A floating-point number, "" in an empty list, or a symbol's selector: ".x"
  int64_t value;
  uint8_t position;
  uint8_t group; // PtxGroup
  char sign;     // '!', '-' or 0
} PtxOperand;

typedef struct PtxPlace {
  uint64_t file, line, column;
} PtxPlace;

typedef struct PtxLocation PtxLocation;

struct PtxLocation {
  PtxPlace place, inlined_at;
  PtxOperand function_name; // Its symbol is NULL unless the code was inlined
  // In a lowered function:
  PtxLocation *caller;            // The one that `inlined_at` means, or NULL
  unsigned depth;                 // How many callers it has
  PtxLocation *copy, *copied_for; // Its last inlined copy, and the call that this was made for
};

typedef enum PtxStatementKind {
  PTX_NOTHING, // Removed by a pass
  PTX_INSTRUCTION,
  PTX_TARGET,    // label:
  PTX_PROTOTYPE, // label: .callprototype ...
  PTX_TABLE,     // label: .branchtargets ...
  PTX_DECLARATION,
  PTX_LOCATION,
  PTX_PRAGMA,
  PTX_OPEN,
  PTX_CLOSE,
} PtxStatementKind;

typedef struct PtxStatement {
  uint8_t kind;   // PtxStatementKind
  uint32_t count; // Of operands. A guard is the last; a label that is being defined, the first
  PtxOperand *operands;
  union {
    const PtxOpcode *opcode;
    PtxDeclaration *declaration;
    PtxLocation *location;
    const char *text; // Of a pragma or a prototype; a table's directive
  };
} PtxStatement;

typedef VEC(PtxStatement) PtxStatements;
typedef VEC(PtxDeclaration *) PtxDeclarations;

struct PtxFunction {
  PtxSymbol *symbol;
  bool is_kernel, has_body;
  PtxSymbol *debug_name; // A label in .debug_str, once it has been inlined with its lines
  bool names_itself;     // It is printed with an idle move of its own address
  PtxDeclarations results, parameters;
  const char *directives; // After the parameters: launch bounds, .noreturn
  PtxStatements body;
};

typedef enum PtxItemKind {
  PTX_ITEM_VARIABLE,
  PTX_ITEM_FUNCTION,
  PTX_ITEM_FILE,
  PTX_ITEM_SECTION,
  PTX_ITEM_DIRECTIVE, // .alias or .pragma
} PtxItemKind;

typedef struct PtxItem {
  PtxItemKind kind;
  PtxLinkage linkage;
  PtxDeclaration *variable;
  PtxFunction *function;
  uint64_t file;
  const char *text; // What follows a file's number; a section's name; a whole directive
  PtxPieces contents;
} PtxItem;

typedef VEC(PtxItem) PtxItems;

typedef struct PtxUnit {
  unsigned major, minor;
  const char *target; // "sm_90" or "sm_90, debug"
  uint64_t address_size;
  PtxItems items;
} PtxUnit;

// What the units of one job share: `Ptx ptx = {.arena = arena};`
typedef struct Ptx {
  Arena *arena;
  Map opcodes;
  const char *problem; // Why the last call failed
  // For tests:
  const char *only_passes; // The names of those to run, divided by spaces. NULL for all
  bool verifies;           // Each pass's result is checked, and a fault is a failure
} Ptx;

// Takes any bytes, in time and memory in step with their number. NULL, with `problem` set, unless
// they are PTX that is understood. The unit borrows from `text`.
PtxUnit *ptx_parse(Ptx *ptx, Span text);
void ptx_print(Buffer *out, const PtxUnit *unit);

// Each spelling is decoded once.
const PtxOpcode *ptx_opcode(Ptx *ptx, const char *text);

static inline bool ptx_is(const PtxStatement *statement, PtxOperation operation) {
  return statement->kind == PTX_INSTRUCTION && statement->opcode->operation == operation;
}

static inline PtxOperand *ptx_guard(const PtxStatement *statement) {
  PtxOperand *last = statement->count ? &statement->operands[statement->count - 1] : NULL;
  return last && last->group == PTX_GUARD ? last : NULL;
}

// How many operands it has, less its guard.
static inline uint32_t ptx_arity(const PtxStatement *statement) {
  return statement->count - (ptx_guard(statement) != NULL);
}

static inline bool ptx_is_register(const PtxOperand *operand) {
  return operand->symbol && operand->symbol->kind == PTX_REGISTER;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `operand` is declared here
#define ptx_each_operand(operand, statement)                                                       \
  for (PtxOperand *operand = (statement)->count ? (statement)->operands : NULL,                    \
                  *operand##_end = operand ? operand + (statement)->count : NULL;                  \
       operand != operand##_end; operand++)
// NOLINTEND(bugprone-macro-parentheses)
