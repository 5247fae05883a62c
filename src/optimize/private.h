// What the files of the `optimize` room share, and no other room may call.
#pragma once
#include "optimize/optimize.h"

// ---- opcode.c ----

// The outcomes for which a comparison is true.
enum { PTX_LESS = 1, PTX_EQUAL = 2, PTX_GREATER = 4 };

// The operation is PTX_UNKNOWN if the name or any modifier is.
PtxOpcode ptx_decode(Arena *arena, const char *text);
bool ptx_modifier_is_known(PtxOperation operation, const char *name); // modifiers.c

// Names are without their dots. One that is unknown gives PTX_UNTYPED or PTX_GENERIC.
PtxType ptx_type_named(const char *name);
PtxSpace ptx_space_named(const char *name);
const char *ptx_type_name(PtxType type);
const char *ptx_space_name(PtxSpace space);
unsigned ptx_type_bits(PtxType type);
PtxType ptx_bits_type(unsigned bits); // PTX_B32 for 32

static inline bool ptx_type_is_integer(PtxType type) { return type >= PTX_PRED && type <= PTX_S64; }
static inline bool ptx_type_is_signed(PtxType type) { return type >= PTX_S8 && type <= PTX_S64; }

// ---- ptx ----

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

// ---- parser ----
// What the parser's files share. Nothing here recurses, but for expressions, whose depth is
// limited.

// A name as the parser reads it. Its symbol is undeclared, and stands in each use of the name until
// ptx_resolve has found the declaration that the use means.
typedef struct ParsedName {
  PtxSymbol symbol;   // First, so that a use leads back to the name
  PtxSymbol *meaning; // In the scope that is being resolved, or NULL
  uint32_t depth;     // Of the scope that gave it that meaning
} ParsedName;

typedef struct Parser {
  Ptx *ptx;
  Arena *arena;  // For the unit
  Arena scratch; // For the parse
  Lexer lexer;
  Map names; // To the ParsedName of each
  VEC(PtxOperand) operands;
  PtxStatements statements;
} Parser;

PtxSymbol *parse_name(Parser *parser);
PtxSymbol *parser_symbol(Parser *parser, const char *name);
const char *parser_text_since(Parser *parser, size_t start);
// Takes tokens up to one of the marks in `stops`.
const char *parse_text_until(Parser *parser, const char *stops);
bool parser_at_declaration(const Parser *parser);
// Reads a state space, its attributes and the first name.
PtxDeclaration *parse_declaration(Parser *parser);
// The name after a comma in the same declaration. NULL after the final semicolon.
PtxDeclaration *parse_next_declaration(Parser *parser, const PtxDeclaration *previous);
// From the opening brace to the closing one.
PtxStatements parse_body(Parser *parser);

// Points each use of a name at the symbol that is declared for it.
void ptx_resolve(Parser *parser, PtxUnit *unit);

// ---- program ----

#define COMMON_VARIABLE_OBSTACLE "its PTX has a .common variable"

// Adds a private function or variable, renaming it if its name is taken.
void program_add_private(Program *program, PtxSymbol *symbol);
// The functions and variables that a symbol's code or value names, repeats included.
PtxSymbols symbol_references(Arena *arena, const PtxSymbol *symbol);

// ---- optimize.c ----

// All of the above on any bytes, as one module: the way in for fuzzers. NULL, with `problem` set,
// for text that is not understood.
const char *ptx_optimize_text(Arena *arena, Span text, const char **problem);

// ---- passes ----
// The passes over one function. They work on its lowered form, which has no scopes or
// declarations: a symbol is its own identity, and gets a name when the function is raised. A pass
// gives false if it has surely changed nothing.

// A function being rewritten. All that is in `body` may be changed in place.
typedef struct Work {
  Ptx *ptx;
  Arena *arena; // Freed when the function is done
  PtxFunction *function;
  PtxStatements body;
  Optimized *result;
} Work;

