// The pass `bytes`. The compiler builds a word that it has loaded in bytes from those bytes, and
// takes a word apart to store it. Once `widen` has joined the accesses, such a word is often one
// that a register already holds, which ptxas does not see. This pass follows each byte back to the
// register that it came from, and turns the building of such a word into a move.
#include "optimize/private.h"

enum { WORD = 4 };

// One byte of a stable 32-bit register. It is all zero where a byte's source is not known.
typedef struct Byte {
  PtxSymbol *symbol;
  unsigned index;
} Byte;

typedef struct Bytes {
  Byte at[WORD];
} Bytes;

typedef struct Tracer {
  Flow flow;
  Bytes *known; // By value
} Tracer;

static Bytes operand_bytes(const Tracer *tracer, size_t at, size_t index) {
  const PtxOperand *operand = &tracer->flow.work->body.items[at].operands[index];
  if (!ptx_is_register(operand) || operand->sign || operand->value) return (Bytes){0};
  return tracer->known[tracer->flow.values[at][index].read];
}

// Converts a literal number of bits to bytes. Returns WORD unless it is a whole number of bytes
// that is less than a word.
static unsigned byte_count(const PtxOperand *operand) {
  bool is_whole = !operand->symbol && !operand->text && (uint64_t)operand->value < 8 * WORD &&
                  operand->value % 8 == 0;
  return is_whole ? (unsigned)operand->value / 8 : WORD;
}

// These three functions give the bytes that result from extracting a field, from `bfi` and from
// `prmt`.
static Bytes taken(Bytes from, unsigned first, unsigned count) {
  Bytes result = {0};
  for (unsigned i = 0; i < count && first + i < WORD; i++) result.at[i] = from.at[first + i];
  return result;
}

static Bytes inserted(Bytes field, Bytes into, unsigned first, unsigned count) {
  if (first == WORD || count == WORD) return (Bytes){0};
  for (unsigned i = 0; i < count && first + i < WORD; i++) into.at[first + i] = field.at[i];
  return into;
}

// A selector of 8 or more asks for copies of a sign bit, so the source of that byte is not known.
static Bytes permuted(Bytes low, Bytes high, const PtxOperand *selectors) {
  Bytes result = {0};
  for (unsigned i = 0; !selectors->symbol && !selectors->text && i < WORD; i++) {
    unsigned pick = (uint64_t)selectors->value >> (4 * i) & 15;
    if (pick < 2 * WORD) result.at[i] = (pick < WORD ? low : high).at[pick % WORD];
  }
  return result;
}

static Bytes result_bytes(const Tracer *tracer, size_t at) {
  const PtxStatement *statement = &tracer->flow.work->body.items[at];
  const PtxOpcode *opcode = statement->opcode;
  const PtxOperand *operands = statement->operands;
  ptx_each_operand(operand, statement) {
    if (operand->group) return (Bytes){0};
  }
  Bytes first = operand_bytes(tracer, at, 1);
  unsigned size = ptx_type_bits(opcode->type) / 8,
           source_size = ptx_type_bits(opcode->source_type) / 8;
  if (ptx_is(statement, PTX_MOV)) return taken(first, 0, size);
  if (ptx_is(statement, PTX_CVT) && !opcode->is_unusual && ptx_type_is_integer(opcode->type) &&
      ptx_type_is_integer(opcode->source_type))
    return taken(first, 0, size < source_size ? size : source_size);
  if (statement->count == 3 && str_listed(opcode->text, "shr.u32 shr.s32"))
    return taken(first, byte_count(&operands[2]), WORD);
  if (statement->count == 4 && str_listed(opcode->text, "bfe.u32 bfe.s32"))
    return taken(first, byte_count(&operands[2]), byte_count(&operands[3]) % WORD);
  if (statement->count == 4 && str_equal(opcode->text, "prmt.b32"))
    return permuted(first, operand_bytes(tracer, at, 2), &operands[3]);
  if (statement->count == 5 && str_equal(opcode->text, "bfi.b32"))
    return inserted(first, operand_bytes(tracer, at, 2), byte_count(&operands[3]),
                    byte_count(&operands[4]));
  return (Bytes){0};
}

// Returns the register whose four bytes these are, each in its own place, or NULL.
static PtxSymbol *whole_register(const Bytes *bytes) {
  for (unsigned i = 0; i < WORD; i++)
    if (bytes->at[i].symbol != bytes->at[0].symbol ||
        RULE_IF("bytes-in-place", bytes->at[i].index != i))
      return NULL;
  return bytes->at[0].symbol;
}

// Records where the bytes of a statement's results come from, and makes the statement a move if
// they form a whole register. A byte with no known source has the result itself as its source.
static void trace_statement(Tracer *tracer, size_t at) {
  Flow *flow = &tracer->flow;
  PtxStatement *statement = &flow->work->body.items[at];
  if (statement->kind != PTX_INSTRUCTION || statement->opcode->operation < PTX_LD) return;
  Bytes bytes = statement->opcode->operation >= PTX_COMPUTE ? result_bytes(tracer, at) : (Bytes){0};
  PtxSymbol *original = whole_register(&bytes);
  for (size_t i = 0; i < statement->count; i++) {
    PtxSymbol *target = statement->operands[i].symbol;
    Value value = flow->values[at][i].written;
    if (!value) continue;
    bool is_word = ptx_type_bits(target->type) == 32;
    tracer->known[value] = bytes;
    for (unsigned j = 0; is_word && flow->is_stable[target->index] && j < WORD; j++)
      if (!bytes.at[j].symbol) tracer->known[value].at[j] = (Byte){target, j};
    if (!original || !is_word) continue;
    statement->opcode = ptx_opcode(flow->work->ptx, "mov.b32");
    statement->operands[1] = (PtxOperand){.symbol = original, .position = 1};
    statement->count = 2;
  }
}

bool rejoin_bytes(FunctionWork *work) {
  Tracer tracer = {0};
  Flow *flow = &tracer.flow;
  if (flow_open(flow, work)) {
    tracer.known = arena_array(&flow->arena, Bytes, flow->origins.count);
    vec_each(block, &flow->order) {
      for (size_t at = (*block)->first; at < (*block)->end; at++) trace_statement(&tracer, at);
    }
  }
  flow_close(flow);
  return true;
}
