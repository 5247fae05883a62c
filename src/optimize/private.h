// What the files of the `optimize` room share: the parser, the analyses and the passes.
//
// The passes work on a function's *lowered* form, which has no scopes or declarations. A symbol
// there is identified by its address, and gets a name only when the function is *raised* again. A
// *parameter variable* is one in which a caller puts an argument, or receives a result. A *guard*
// is the predicate of a conditional instruction. `at` is always the index of a statement in the
// body. improve.c lists the passes in their order, and is the place to start.
#pragma once
#include "optimize/optimize.h"

// ---- Safety rules ----
// A *safety rule* is a condition that keeps a pass from changing what the code does, or from
// costing it stack. Each is marked with a name, which a test in tests/optimize/rules gives too. In
// cuweld itself the marks compile to nothing. One test tool is built so that it can switch rules
// off by name, which shows that each rule's test fails without the rule.

#ifdef CUWELD_SWITCHABLE_RULES
bool rule_is_on(const char *marked_name);
#define RULE(name) rule_is_on("safety rule " name)
#else
#define RULE(name) true
#endif

// The rule steps in where `condition` is true. With the rule switched off, this is false.
#define RULE_IF(name, condition) ((condition) && RULE(name))
// The rule demands that `condition` be true. With the rule switched off, this is true.
#define RULE_NEEDS(name, condition) ((condition) || !RULE(name))

// ---- Types, state spaces and operands (opcode.c) ----

// The outcomes of a comparison. An opcode's `comparison` is the set of those for which it is true.
enum { PTX_LESS = 1, PTX_EQUAL = 2, PTX_GREATER = 4 };

// These take and give names without the leading dot. An unknown name gives PTX_UNTYPED or
// PTX_GENERIC.
PtxType ptx_type_named(const char *name);
PtxSpace ptx_space_named(const char *name);
const char *ptx_type_name(PtxType type);
const char *ptx_space_name(PtxSpace space);
unsigned ptx_type_bits(PtxType type);
PtxType ptx_bits_type(unsigned bits); // Gives PTX_B32 for 32

static inline bool ptx_type_is_integer(PtxType type) { return type >= PTX_PRED && type <= PTX_S64; }
static inline bool ptx_type_is_signed(PtxType type) { return type >= PTX_S8 && type <= PTX_S64; }

// Returns the statement's guard, or NULL if it is unconditional.
static inline PtxOperand *ptx_guard(const PtxStatement *statement) {
  PtxOperand *last = statement->count ? &statement->operands[statement->count - 1] : NULL;
  return last && last->group == PTX_GUARD ? last : NULL;
}

// Returns the number of a statement's operands, not counting its guard.
static inline uint32_t ptx_arity(const PtxStatement *statement) {
  return statement->count - (ptx_guard(statement) != NULL);
}

static inline bool ptx_is_register(const PtxOperand *operand) {
  return operand->symbol && operand->symbol->kind == PTX_REGISTER;
}

// ---- The parser (parse*.c, resolve.c) ----
// Only the parsing of expressions recurses, and its depth is limited. So no input can overflow the
// stack.

// A name as the parser reads it. Each use of the name points at this undeclared symbol, until
// ptx_resolve has found the declaration that the use means.
typedef struct ParsedName {
  PtxSymbol symbol;   // It comes first, so that a use leads back to the ParsedName
  PtxSymbol *meaning; // What the name means in the scope that is being resolved, or NULL
  uint32_t depth;     // The depth of the scope that gave it that meaning
} ParsedName;

typedef struct Parser {
  Ptx *ptx;
  Arena *arena;  // For what the unit keeps
  Arena scratch; // Freed when the parse is done
  Lexer lexer;
  Map names; // By name: its ParsedName
  VEC(PtxOperand) operands;
  PtxStatements statements;
} Parser;