// A body being built.
typedef struct Builder {
  Work *work;
  PtxStatements body;
  const PtxOperand *guard; // For each instruction that `emit` adds, or NULL
} Builder;

// The inner symbols of a body that is being copied, and those that replace them in the copy.
typedef struct Renaming {
  Arena *arena;   // For the copy
  Arena *scratch; // For the two lists
  PtxSymbols originals, replacements;
} Renaming;

// The statements that name a variable of a function.
typedef struct Mentions {
  size_t calls;
  size_t first, last;
} Mentions;

// The parts of a call. The lists hold parameter variables.
typedef struct Call {
  PtxOperand *results, *callee, *arguments;
  size_t result_count, argument_count;
} Call;

static inline PtxOperand operand_of(PtxSymbol *symbol) { return (PtxOperand){.symbol = symbol}; }
static inline PtxOperand number_operand(int64_t value) { return (PtxOperand){.value = value}; }

static inline PtxOperand place_in(PtxSymbol *symbol, uint64_t offset) {
  return (PtxOperand){.symbol = symbol, .value = (int64_t)offset, .group = PTX_ADDRESS};
}

// builder.c
Builder builder_open(Work *work);
void builder_add(Builder *builder, PtxStatement statement);
void builder_add_label(Builder *builder, PtxSymbol *label);
// Operands are numbered in turn, but that neighbours in a vector share a position.
void builder_emit(Builder *builder, const PtxOpcode *opcode, const PtxOperand *operands,
                  size_t count);
#define emit(builder, opcode, ...)                                                                 \
  builder_emit((builder), (opcode), (const PtxOperand[]){__VA_ARGS__},                             \
               sizeof((const PtxOperand[]){__VA_ARGS__}) / sizeof(PtxOperand))
void emit_jump(Builder *builder, PtxSymbol *label);
// A load and a store, each of the size and shape of the access `model`.
void emit_copy(Builder *builder, const PtxOpcode *model, PtxSpace to_space, PtxOperand to,
               PtxSpace from_space, PtxOperand from);
const PtxOpcode *opcode_named(Work *work, const char *format, ...) PRINTF_LIKE(2);
// The same load, store or atomic in another state space.
const PtxOpcode *opcode_in_space(Work *work, const PtxOpcode *opcode, PtxSpace space);
PtxSymbol *new_register(Work *work, PtxType type);
PtxSymbol *new_label(Work *work);
PtxSymbol *new_slot(Work *work, uint64_t size, uint64_t alignment);
// A copy with operands of its own, which name the same symbols.
PtxStatement statement_copy(Arena *arena, const PtxStatement *statement);
// Makes `replacement` stand for `original` in the copies that are still to be made.
void renaming_bind(Renaming *renaming, PtxSymbol *original, PtxSymbol *replacement);
// A copy in which each inner symbol is replaced, by a new one like it unless it has been bound. A
// formal that has not been bound stays.
PtxStatement renaming_copy(Renaming *renaming, const PtxStatement *statement);
// Lists the inner symbols of one kind, so that their `index` can serve for arrays beside the list.
PtxSymbols body_symbols(Arena *arena, const PtxStatements *body, PtxSymbolKind kind);
// False if the function may change its own copy of the argument.
bool is_only_loaded(const PtxStatements *body, const PtxSymbol *formal);
// The address of a load, a store or an atomic, or NULL.
PtxOperand *access_address(const PtxStatement *statement);
uint64_t access_size(const PtxOpcode *opcode);
// For an access: whether it is a load of what no thread writes.
bool reads_only_constants(const PtxStatement *statement);
// Such special registers never change, as %clock does.
bool is_thread_index(const PtxSymbol *symbol);
// A division or a root, which takes many instructions.
bool is_costly(const PtxStatement *statement);
// False unless the statement is a call of the usual form.
bool call_parts(const PtxStatement *statement, Call *call);

static inline bool symbol_is_slot(const PtxSymbol *symbol) {
  return symbol && symbol->is_inner && symbol->kind == PTX_VARIABLE && symbol->space == PTX_LOCAL;
}

