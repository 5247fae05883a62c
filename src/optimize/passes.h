// The passes over one function. They work on its lowered form, which has no scopes or
// declarations: a symbol is its own identity, and gets a name when the function is raised. A pass
// gives false if it has surely changed nothing.
#pragma once
#include "optimize/program.h"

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