// Takes a name, and returns its undeclared symbol.
PtxSymbol *parse_name(Parser *parser);
// Returns the undeclared symbol for a name, which is made on its first use.
PtxSymbol *parser_symbol(Parser *parser, const char *name);
const char *parser_text_since(Parser *parser, size_t start);
// Takes tokens up to one of the punctuation marks in `stops`, and returns their text.
const char *parse_text_until(Parser *parser, const char *stops);
bool parser_at_declaration(const Parser *parser);
// Parses a declaration's state space, its attributes and its first name.
PtxDeclaration *parse_declaration(Parser *parser);
// Parses the next name of the same declaration, after a comma. Returns NULL after taking the final
// semicolon.
PtxDeclaration *parse_next_declaration(Parser *parser, const PtxDeclaration *previous);
// Parses a function's body, from the opening brace to the closing one.
PtxStatements parse_body(Parser *parser);

// Points each use of a name at the symbol that is declared for it.
void ptx_resolve(Parser *parser, PtxUnit *unit);

// ---- A program's symbols (merge.c, layout.c, optimize.c) ----

#define COMMON_VARIABLE_OBSTACLE "its PTX has a .common variable"

// Adds a private function or variable to the program, and renames it if its name is taken.
void program_add_private(Program *program, PtxSymbol *symbol);
// Returns the functions and variables that a symbol's code or value names, once for each mention.
PtxSymbols symbol_references(Arena *arena, const PtxSymbol *symbol);
// Returns true if code outside the program may name the symbol.
bool is_named_outside(const Program *program, const PtxSymbol *symbol);

// Parses, optimises and prints any bytes as one module, for the fuzzers. Returns NULL, with
// `problem` set, for text that is not understood.
const char *ptx_optimize_text(Arena *arena, Span text, const char **problem);

// ---- Making and examining statements (builder.c) ----

// A lowered function that the passes are rewriting. A pass may change anything in `body` in place,
// or replace it.
typedef struct FunctionWork {
  Ptx *ptx;
  Arena *arena; // Freed when the function is done
  PtxFunction *function;
  PtxStatements body;
  Optimized *result;
} FunctionWork;

// A new body that is being built, which usually replaces the function's when it is complete.
typedef struct Builder {
  FunctionWork *work;
  PtxStatements body;
  const PtxOperand *guard; // The guard for each instruction that `emit` adds, or NULL
} Builder;

// The inner symbols of a body that is being copied, and those that replace them in the copy.
typedef struct Renaming {
  Arena *arena;   // For the copy
  Arena *scratch; // For the two lists, which are in step
  PtxSymbols originals, replacements;
} Renaming;

// The operands of a call, sorted by their roles. The results and arguments are parameter variables.
typedef struct Call {
  PtxOperand *results, *callee, *arguments;
  size_t result_count, argument_count;
} Call;

static inline PtxOperand operand_of(PtxSymbol *symbol) { return (PtxOperand){.symbol = symbol}; }
static inline PtxOperand number_operand(int64_t value) { return (PtxOperand){.value = value}; }

// Returns the address operand [symbol+offset].
static inline PtxOperand place_in(PtxSymbol *symbol, uint64_t offset) {
  return (PtxOperand){.symbol = symbol, .value = (int64_t)offset, .group = PTX_ADDRESS};
}

Builder builder_open(FunctionWork *work);
void builder_add(Builder *builder, PtxStatement statement);
void builder_add_label(Builder *builder, PtxSymbol *label);
// Adds an instruction. Its operands get their positions in turn, except that neighbours in a vector
// share one.
void builder_emit(Builder *builder, const PtxOpcode *opcode, const PtxOperand *operands,
                  size_t count);
#define emit(builder, opcode, ...)                                                                 \
  builder_emit((builder), (opcode), (const PtxOperand[]){__VA_ARGS__},                             \
               sizeof((const PtxOperand[]){__VA_ARGS__}) / sizeof(PtxOperand))
void emit_jump(Builder *builder, PtxSymbol *label);
// Adds a load from one place and a store to another, each with the size and shape of the access
// `model`.
void emit_copy(Builder *builder, const PtxOpcode *model, PtxSpace to_space, PtxOperand to,
               PtxSpace from_space, PtxOperand from);