// All extern __shared__ arrays start at one address, which is a multiple of this.
enum { DYNAMIC_MEMORY_ALIGNMENT = 16 };

static inline bool symbol_is_dynamic_memory(const PtxSymbol *symbol) {
  return symbol && symbol->kind == PTX_VARIABLE && symbol->space == PTX_SHARED &&
         symbol->linkage == PTX_EXTERN && !symbol->declaration->size;
}

static inline bool symbol_is_table(const PtxSymbol *symbol) {
  return symbol && symbol->kind == PTX_VARIABLE && symbol->declaration->contents;
}

// understand.c: NULL if the passes can be trusted with the function, else what stands in the way.
const char *function_obstacle(const PtxFunction *function);
// The same for one instruction of `body`.
bool is_sound_instruction(const PtxFunction *function, const PtxStatements *body,
                          const PtxStatement *statement);

// lower.c
void lower_function(Work *work, Program *program);
void raise_function(Program *program, PtxFunction *function);
// parameters.c: turns a call's parameter variable into a slot. Its accesses are wrong until
// settle_parameters has mended them.
void make_slot_of(PtxSymbol *parameter);
void settle_parameters(Work *work);
// Whether each of the call's parameter variables fits the callee, and serves no other call.
bool call_owns_parameters(const Mentions *mentions, const Call *call, const PtxFunction *callee);
// By a variable's index, as body_symbols gives it.
Mentions *find_mentions(Arena *arena, const PtxStatements *body);
// tails.c: true if it turned a function's last call, to itself, into a jump.
bool loop_tail_calls(Work *work);
// widen.c: true if it joined accesses to shared memory into wider ones.
bool may_widen(const PtxStatements *body);
bool widen_accesses(Work *work);
// bytes.c: copies a word rather than build it again from its own bytes.
bool rejoin_bytes(Work *work);
// frame.c: gives each object in the compiler's one stack array a variable of its own.
bool split_frame(Work *work);
// slots.c: true if it moved a slot to registers.
bool promote_slots(Work *work);
// simplify.c: folds constants and addresses, and removes what is dead.
bool simplify(Work *work);
// labels.c: drops removed statements, jumps to the next one, and labels that nothing names.
void tidy_labels(Work *work);
// spaces.c: true if it told an access which state space its generic address is in.
bool narrow_spaces(Work *work);
// divide.c: multiplies where a divisor is known.
bool replace_divisions(Work *work);
// invariants.c: moves costly arithmetic out of loops.
bool move_invariants(Work *work);
// repeats.c: does costly arithmetic once.
bool reuse_results(Work *work);
// rounding.c: keeps ptxas from fusing across an instruction that says .rn.
bool keep_rounding(Work *work);
// votes.c: keeps ptxas from misreading the predicate of a warp's vote.
bool guard_votes(Work *work);
// hoist.c: true if a loop now works on a slot in place of an object in memory.
bool hoist_objects(Work *work);
// forward.c: true if it removed a load or a store.
bool forward_accesses(Work *work);
// unroll.c: true if it unrolled a loop. The function grows to at most `limit` statements.
bool unroll_loops(Work *work, size_t limit);

// ---- calls.c ----

typedef struct FunctionInfo {
  bool is_done; // Its own calls have been inlined
  bool is_understood;
  bool is_lowered;
  bool is_reported;  // The result says why a call of it was not inlined
  bool is_recursive; // It is in a cycle of calls
  bool reaches_recursion;
  bool calls_indirectly; // Itself or through a callee
  // It may run in a kernel whose depth of calls is not known. The driver cannot size such a
  // kernel's stack, so there is only what the program has asked for.
  bool has_fixed_stack;
  size_t turn;   // Its place in the order of work, from 1
  size_t latest; // The latest turn that a chain of its calls leads to, ahead of the caller's own
  size_t references, calls; // From code and from initial values, and those that are direct calls
  size_t weight;            // Instructions other than moves
  size_t pressure;          // About how many 32-bit registers are live at once
  uint64_t frame;           // Bytes of stack objects
  uint32_t moments;         // The last of its slots' lifetimes
  size_t sites;             // Its calls in the function that is being inlined into
} FunctionInfo;

