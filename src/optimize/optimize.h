// The `optimize` room turns PTX into faster PTX. nvcc -dc compiles each file alone, so a call to
// another file stays a call, and whatever is passed to it by address stays in memory. This room
// merges the PTX of several modules, inlines those calls, and moves such objects to registers.
// ptxas does the rest. docs/optimizer-passes.md describes the passes.
//
// ptx_parse turns one file's text into a *unit*, ptx_optimize merges units and improves them, and
// ptx_print gives text again. Start at ptx_optimize. Most of this header describes a unit. ptx_list
// is a much cheaper view of a file, from which the `whole` room chooses what to optimise together.
#pragma once
#include "format/format.h"

// ---- Instructions (opcode.c) ----

// A state space. An access that names none is generic, and works on an address in any of them.
typedef enum PtxSpace {
  PTX_GENERIC,
  PTX_REG,
  PTX_GLOBAL,
  PTX_SHARED,
  PTX_CONST,
  PTX_LOCAL,
  PTX_PARAM,
} PtxSpace;

// All extern __shared__ arrays start at one address, which is a multiple of this.
enum { DYNAMIC_MEMORY_ALIGNMENT = 16 };

// The order matters: bit types, unsigned integers and signed integers come first, each by width.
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

// What an instruction does. The order matters, since ranges of these are tested.
typedef enum PtxOperation {
  PTX_UNKNOWN,
  // An instruction such as a barrier. It goes on to the next one, and may read and write any of its
  // registers and any memory.
  PTX_EFFECT,
  PTX_BRA,
  PTX_BRX,
  PTX_CALL,
  PTX_RET,
  PTX_EXIT,
  PTX_ST,
  PTX_RED,
  // Each of the following writes its first operand, and no other.
  PTX_LD,
  PTX_ATOM,
  // Each of the following has no other effect. PTX_COMPUTE is any whose arithmetic is not followed.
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

// An instruction's name with its modifiers, decoded.
typedef struct PtxOpcode {
  const char *text; // Such as "ld.param.v2.f32"
  PtxOperation operation;
  PtxType type, source_type; // The first type that it names, and any second one
  PtxSpace space;
  // The number of elements in its vector, or 1; and for setp, the outcomes for which it is true.
  unsigned lanes, comparison;
  bool is_wide;      // It has .wide, as mul.wide does
  bool from_generic; // It is cvta.to
  bool is_ordered;   // It is volatile or atomic, or has a memory ordering
  bool is_unusual;   // It has a modifier that these fields do not describe
} PtxOpcode;

// ---- Units (parse.c, print.c) ----
// A unit is a list of items, and a function's body is a list of statements. Every name in them is
// resolved to the symbol that its scope gives it. A *formal* is a function's own parameter or
// result. A *slot* is a variable on a function's stack.

typedef struct PtxFunction PtxFunction;
typedef struct PtxSymbol PtxSymbol;
typedef VEC(PtxSymbol *) PtxSymbols;

// A stretch of an initial value or of a debug section: some text that no pass looks into, perhaps
// followed by a name.
typedef struct PtxPiece {
  Span text;
  PtxSymbol *symbol;
  uint64_t element; // How many commas come before the name
} PtxPiece;

typedef VEC(PtxPiece) PtxPieces;

// When a slot is in use. Time is counted in *moments*, which number a function's inlined calls from
// 1. Both fields are zero for a slot that lives as long as its function.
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
  PtxPieces value;         // The initial value, if it has one
  const uint8_t *contents; // Its `size` bytes, if it is known that they never change, or NULL
  struct Fact *passed;     // For a formal: what all callers pass in each 8 bytes, or NULL
} PtxDeclaration;

typedef enum PtxSymbolKind {
  PTX_UNDECLARED, // A name with no declaration, such as %tid.x
  PTX_REGISTER,
  PTX_VARIABLE,
  PTX_FUNCTION,
  PTX_LABEL,
} PtxSymbolKind;

struct PtxSymbol {
  const char *name; // NULL for a symbol that a pass made, until its function is raised
  PtxDeclaration *declaration;
  PtxFunction *function;
  PtxSymbol *link;    // The definition in another unit that merging chose in its place
  uint32_t index;     // Its place in the list of symbols that it was last added to
  uint8_t kind;       // PtxSymbolKind
  uint8_t space;      // PtxSpace
  uint8_t type;       // PtxType
  uint8_t linkage;    // PtxLinkage
  bool is_inner;      // It is declared inside a function
  bool is_formal;     // It is a function's parameter or result
  bool is_target;     // It is a label of code, and not of a prototype or a table
  bool is_artificial; // It is a slot that a pass made, as for an inlined call's argument
};

