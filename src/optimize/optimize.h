// What other rooms may call of the `optimize` room.
#pragma once
#include "format/format.h"

// ---- opcode.c ----

typedef enum PtxSpace {
  PTX_GENERIC,
  PTX_REG,
  PTX_GLOBAL,
  PTX_SHARED,
  PTX_CONST,
  PTX_LOCAL,
  PTX_PARAM,
} PtxSpace;

// In order: bits, unsigned and signed integers, each by width, then the rest.
typedef enum PtxType {
  PTX_UNTYPED,
  PTX_PRED,
  PTX_B8,
  PTX_B16,
  PTX_B32,
  PTX_B64,
  PTX_U8,
  PTX_U16,
  PTX_U32,
  PTX_U64,
  PTX_S8,
  PTX_S16,
  PTX_S32,
  PTX_S64,
  PTX_F16,
  PTX_F16X2,
  PTX_F32,
  PTX_F64,
  PTX_B128,
  PTX_TYPE_COUNT,
} PtxType;

typedef enum PtxOperation {
  PTX_UNKNOWN,
  PTX_EFFECT, // Goes on to the next instruction, and may read and write any of its registers
  PTX_BRA,
  PTX_BRX,
  PTX_CALL,
  PTX_RET,
  PTX_EXIT,
  PTX_ST,
  PTX_RED,
  // From here on an instruction writes its first operand and no other.
  PTX_LD,
  PTX_ATOM,
  // From here on that is all it does.
  PTX_COMPUTE,
  PTX_MOV,
  PTX_CVT,
  PTX_CVTA,
  PTX_ADD,
  PTX_SUB,
  PTX_MUL,
  PTX_MAD,
  PTX_DIV,
  PTX_REM,
  PTX_NEG,
  PTX_ABS,
  PTX_MIN,
  PTX_MAX,
  PTX_AND,
  PTX_OR,
  PTX_XOR,
  PTX_NOT,
  PTX_SHL,
  PTX_SHR,
  PTX_SETP,
  PTX_SELP,
} PtxOperation;

typedef struct PtxOpcode {
  const char *text; // "ld.param.v2.f32"
  PtxOperation operation;
  PtxType type, source_type;
  PtxSpace space;
  unsigned lanes, comparison;
  bool is_wide;      // mul.wide
  bool from_generic; // cvta.to
  bool is_ordered;   // Volatile or atomic
  bool is_unusual;   // It has a modifier that these fields do not describe
} PtxOpcode;

// ---- ptx ----
// PTX as data. A unit is a list of items, a function's body a list of statements, and every name
// is resolved to the symbol that its scope gives it.

typedef struct PtxFunction PtxFunction;
typedef struct PtxSymbol PtxSymbol;
typedef VEC(PtxSymbol *) PtxSymbols;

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