typedef struct CallGraph {
  Program *program;
  FunctionInfo *functions; // By a symbol's index
} CallGraph;

static inline FunctionInfo *info_of(const CallGraph *graph, const PtxFunction *function) {
  return &graph->functions[function->symbol->index];
}

// The function that a statement calls directly, or NULL.
PtxFunction *direct_callee(const PtxStatement *statement);
// Whether code that is not in the program may name the symbol.
bool is_named_outside(const Program *program, const PtxSymbol *symbol);
// `order` is that of program_order.
CallGraph call_graph_of(Program *program, Arena *arena, const PtxSymbols *order);
// Brings what is known of a function's calls up to date with its new body.
void note_calls(const CallGraph *graph, const PtxFunction *function, const PtxStatements *body);
// False for a function that is not understood, or that the surroundings ask to have left alone.
bool may_change(const CallGraph *graph, const PtxFunction *function);
// By a symbol's index: whether it is a function that may be changed, and whose every use is a call
// from a function that is understood.
bool *find_closed_functions(const CallGraph *graph, Arena *arena, const PtxSymbols *order);
// Sets `weight`, `pressure`, `frame` and `moments` from a lowered function.
void measure_function(FunctionInfo *info, Arena *arena, const PtxFunction *function);
size_t body_weight(const PtxStatements *body);

// ---- flow.c ----
// A lowered function's blocks, their dominators, and its registers as single-assignment values.
// This is a view of the body: registers keep their names, so nothing has to be undone.

typedef struct Block Block;
typedef VEC(Block *) Blocks;

typedef struct Edge {
  Block *from, *to;
  uint32_t index; // Among the edges into `to`
  bool is_jump;   // Rather than falling through
  bool is_live;   // Set by find_facts
} Edge;

typedef VEC(Edge *) Edges;

// A value is a number. 0 stands for a register that nothing has written.
typedef uint32_t Value;

typedef struct Phi {
  PtxSymbol *symbol;
  Block *block;
  Value result;
  Value *inputs; // One for each edge in
} Phi;

struct Block {
  size_t first, end; // Its statements
  uint32_t number;   // Its place in `blocks`
  Edges in, out;
  Block *dominator;
  Blocks frontier;
  VEC(Phi *) phis;
  uint32_t rank;            // Its place in `order`, from 1; 0 if nothing reaches it
  uint32_t enter, leave;    // Its own place in `tree`, and that of the last block it dominates
  const Block *loop_header; // Of the last loop that loop_find found it in
  bool is_live;             // Set by find_facts
};

typedef struct Origin {
  Phi *phi; // Or NULL, for a statement
  size_t statement;
  const Block *block; // NULL for the value 0
} Origin;

// What one operand reads and writes. One that is not always written also reads.
typedef struct Traffic {
  Value read, written;
} Traffic;

typedef struct Flow {
  Work *work;
  Arena arena;
  Blocks blocks; // As they lie in the body. The first is empty, and no edge enters it
  Blocks order;  // In reverse postorder
  Blocks tree;   // In preorder of the dominator tree
  size_t effort; // Left to spend, so that time stays in step with the body's size

  VEC(Origin) origins; // By value
  Traffic **traffic;   // By statement, then by operand
  size_t register_count;
  bool *is_stable; // By register index: written once, before every use
} Flow;

// False if the function's control flow is too tangled. Call flow_close either way.
bool flow_open(Flow *flow, Work *work);
void flow_close(Flow *flow);
bool flow_spend(Flow *flow, size_t effort);
bool flow_number_values(Flow *flow);

static inline bool dominates(const Block *a, const Block *b) {
  return a->enter <= b->enter && b->leave <= a->leave;
}