const PtxOpcode *opcode_named(FunctionWork *work, const char *format, ...) PRINTF_LIKE(2);
// Returns the opcode of the same load, store or atomic in another state space.
const PtxOpcode *opcode_in_space(FunctionWork *work, const PtxOpcode *opcode, PtxSpace space);
PtxSymbol *new_register(FunctionWork *work, PtxType type);
PtxSymbol *new_label(FunctionWork *work);
PtxSymbol *new_slot(FunctionWork *work, uint64_t size, uint64_t alignment);
// Returns a copy with operands of its own, which name the same symbols.
PtxStatement statement_copy(Arena *arena, const PtxStatement *statement);
// Makes `replacement` stand for `original` in the copies that are still to be made.
void renaming_bind(Renaming *renaming, PtxSymbol *original, PtxSymbol *replacement);
// Returns a copy in which each inner symbol is replaced: by the one bound to it, or else by a new
// one like it. A formal that has not been bound stays as it is.
PtxStatement renaming_copy(Renaming *renaming, const PtxStatement *statement);
// Lists the body's inner symbols of one kind, and sets each one's `index` to its place in the list.
// The caller can then keep arrays that are indexed by it.
PtxSymbols body_symbols(Arena *arena, const PtxStatements *body, PtxSymbolKind kind);
// Returns true if only loads name the formal, so that the function cannot change its copy of the
// argument.
bool is_only_loaded(const PtxStatements *body, const PtxSymbol *formal);
// Returns the address operand of a load, a store or an atomic, and NULL for any other statement.
PtxOperand *access_address(const PtxStatement *statement);
uint64_t access_size(const PtxOpcode *opcode);
// Returns true if an access is a load from memory that no thread writes.
bool reads_only_constants(const PtxStatement *statement);
// Returns true for %tid, %ntid, %ctaid and %nctaid, which unlike %clock never change in a thread.
bool is_thread_index(const PtxSymbol *symbol);
// Returns true for a division or a root, which takes many machine instructions.
bool is_costly(const PtxStatement *statement);
// Sorts out the operands of a call. Returns false unless the statement is a call of the usual form.
bool call_operands(const PtxStatement *statement, Call *call);

static inline bool symbol_is_slot(const PtxSymbol *symbol) {
  return symbol && symbol->is_inner && symbol->kind == PTX_VARIABLE && symbol->space == PTX_LOCAL;
}

// Returns true for an extern __shared__ array, whose size the launch sets.
static inline bool symbol_is_dynamic_memory(const PtxSymbol *symbol) {
  return symbol && symbol->kind == PTX_VARIABLE && symbol->space == PTX_SHARED &&
         symbol->linkage == PTX_EXTERN && !symbol->declaration->size;
}

// A *table* is a variable whose contents are known and never change.
static inline bool symbol_is_table(const PtxSymbol *symbol) {
  return symbol && symbol->kind == PTX_VARIABLE && symbol->declaration->contents;
}

// ---- Into the lowered form and back (understand.c, lower.c) ----

// Returns NULL if the function is *understood*, which means that the passes can be trusted with it.
// Otherwise returns the text of the instruction or directive that is not.
const char *function_obstacle(const PtxFunction *function);
// Returns true if one instruction of `body` is understood.
bool is_sound_instruction(const PtxFunction *function, const PtxStatements *body,
                          const PtxStatement *statement);

// Sets the work's body to the lowered form of its function.
void lower_function(FunctionWork *work, Program *program);
// Gives a lowered function its names and declarations back, so that it can be printed.
void raise_function(Program *program, PtxFunction *function);

// ---- Parameter variables that become slots (parameters.c) ----

// How the statements of a function name one of its variables.
typedef struct VariableMentions {
  size_t calls;       // The number of calls that name it
  size_t first, last; // The first and the last statement that names it
} VariableMentions;

// Turns a call's parameter variable into a slot. The accesses to it are wrong until
// settle_parameters has mended them.
void make_slot_of(PtxSymbol *parameter);
void settle_parameters(FunctionWork *work);
// Returns true if each of the call's parameter variables fits the callee, and serves no other call.
bool call_owns_parameters(const VariableMentions *mentions, const Call *call,
                          const PtxFunction *callee);