// NOLINTBEGIN(bugprone-macro-parentheses): `operand` is declared here
#define ptx_each_operand(operand, statement)                                                       \
  for (PtxOperand *operand = (statement)->count ? (statement)->operands : NULL,                    \
                  *operand##_end = operand ? operand + (statement)->count : NULL;                  \
       operand != operand##_end; operand++)
// NOLINTEND(bugprone-macro-parentheses)

// ---- escapes.c ----

// An argument of a direct call.
typedef struct PtxPassing {
  const char *callee;
  size_t position;
} PtxPassing;

typedef VEC(PtxPassing) PtxPassings;

// `source` is a variable, which stands for its address, or one of the function's parameters, which
// stands for all that it holds. True if the function only computes with that, loads through it, and
// passes it to other functions, as listed in `passings`.
bool only_loads_through(Arena *arena, const PtxFunction *function, const PtxSymbol *source,
                        PtxPassings *passings);

// ---- listing.c ----
// Where each function and variable of a PTX file lies in its text, and which others it names. That
// is enough to cut a program into parts, at a small share of the time and memory that parsing
// takes.

typedef VEC(Span) TextPieces;

typedef struct PtxListed PtxListed;

typedef struct PtxReference {
  const PtxListed *to;
  bool is_call;
} PtxReference;

struct PtxListed {
  const char *name;
  size_t index; // In the listing
  DeviceKind kind;
  PtxLinkage linkage;
  bool is_defined;
  bool is_pinned; // It declares a variable that could not be listed, so it must not be copied
  bool calls_indirectly;
  bool syncs_grid;    // It reads the workspace that the driver gives a cooperative launch
  PtxSpace space;     // A variable's
  uint64_t alignment; // A variable's, or 0 if it states none
  Span head;          // From after the linkage to before the body or the value
  TextPieces rest;    // The body or the value, less the variables that are listed by themselves
  size_t weight;      // Statements
  Digest digest;      // Of the text
  VEC(PtxReference) references;
};

typedef struct PtxListing {
  Buffer common;   // The header, the files and the debug sections, which any excerpt needs
  unsigned target; // The 80 of sm_80
  VEC(PtxListed *) items;
  Map names;
} PtxListing;

// NULL, or else why the text cannot be merged with others. The listing borrows from `text`. A
// device function's own static and __shared__ variables are listed as if they stood outside it, so
// that all its copies can share them.
const char *ptx_list(Arena *arena, Span text, PtxListing *listing);
// Adds a definition with this linkage to an excerpt, or only a declaration for PTX_EXTERN.
void ptx_excerpt_add(Buffer *excerpt, const PtxListed *item, PtxLinkage linkage);

// ---- program ----
// Several units as one.

typedef VEC(PtxUnit *) PtxUnits;

// The modules that will be linked with the result, but are not merged into it.
typedef struct Surroundings {
  bool exist;
  bool unknown;  // Some do not show their symbols
  Map mentioned; // Every name that they define or need
  Map defined;   // Those that they define, and not weakly
  Map borrowed;  // Those whose definitions are only lent to the units: they come out as .extern
  Map constants; // Names of the units' variables that nothing in the program changes
  // Asks for less: a recursion gets no calling convention of its own, for which its kernel may pay.
  bool keeps_convention;
  // Asks for less still: a function that may run in or below a recursion is left as it is.
  bool spares_recursion;
} Surroundings;

typedef struct Optimized {
  PtxUnit unit;
  size_t inlined, promoted, unrolled; // Calls, stack slots and loops
  size_t folded;                      // Loads from constant tables
  size_t narrowed;    // Functions that stay calls, and were told where their arguments point
  Strings left_alone; // Functions that were not understood, each with the cause
  const char *needed; // A symbol that must come from elsewhere, or NULL
  bool calls_indirectly;
  bool has_recursion;
} Optimized;

typedef struct Program {
  Ptx *ptx;
  const Surroundings *surroundings;
  PtxUnit header;     // With the files and debug sections as its items
  PtxSymbols symbols; // Functions and variables. Each one's `index` is its place here
  Map names;
  size_t renamed;
} Program;

// NULL if the unit can be merged, else why not.
const char *ptx_unit_obstacle(Arena *arena, const PtxUnit *unit);
bool program_merge(Program *program, const PtxUnits *units);
// What the host or the surroundings can reach, each symbol after those that it names, but for
// cycles.
PtxSymbols program_order(const Program *program, Arena *arena);
// Lays out the symbols of `order` as a unit.
void program_emit(const Program *program, const PtxSymbols *order, Optimized *result);

// ---- optimize.c ----
// The `optimize` room turns PTX into faster PTX. nvcc -dc compiles each file alone, so a call to
// another file stays a call, and whatever is passed to it by address stays in memory. This room
// merges the PTX of several modules, inlines those calls, and moves such objects to registers.
// ptxas does the rest. docs/design.md describes the passes.

// Takes the units apart. False, with `ptx->problem` set, if they cannot be merged.
bool ptx_optimize(Ptx *ptx, const PtxUnits *units, const Surroundings *surroundings,
                  Optimized *result);

// ---- facts.c ----

typedef struct Fact {
  uint8_t kind;    // FactKind
  uint8_t space;   // PtxSpace
  bool is_generic; // Rather than an address within `space`
  PtxSymbol *symbol;
  uint64_t value;
} Fact;