// The statement that decides which way the block is left, or NULL if it only falls through.
PtxStatement *block_exit(const Flow *flow, const Block *block);

// ---- lines.c ----

// Links each location of a body that has just been read to its caller, and gives each block a
// location of its own.
void lines_lower(Work *work);
// What a location of `callee` becomes when it is inlined at `site`, which may be NULL.
PtxLocation *line_inlined(Program *program, PtxFunction *callee, PtxLocation *location,
                          PtxLocation *site);
// For code that follows an inlined body and has no line of its own.
PtxLocation *line_unknown(Program *program, const PtxLocation *inlined);
// Appends a lowered body to `out`, with the .loc statements that ptxas needs to find each chain.
void lines_raise(Arena *arena, Arena *scratch, const PtxStatements *body, PtxStatements *out);

static inline PtxStatement line_statement(PtxLocation *location) {
  return (PtxStatement){.kind = PTX_LOCATION, .location = location};
}

// ---- overlay.c ----

typedef struct Overlay {
  PtxSymbols slots;
  uint64_t *offsets; // In step with `slots`
  uint64_t size, alignment;
  uint64_t saving; // Bytes, against each slot having its own
} Overlay;

// The last moment at which one of the variables lives, or 0 if none has a lifetime.
uint32_t last_moment(const PtxSymbols *variables);
Overlay overlay_plan(Arena *arena, const PtxSymbols *variables);
// Puts one slot in the place of those that can share their bytes.
void overlay_slots(Arena *arena, Arena *scratch, const PtxStatements *body);

// ---- verify.c ----

typedef struct Verifier {
  bool is_sound;        // So far. A pass is not blamed for what it was given
  PtxSymbols unwritten; // The registers that some path reads before anything has written them
} Verifier;

// NULL, or the first fault that the function did not have before. Only a pass that `adds_reads`
// may bring in code that reads what nothing has written, as copying a struct's padding does.
const char *verify(Verifier *verifier, Work *work, bool adds_reads);

// ---- arguments.c ----

typedef struct PassedFacts {
  const CallGraph *graph;
  Arena *arena;
  bool *is_closed;    // By a symbol's index: every use of it is a call that can be looked at
  bool *is_pending;   // Likewise
  PtxSymbols pending; // Functions whose calls have to be looked at, or looked at again
} PassedFacts;

// Each formal of a closed function gets `passed` facts. They start out as the strongest there are,
// and hold only once arguments_next has given NULL.
PassedFacts arguments_open(const CallGraph *graph, Arena *arena, const PtxSymbols *order);
PtxFunction *arguments_next(PassedFacts *arguments); // One to pass, lowered, to arguments_note
void arguments_note(PassedFacts *arguments, Work *work);
// Whether a state space is known for one of the function's arguments.
bool has_known_arguments(const PtxFunction *function);
// Where every caller passes the same variable's address, the function names the variable itself,
// and no level of a recursion has to save the pointer.
bool name_arguments(Work *work);

// ---- by_value.c ----

typedef struct ByValue {
  PtxSymbols callees;            // The functions whose parameters change
  struct Signature **signatures; // By a symbol's index. NULL for one that does not change
} ByValue;

ByValue by_value_plan(const CallGraph *graph, Arena *arena, const PtxSymbols *order);
// Gives one of the plan's callees its new parameters.
void by_value_receive(const ByValue *plan, Work *work);
// Whether the function calls one of them. If so, by_value_send must rewrite those calls.
bool by_value_concerns(const ByValue *plan, const PtxFunction *function);
void by_value_send(const ByValue *plan, Work *work);

// ---- facts.c ----

typedef enum FactKind {
  FACT_UNSEEN,  // No path to it has been found yet
  FACT_NUMBER,  // `value`, within the register's width
  FACT_OFFSET,  // Some integer that was not made from an address
  FACT_ADDRESS, // `symbol` plus `value`
  FACT_POINTER, // Some address in `space`; inside `symbol`, if there is one
  FACT_UNKNOWN,
} FactKind;