// Returns the mentions of each variable, indexed as by body_symbols.
VariableMentions *find_mentions(Arena *arena, const PtxStatements *body);

// ---- The passes that need only their function ----
// Each returns false if it has surely changed nothing. The name in backquotes is the one that tests
// and docs/optimizer-passes.md use.

// `tails` (tails.c) turns a function's last call, to itself, into a jump.
bool loop_tail_calls(FunctionWork *work);
// `widen` (widen.c) joins accesses to dynamic shared memory into wider ones. may_widen is a quick
// test of whether it could apply.
bool may_widen(const PtxStatements *body);
bool widen_accesses(FunctionWork *work);
// `bytes` (bytes.c) copies a word, where the code would build it again from its own bytes.
bool rejoin_bytes(FunctionWork *work);
// `frame` (frame.c) gives each object in the compiler's one stack array a slot of its own.
bool split_frame(FunctionWork *work);
// `promote` (slots.c) moves slots to registers.
bool promote_slots(FunctionWork *work);
// `simplify` (simplify.c) folds constants and addresses, and removes dead code.
bool simplify(FunctionWork *work);
// The last step of `simplify` alone. It drops removed statements, jumps to the next statement, and
// labels that nothing names.
void tidy_labels(FunctionWork *work);
// `spaces` (spaces.c) tells generic accesses which state space their addresses are in.
bool narrow_spaces(FunctionWork *work);
// `divide` (divide.c) replaces a division by a known number with multiplications.
bool replace_divisions(FunctionWork *work);
// `invariants` (invariants.c) moves costly arithmetic out of loops.
bool move_invariants(FunctionWork *work);
// `repeats` (repeats.c) reuses the results of costly arithmetic.
bool reuse_results(FunctionWork *work);
// `rounding` (rounding.c) keeps ptxas from fusing across an instruction that says .rn.
bool keep_rounding(FunctionWork *work);
// `votes` (votes.c) keeps ptxas from misreading the predicate of a warp's vote.
bool guard_votes(FunctionWork *work);
// `hoist` (hoist.c) has a loop work on a slot in place of an object in memory.
bool hoist_objects(FunctionWork *work);
// `forward` (forward.c) removes loads and stores that others of the same block make needless.
bool forward_accesses(FunctionWork *work);
// `unroll` (unroll.c) unrolls loops of known length. The function grows to at most `limit`
// statements.
bool unroll_loops(FunctionWork *work, size_t limit);

// Gives `contents` to each variable of `order` that the surroundings call constant, and so makes it
// a table.
void find_tables(const Program *program, Arena *arena, const PtxSymbols *order);
// `tables` (tables.c) turns each load from a known place in a table into a move.
bool fold_loads(FunctionWork *work);

// ---- The call graph (calls.c) ----

typedef struct FunctionInfo {
  bool is_done; // Its own calls have been inlined
  bool is_understood;
  bool is_lowered;
  bool is_reported;  // The result already says why a call of it was not inlined
  bool is_recursive; // It is in a cycle of calls
  bool reaches_recursion;
  bool calls_indirectly; // It calls through a pointer, or a function that it calls does
  // It may run in a kernel whose depth of calls is not known. The driver cannot size such a
  // kernel's stack, so the kernel has only what the program asked for, and frames must not grow.
  bool has_fixed_stack;
  size_t turn; // Its place in the order of work, from 1
  // The latest turn that a chain of its calls leads to, counting only calls to a function whose
  // turn is not before its caller's. It is 0 if no chain has such a call.
  size_t latest;
  // How often code and initial values name it, and how many of those mentions are direct calls.
  size_t references, calls;
  size_t weight;    // Its instructions other than moves
  size_t pressure;  // About how many 32-bit registers are live at once
  uint64_t frame;   // The bytes of its stack objects
  uint32_t moments; // The last moment of its slots' lifetimes
  size_t sites;     // How often the function that is being inlined into calls it
} FunctionInfo;