// The brackets, if any, that an operand stands in. Operands in the same brackets share a position,
// so {%r1, %r2} is two operands.
typedef enum PtxGroup {
  PTX_ALONE,
  PTX_VECTOR,      // {a, b}
  PTX_LIST,        // (a, b)
  PTX_PIPED,       // The p of a|p
  PTX_ADDRESS,     // [a+4], or the a of [a, {x, y}]
  PTX_COORDINATES, // The x and y of [a, {x, y}]
  PTX_GUARD,       // @p
} PtxGroup;

// An operand is a symbol plus `value` if it has a symbol. Otherwise it is `text` if it has that,
// and otherwise the integer `value`.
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

// A .loc directive, which gives the source line of the statements after it.
struct PtxLocation {
  PtxPlace place, inlined_at;
  PtxOperand function_name; // Its symbol is NULL unless the code was inlined
  // The remaining fields are set only in a lowered function.
  PtxLocation *caller;            // The location that `inlined_at` refers to, or NULL
  unsigned depth;                 // The length of its chain of callers
  PtxLocation *copy, *copied_for; // Its latest inlined copy, and the call that the copy is for
};

typedef enum PtxStatementKind {
  PTX_NOTHING, // A statement that a pass has removed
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
  uint8_t kind; // PtxStatementKind
  // The number of operands. A guard is the last of them, and a label that is being defined the
  // first.
  uint32_t count;
  PtxOperand *operands;
  union {
    const PtxOpcode *opcode;
    PtxDeclaration *declaration;
    PtxLocation *location;
    const char *text; // The text of a pragma or a prototype, or a table's directive
  };
} PtxStatement;

typedef VEC(PtxStatement) PtxStatements;
typedef VEC(PtxDeclaration *) PtxDeclarations;

struct PtxFunction {
  PtxSymbol *symbol;
  bool is_kernel, has_body;
  PtxSymbol *debug_name; // The label of its name in .debug_str, once it is inlined with its lines
  bool names_itself;     // It is printed with a needless move of its own address
  PtxDeclarations results, parameters;
  const char *directives; // What follows the parameters, such as launch bounds and .noreturn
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
  const char *text; // What follows a file's number, a section's name, or a whole directive
  PtxPieces contents;
} PtxItem;

typedef VEC(PtxItem) PtxItems;

typedef struct PtxUnit {
  unsigned major, minor;
  const char *target; // "sm_90" or "sm_90, debug"
  uint64_t address_size;
  PtxItems items;
} PtxUnit;

// The state that the units of one job share. Make it with `Ptx ptx = {.arena = arena};`.
typedef struct Ptx {
  Arena *arena;
  Map opcodes;
  const char *problem; // Why the last call failed
  // Only tests set the remaining fields.
  const char *only_passes; // The names of the passes to run, divided by spaces, or NULL for all
  bool verifies;           // Each pass's result is verified, and a fault fails the job
} Ptx;

// Parses any bytes, in time and memory proportional to their number. Returns NULL, with `problem`
// set, unless they are PTX that is understood. The unit points into `text`.
PtxUnit *ptx_parse(Ptx *ptx, Span text);
void ptx_print(Buffer *out, const PtxUnit *unit);

// Returns the decoded form of an instruction's name. Each spelling is decoded only once.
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

// ---- Whether a variable may be written (escapes.c) ----

// An argument of a direct call.
typedef struct PtxPassing {
  const char *callee;
  size_t position;
} PtxPassing;

typedef VEC(PtxPassing) PtxPassings;

// Returns true if the function only computes with an address, loads through it, and passes it to
// other functions. Each such passing is added to `passings`. `source` is either a variable, whose
// address is followed, or one of the function's parameters, whose whole value is followed.
bool only_loads_through(Arena *arena, const PtxFunction *function, const PtxSymbol *source,
                        PtxPassings *passings);

// ---- Listings (listing.c) ----
// A *listing* says where each function and variable of a PTX file lies in its text, and which
// others it names. That is enough to cut a program into parts, and takes a small share of the time
// and memory that parsing does. An *excerpt* is a text that is put together from some of a
// listing's items.