typedef enum Truth { TRUTH_UNKNOWN, TRUTH_FALSE, TRUTH_TRUE } Truth;

static inline bool fact_points(Fact fact) {
  return fact.kind == FACT_ADDRESS || fact.kind == FACT_POINTER;
}

static inline bool is_shared_start(Fact fact) {
  return fact.kind == FACT_ADDRESS && fact.space == PTX_SHARED && !fact.is_generic && !fact.value;
}

// By value. It marks the blocks and edges that can be reached. NULL if it took too long.
Fact *find_facts(Flow *flow);

Fact fact_meet(Fact a, Fact b);
// Meets `known` with `fact`. True if that changed it.
bool fact_weaken(Fact *known, Fact fact);
// Of what an operand of statement `at` reads, its offset included.
Fact operand_fact(const Flow *flow, const Fact *facts, size_t at, const PtxOperand *operand);
// Of what statement `at` leaves in its operand number `index`.
Fact written_fact(const Flow *flow, const Fact *facts, size_t at, size_t index);
// Of one lane of the load at `at`, as far as it reads a constant table.
Fact table_fact(const Flow *flow, const Fact *facts, size_t at, size_t lane);
// Whether statement `at` is carried out when it is reached.
Truth guard_truth(const Flow *flow, const Fact *facts, size_t at);

// fold.c: the first operand of an instruction whose others have these facts.
Fact fold(const PtxOpcode *opcode, const Fact *inputs, size_t count);
uint64_t low_bits(uint64_t value, unsigned bits);
uint64_t extend(uint64_t value, PtxType type); // From the type's width to 64 bits
// reals.c: the same as fold, for an instruction whose type is f32 or f64.
Fact fold_real(const PtxOpcode *opcode, const Fact *inputs, size_t count);

// ---- inline.c ----

typedef struct Inliner {
  CallGraph graph;
  size_t budget; // Statements that may yet be copied, in the whole program
} Inliner;

bool can_inline(const Inliner *inliner, const PtxFunction *callee);
// True if it inlined a call. Callees that can be inlined must have been lowered.
bool inline_calls(Inliner *inliner, Work *work);

// ---- loop.c ----

typedef struct Loop {
  Block *header;
  const Edge *back;
  Blocks blocks; // In reverse postorder
  size_t size;   // In statements
} Loop;

// False if the block heads no such loop of at most `limit` statements.
bool loop_find(Flow *flow, Block *header, size_t limit, Loop *loop);

// This holds until the next loop_find.
static inline bool loop_holds(const Loop *loop, const Block *block) {
  return block->loop_header == loop->header;
}

// ---- tables.c ----

// Gives `contents` to each table of `order` that has none yet.
void find_tables(const Program *program, Arena *arena, const PtxSymbols *order);
// Makes a move of each load whose place in a table is known. True if there was one.
bool fold_loads(Work *work);

// ---- addresses.c ----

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

// ---- rounds.c ----

// `order` is that of program_order, and is kept up to date. `arena` must outlive it.
void improve_functions(Inliner *inliner, Arena *arena, PtxSymbols *order, Optimized *result);

// ---- improve.c ----

// A function in hand, from its lowering until its new body is stored.
typedef struct Job {
  Work work; // First, so that a pass can find the job
  Inliner *inliner;
  Arena arena;
  Verifier verifier;
  size_t unrolling_room; // Statements
} Job;

void job_open(Job *job, Inliner *inliner, PtxFunction *function, Optimized *result);
void job_improve(Job *job);
void job_widen(Job *job); // The part of job_improve that can help code with nothing to inline
void job_close(Job *job);

// Whether a body calls a function that could be inlined.
bool has_inlinable_call(const Inliner *inliner, const PtxStatements *body);
// False only in a test that has asked for other passes.
bool pass_is_wanted(const Ptx *ptx, const char *name);