typedef struct CallGraph {
  Program *program;
  FunctionInfo *functions; // Indexed by a symbol's index
} CallGraph;

static inline FunctionInfo *info_of(const CallGraph *graph, const PtxFunction *function) {
  return &graph->functions[function->symbol->index];
}

// Returns the function that a statement calls directly, or NULL.
PtxFunction *direct_callee(const PtxStatement *statement);
// Makes the call graph. `order` must come from program_order.
CallGraph call_graph_of(Program *program, Arena *arena, const PtxSymbols *order);
// Brings what is known of a function's calls up to date with its new body.
void note_calls(const CallGraph *graph, const PtxFunction *function, const PtxStatements *body);
// Returns false for a function that is not understood, or that the surroundings ask to have left
// alone.
bool may_change(const CallGraph *graph, const PtxFunction *function);
// Returns a flag for each symbol, by its index, that says whether it is a *closed* function. That
// is one which may be changed, and whose every use is a direct call from an understood function.
bool *find_closed_functions(const CallGraph *graph, Arena *arena, const PtxSymbols *order);
// Sets `weight`, `pressure`, `frame` and `moments` from a lowered function.
void measure_function(FunctionInfo *info, Arena *arena, const PtxFunction *function);
size_t body_weight(const PtxStatements *body);

// ---- Blocks, values and loops (flow.c) ----
// A Flow holds a lowered function's blocks and their dominators, and numbers each write of a
// register as a *value*, as single-assignment form does. It is only a view of the body: registers
// keep their identities, so nothing has to be undone.

typedef struct Block Block;
typedef VEC(Block *) Blocks;

typedef struct Edge {
  Block *from, *to;
  uint32_t index; // Its place among the edges into `to`
  bool is_jump;   // It is taken by a jump, and not by falling through
  bool is_live;   // It may be taken. find_facts sets this
} Edge;

typedef VEC(Edge *) Edges;

// The number of a value. 0 stands for the contents of a register that nothing has written.
typedef uint32_t Value;

// The value that a register has where paths with different values of it join.
typedef struct Phi {
  PtxSymbol *symbol;
  Block *block;
  Value result;
  Value *inputs; // One for each edge into the block
} Phi;

struct Block {
  size_t first, end; // The range of its statements
  uint32_t number;   // Its place in `blocks`
  Edges in, out;
  Block *dominator;
  Blocks frontier;
  VEC(Phi *) phis;
  uint32_t rank;            // Its place in `order`, from 1; 0 if nothing reaches it
  uint32_t enter, leave;    // Its own place in `tree`, and that of the last block it dominates
  const Block *loop_header; // The header of the last loop that loop_find found it in
  bool is_live;             // It may be reached. find_facts sets this
};

// Where a value comes from.
typedef struct ValueOrigin {
  Phi *phi; // NULL if a statement writes the value
  size_t statement;
  const Block *block; // NULL for the value 0
} ValueOrigin;

// The values that one operand reads and writes. An operand that is not always written also reads.
typedef struct OperandValues {
  Value read, written;
} OperandValues;

typedef struct Flow {
  FunctionWork *work;
  Arena arena;
  Blocks blocks; // As they lie in the body. The first is empty, and no edge enters it
  Blocks order;  // In reverse postorder
  Blocks tree;   // In preorder of the dominator tree
  size_t effort; // The steps left to spend, so that time stays proportional to the body's size

  VEC(ValueOrigin) origins; // Indexed by value
  // Indexed by statement and then by operand. It is NULL for a statement that is no instruction or
  // cannot be reached.
  OperandValues **values;
  size_t register_count;
  // By a register's index: whether it is *stable*, which is to be written once, before every use.
  bool *is_stable;
} Flow;

// Analyses the work's body. Returns false if its control flow is too tangled. Call flow_close in
// either case.
bool flow_open(Flow *flow, FunctionWork *work);
void flow_close(Flow *flow);
// Uses up some of the flow's effort. Returns false once none is left, and the caller then gives up.
bool flow_spend(Flow *flow, size_t effort);