typedef VEC(Span) TextPieces;

typedef struct PtxListed PtxListed;

typedef struct PtxReference {
  const PtxListed *to;
  bool is_call;
} PtxReference;

// One kernel, function or variable of a listing.
struct PtxListed {
  const char *name;
  size_t index; // Its place among the listing's items
  DeviceKind kind;
  PtxLinkage linkage;
  bool is_defined;
  bool is_pinned; // It declares a variable that could not be listed, so it must not be copied
  bool calls_indirectly;
  bool syncs_grid;    // It reads the workspace that the driver gives a cooperative launch
  PtxSpace space;     // A variable's state space
  uint64_t alignment; // A variable's alignment, or 0 if it states none
  Span head;          // Its text from after the linkage to before the body or the value
  TextPieces rest;    // The body or the value, without the variables that are listed by themselves
  size_t weight;      // The number of its statements
  Digest digest;      // The digest of `head` and `rest`
  VEC(PtxReference) references;
};

typedef struct PtxListing {
  Buffer common;   // The header, the files and the debug sections, which every excerpt needs
  unsigned target; // The 80 of sm_80
  VEC(PtxListed *) items;
  Map names;
} PtxListing;

// Makes the listing of a file, which points into `text`. Returns NULL, or else why the file cannot
// be merged with others. A device function's own static and __shared__ variables are listed as if
// they stood outside it, so that all copies of the function can share them.
const char *ptx_list(Arena *arena, Span text, PtxListing *listing);
// Adds an item to an excerpt: its definition with this linkage, or only a declaration for
// PTX_EXTERN.
void ptx_excerpt_add(Buffer *excerpt, const PtxListed *item, PtxLinkage linkage);

// ---- Merging units into a program (merge.c, layout.c) ----

typedef VEC(PtxUnit *) PtxUnits;

// What is known of the modules that will be linked with the result, but are not merged into it.
typedef struct Surroundings {
  bool exist;    // There may be such modules, so the result is relocatable code
  bool unknown;  // Some of them do not show their symbols, and so may name anything
  Map mentioned; // Every name that they define or need
  Map defined;   // The names that they define, and not weakly
  // The names whose definitions in the units are only there to be inlined or folded. They come out
  // as .extern.
  Map borrowed;
  Map constants; // The names of the units' variables that nothing in the program changes
  // If this is set, a recursion keeps the usual calling convention. One of its own can cost the
  // kernel stack.
  bool keeps_convention;
  // If this is set, each function that may run in or below a recursion is left as it is.
  bool spares_recursion;
} Surroundings;

// The merged unit, and an account of what was done to it.
typedef struct Optimized {
  PtxUnit unit;
  size_t inlined, promoted, unrolled; // The numbers of calls, stack slots and loops
  size_t folded;                      // The number of loads from constant tables that were folded
  // The number of functions that gained without inlining: by `values`, `arguments`, `tails` or
  // `widen`.
  size_t narrowed;
  Strings left_alone; // The functions that were not understood or not inlined, each with the cause
  bool calls_indirectly;
  bool has_recursion;
} Optimized;

// Several units as one, with every name resolved across them.
typedef struct Program {
  Ptx *ptx;
  const Surroundings *surroundings;
  PtxUnit header;     // Its items are the units' .file directives and debug sections
  PtxSymbols symbols; // Functions and variables. Each one's `index` is its place here
  Map names;          // By name: each top-level symbol
  size_t renamed;     // A counter that makes new names unique
} Program;

// Returns why the unit cannot be merged with others, or NULL if it can.
const char *ptx_unit_obstacle(Arena *arena, const PtxUnit *unit);
// Merges the units into an empty program. Returns false, with `problem` set, if they conflict.
bool program_merge(Program *program, const PtxUnits *units);
// Returns the symbols that the host or the surroundings can reach. Each comes after those that it
// names, except within a cycle.
PtxSymbols program_order(const Program *program, Arena *arena);
// Sets the result's unit to the symbols of `order`.
void program_emit(const Program *program, const PtxSymbols *order, Optimized *result);

// ---- Optimising (optimize.c) ----

// Merges the units and improves them. The units cannot be used afterwards. Returns false, with
// `ptx->problem` set, if they cannot be merged.
bool ptx_optimize(Ptx *ptx, const PtxUnits *units, const Surroundings *surroundings,
                  Optimized *result);