static inline bool dominates(const Block *a, const Block *b) {
  return a->enter <= b->enter && b->leave <= a->leave;
}

// Returns the jump or return that ends the block, or NULL if it only falls through.
PtxStatement *block_exit(const Flow *flow, const Block *block);

// A natural loop with exactly one edge back to its header.
typedef struct Loop {
  Block *header;
  const Edge *back;
  Blocks blocks; // In reverse postorder
  size_t size;   // The number of its statements
} Loop;

// Finds the loop that a block is the header of. Returns false if there is none of at most `limit`
// statements.
bool loop_find(Flow *flow, Block *header, size_t limit, Loop *loop);

// Returns true if the block is in the loop. The answer is right only until the next loop_find.
static inline bool loop_holds(const Loop *loop, const Block *block) {
  return block->loop_header == loop->header;
}

// ---- Source lines (lines.c) ----

// Links each location of a body that has just been parsed to its caller, and gives each block a
// location of its own.
void lines_lower(FunctionWork *work);
// Returns what a location of `callee` becomes when it is inlined at `site`, which may be NULL.
PtxLocation *line_inlined(Program *program, PtxFunction *callee, PtxLocation *location,
                          PtxLocation *site);
// Returns a location with no line, for code that follows an inlined body and has none of its own.
PtxLocation *line_unknown(Program *program, const PtxLocation *inlined);
// Appends a lowered body to `out`, with the .loc statements that ptxas needs to find each chain of
// callers.
void lines_raise(Arena *arena, Arena *scratch, const PtxStatements *body, PtxStatements *out);

static inline PtxStatement line_statement(PtxLocation *location) {
  return (PtxStatement){.kind = PTX_LOCATION, .location = location};
}

// ---- Slots that share stack (overlay.c) ----

// A layout of the slots that have lifetimes, in which those that are never alive together may
// overlap.
typedef struct Overlay {
  PtxSymbols slots;
  uint64_t *offsets; // One for each of `slots`
  uint64_t size, alignment;
  uint64_t saving; // The bytes saved, compared with each slot having its own
} Overlay;

// Returns the last moment at which one of the variables is alive, or 0 if none has a lifetime.
uint32_t last_moment(const PtxSymbols *variables);
Overlay overlay_plan(Arena *arena, const PtxSymbols *variables);
// Replaces all the slots that can share their bytes by one slot.
void overlay_slots(Arena *arena, Arena *scratch, const PtxStatements *body);

// ---- The verifier (verify.c) ----

typedef struct Verifier {
  bool is_sound;        // The last check found no fault, so a new one is the latest pass's
  PtxSymbols unwritten; // The registers that some path reads before anything has written them
} Verifier;

// Returns the first fault that the function did not have at the last check, or NULL. Only a pass
// that `adds_reads` may bring in code that reads what nothing has written, as copying a struct's
// padding does.
const char *verify(Verifier *verifier, FunctionWork *work, bool adds_reads);

// ---- What all callers pass: the pass `arguments` (arguments.c) ----

// A search for the facts that hold for a closed function's arguments in every call.
typedef struct PassedFacts {
  const CallGraph *graph;
  Arena *arena;
  bool *is_closed;    // By a symbol's index: it is closed, and has a formal with facts
  bool *is_pending;   // By a symbol's index: it is in `pending`
  PtxSymbols pending; // Functions whose calls have to be looked at, or looked at again
} PassedFacts;

// Starts the search, and gives each formal of a closed function its `passed` facts. They start out
// as the strongest there are, and are true only once arguments_next has returned NULL.
PassedFacts arguments_open(const CallGraph *graph, Arena *arena, const PtxSymbols *order);
// Returns the next caller to look at, which must then be lowered and given to arguments_note.
PtxFunction *arguments_next(PassedFacts *arguments);
void arguments_note(PassedFacts *arguments, FunctionWork *work);
// Returns true if a state space is known for one of the function's arguments.
bool has_known_arguments(const PtxFunction *function);
// Where every caller passes an address in the same variable, has the function name that variable
// itself. No level of a recursion then has to save the pointer.
bool name_arguments(FunctionWork *work);

// ---- Values in place of references: the pass `values` (by_value.c) ----

typedef struct ByValue {
  PtxSymbols callees;            // The functions whose parameters change
  struct Signature **signatures; // By a symbol's index, and NULL for one that does not change
} ByValue;

// Finds the closed functions that can be passed values in place of a pointer to them.
ByValue by_value_plan(const CallGraph *graph, Arena *arena, const PtxSymbols *order);
// Gives one of the plan's callees its new parameters.
void by_value_receive(const ByValue *plan, FunctionWork *work);
// Returns true if the function calls one of the plan's callees. by_value_send must then rewrite
// those calls.
bool by_value_concerns(const ByValue *plan, const PtxFunction *function);
void by_value_send(const ByValue *plan, FunctionWork *work);

// ---- What is known of each value (facts.c, fold.c, reals.c) ----

typedef enum FactKind {
  FACT_UNSEEN,  // No path to the value has been found yet
  FACT_NUMBER,  // The number `value`, within the register's width
  FACT_OFFSET,  // Some integer that was not made from an address
  FACT_ADDRESS, // `symbol` plus `value`
  FACT_POINTER, // Some address in `space`, which is inside `symbol` if that is set
  FACT_UNKNOWN,
} FactKind;

// What is known of one value, wherever it is used.
typedef struct Fact {
  uint8_t kind;    // FactKind
  uint8_t space;   // PtxSpace
  bool is_generic; // The address is a generic one, and not one within `space`
  PtxSymbol *symbol;
  uint64_t value;
} Fact;

typedef enum Truth { TRUTH_UNKNOWN, TRUTH_FALSE, TRUTH_TRUE } Truth;

static inline bool fact_points(Fact fact) {
  return fact.kind == FACT_ADDRESS || fact.kind == FACT_POINTER;
}

static inline bool is_shared_start(Fact fact) {
  return fact.kind == FACT_ADDRESS && fact.space == PTX_SHARED && !fact.is_generic && !fact.value;
}

// Returns a fact for each value, and marks the blocks and edges that can be reached. Returns NULL
// if the search used up the flow's effort.
Fact *find_facts(Flow *flow);

// Returns the strongest fact that is true wherever either of the two is.
Fact fact_meet(Fact a, Fact b);
// Meets `known` with `fact`, and returns true if that changed it.
bool fact_weaken(Fact *known, Fact fact);
// Returns the fact for what an operand of statement `at` reads, with its offset added.
Fact operand_fact(const Flow *flow, const Fact *facts, size_t at, const PtxOperand *operand);
// Returns the fact for what statement `at` leaves in its operand number `index`.
Fact written_fact(const Flow *flow, const Fact *facts, size_t at, size_t index);
// Returns the number that one lane of the load at `at` reads from a table, or else an unknown fact.
Fact table_fact(const Flow *flow, const Fact *facts, size_t at, size_t lane);
// Returns whether statement `at` is carried out when it is reached.
Truth guard_truth(const Flow *flow, const Fact *facts, size_t at);

// Returns the fact for the result of an integer instruction whose inputs have these facts.
Fact fold(const PtxOpcode *opcode, const Fact *inputs, size_t count);
uint64_t low_bits(uint64_t value, unsigned bits);
uint64_t extend(uint64_t value, PtxType type); // Extends from the type's width to 64 bits
// Returns the fact for the result of an instruction whose type is f32 or f64.
Fact fold_real(const PtxOpcode *opcode, const Fact *inputs, size_t count);

// ---- The pass `inline` (inline.c) ----

typedef struct Inliner {
  CallGraph graph;
  size_t budget; // The statements that may still be copied, in the whole program
} Inliner;

// Returns true if it would be correct to inline the function. That says nothing of the cost.
bool can_inline(const Inliner *inliner, const PtxFunction *callee);
// Returns true if it inlined a call. The callees that can be inlined must have been lowered.
bool inline_calls(Inliner *inliner, FunctionWork *work);

// ---- Which bytes an access touches (addresses.c) ----

enum { TERM_LIMIT = 5 };

typedef struct Term {
  uint64_t unknown, factor;
} Term;

// An address or other integer, as a constant plus multiples of unknowns. Equal sums stand for equal
// numbers.
typedef struct Sum {
  uint64_t constant;
  size_t count;
  Term terms[TERM_LIMIT]; // Sorted by their unknowns
} Sum;

// Says that a value is `remainder` more than a multiple of `modulus`, a power of two up to 16.
typedef struct Alignment {
  uint8_t modulus, remainder;
} Alignment;

// The earliest register that an address was made from by adding constants.
typedef struct AddressBase {
  PtxSymbol *symbol; // NULL if the access names a variable
  Value value;
  bool is_generic;   // It holds a generic address, which has yet to be converted to a global one
  uint64_t constant; // The constant in the register's own sum
} AddressBase;

typedef enum AccessReach {
  REACHES_NOTHING,  // It touches no global or shared memory that can change
  REACHES_BYTES,    // It is a plain load or store of known bytes of such memory
  REACHES_ANYTHING, // It may touch any memory, or orders accesses as a barrier does
} AccessReach;

// What one statement does to memory.
typedef struct Access {
  AccessReach reach;
  // The remaining fields are set only for REACHES_BYTES.
  PtxSpace space;
  uint64_t size;
  Sum address;
  AddressBase base;
  uint64_t offset;           // The address's distance from the base
  const PtxSymbol *variable; // The variable that is sure to hold all the bytes, or NULL
} Access;

// The sums of all values, in as many bits as an address has in one state space.
typedef struct Sums {
  Flow *flow;
  unsigned bits;
  struct Derivation **by_value; // NULL for a value that is an unknown of its own
  Map named;                    // By name: the unknowns that stand for symbols and for operations
  VEC(Alignment) alignments;    // By unknown. The modulus of a phi is 0 until it has been found
  bool has_alignments;          // The alignments of the phis have been found
} Sums;

typedef struct Addresses {
  Flow flow;
  const Fact *facts;
  Sums global, shared;
} Addresses;

// Analyses the work's body. Returns false if it is too tangled. Call flow_close on `flow` in either
// case.
bool addresses_open(Addresses *addresses, FunctionWork *work);
// Returns the access of a statement, which must be in a block that can be reached.
Access access_at(Addresses *addresses, size_t at);
// Returns the access to just one lane of a vector.
Access access_lane(Access access, size_t lane, size_t lanes);
Alignment access_alignment(Addresses *addresses, const Access *access);
// Returns an access to the aligned bytes around this one, as many as the alignment's modulus.
Access access_surroundings(Access access, Alignment alignment);
// Sets how many bytes `b` starts after `a`, modulo 2^64. Returns false if that is not a constant.
bool access_distance(const Access *a, const Access *b, uint64_t *distance);
bool accesses_may_overlap(const Access *a, const Access *b);

// ---- Running the passes over one function (improve.c) ----

// One function's turn, from its lowering until its new body is stored.
typedef struct PassRunner {
  FunctionWork work; // It comes first, so that a pass can find the runner
  Inliner *inliner;
  Arena arena;
  Verifier verifier;
  size_t unrolling_room; // The statements that unrolling may still add
} PassRunner;

// Lowers the function, if it has not been lowered yet.
void runner_open(PassRunner *runner, Inliner *inliner, PtxFunction *function, Optimized *result);
// Runs all the passes.
void runner_improve(PassRunner *runner);
// Runs only the passes that can help a function with nothing to inline.
void runner_widen(PassRunner *runner);
// Stores the new body in the function, and frees the runner's memory.
void runner_close(PassRunner *runner);

// Returns true if the body calls a function that could be inlined.
bool has_inlinable_call(const Inliner *inliner, const PtxStatements *body);
// Returns true unless a test has asked for other passes only.
bool pass_is_wanted(const Ptx *ptx, const char *name);
