// The pass `arguments`. A function that stays a call, as a recursive one does, has to use generic
// loads and stores through its pointer parameters. If all its callers are known, and they agree on
// the state space of a pointer, the function can use that space.
//
// Parameters are followed in *words* of 8 bytes, so a pointer inside a struct counts too.
#include "optimize/private.h"

enum { WORD = 8, FORMAL_LIMIT = 1024 };

static const Fact unknown = {.kind = FACT_UNKNOWN};

static size_t word_count(const PtxDeclaration *declaration) {
  return declaration->size <= FORMAL_LIMIT ? declaration->size / WORD : 0;
}

static void add_pending(PassedFacts *arguments, PtxSymbol *symbol) {
  if (arguments->is_pending[symbol->index]) return;
  arguments->is_pending[symbol->index] = true;
  vec_push(arguments->arena, &arguments->pending, symbol);
}

static bool calls_closed(const PassedFacts *arguments, const PtxFunction *function) {
  vec_each(statement, &function->body) {
    const PtxFunction *callee = direct_callee(statement);
    if (callee && arguments->is_closed[callee->symbol->index]) return true;
  }
  return false;
}

// Gives `passed` facts to each parameter that the function only loads. Returns true if there is
// one.
static bool open_formals(Arena *arena, const PtxFunction *function) {
  bool found = false;
  vec_each(formal, &function->parameters) {
    if (!word_count(*formal) ||
        RULE_IF("changed-argument", !is_only_loaded(&function->body, (*formal)->symbol)))
      continue;
    (*formal)->passed = arena_array(arena, Fact, word_count(*formal));
    found = true;
  }
  return found;
}

PassedFacts arguments_open(const CallGraph *graph, Arena *arena, const PtxSymbols *order) {
  size_t count = graph->program->symbols.count;
  PassedFacts arguments = {graph, arena, .is_closed = find_closed_functions(graph, arena, order),
                           .is_pending = arena_array(arena, bool, count)};
  vec_each(symbol, order) {
    const PtxFunction *function = (*symbol)->function;
    bool *is_closed = &arguments.is_closed[(*symbol)->index];
    *is_closed = *is_closed && open_formals(arena, function);
  }
  // The search starts from the callers that are not closed. A closed function is looked at only
  // once a caller has passed it something.
  vec_each(symbol, order) {
    const PtxFunction *function = (*symbol)->function;
    if (function && !arguments.is_closed[(*symbol)->index] && calls_closed(&arguments, function))
      add_pending(&arguments, *symbol);
  }
  return arguments;
}

PtxFunction *arguments_next(PassedFacts *arguments) {
  while (arguments->pending.count) {
    const PtxSymbol *symbol = arguments->pending.items[--arguments->pending.count];
    arguments->is_pending[symbol->index] = false;
    if (calls_closed(arguments, symbol->function)) return symbol->function;
  }
  return NULL;
}

// Returns what stays true of a fact when its value is passed to another function. An
// address in the parameter space is unknown there, since only a kernel can address its parameters.
static Fact passed_fact(Fact fact) {
  if (fact.kind == FACT_NUMBER || fact.kind == FACT_OFFSET) return (Fact){.kind = FACT_OFFSET};
  if (!fact_points(fact) || !fact.is_generic || !fact.space ||
      RULE_IF("kernel-parameter", fact.space == PTX_PARAM))
    return unknown;
  if (fact.symbol && !fact.symbol->is_inner) return fact;
  return (Fact){.kind = FACT_POINTER, .space = fact.space, .is_generic = true};
}

// Meets the facts in `words`, which describe a parameter variable, with what the store at `at` puts
// there.
static void note_store(const Flow *flow, const Fact *facts, size_t at, Fact *words, size_t count) {
  const PtxStatement *statement = &flow->work->body.items[at];
  const PtxOpcode *opcode = statement->opcode;
  uint64_t size = ptx_type_bits(opcode->type) / 8, offset = (uint64_t)statement->operands->value;
  bool is_whole = facts && flow->values[at] && size == WORD && offset % WORD == 0 &&
                  ptx_type_is_integer(opcode->type) && ptx_arity(statement) == opcode->lanes + 1;
  for (uint64_t byte = 0; byte < access_size(opcode) && (offset + byte) / WORD < count; byte++) {
    Fact fact =
        is_whole ? operand_fact(flow, facts, at, &statement->operands[1 + byte / WORD]) : unknown;
    Fact *word = &words[(offset + byte) / WORD];
    *word = fact_meet(*word, passed_fact(fact));
  }
}

// Returns a fact for each word of each parameter variable, indexed by the variable's index. The
// fact covers everything that the function ever stores in that word.
static Fact **find_stored(FunctionWork *work) {
  PtxSymbols variables = body_symbols(work->arena, &work->body, PTX_VARIABLE);
  Fact **stored = arena_array(work->arena, Fact *, variables.count);
  vec_each(variable, &variables) {
    if ((*variable)->space == PTX_PARAM)
      stored[variable_at] = arena_array(work->arena, Fact, word_count((*variable)->declaration));
  }
  Flow flow;
  const Fact *facts = flow_open(&flow, work) ? find_facts(&flow) : NULL;
  vec_each(statement, &work->body) {
    const PtxSymbol *target = ptx_is(statement, PTX_ST) ? statement->operands->symbol : NULL;
    if (target && target->is_inner && target->space == PTX_PARAM)
      note_store(&flow, facts, statement_at, stored[target->index],
                 word_count(target->declaration));
    Call call;
    for (size_t i = 0; call_operands(statement, &call) && i < call.result_count; i++) {
      const PtxSymbol *result = call.results[i].symbol;
      for (size_t j = 0; j < word_count(result->declaration); j++)
        stored[result->index][j] = unknown;
    }
  }
  flow_close(&flow);
  return stored;
}

// Weakens a formal's facts by what one call passes in `actual`, which is NULL if the call does not
// fit the callee. Returns true if a fact changed.
static bool pass_words(const PtxDeclaration *formal, const PtxSymbol *actual, Fact *const *stored) {
  bool fits = actual && actual->declaration->size == formal->size, changed = false;
  for (size_t i = 0; formal->passed && i < word_count(formal); i++) {
    Fact fact = fits ? stored[actual->index][i] : unknown;
    changed |= fact_weaken(&formal->passed[i], fact.kind == FACT_UNSEEN ? unknown : fact);
  }
  return changed;
}

void arguments_note(PassedFacts *arguments, FunctionWork *work) {
  Fact **stored = find_stored(work);
  vec_each(statement, &work->body) {
    const PtxFunction *callee = direct_callee(statement);
    Call call;
    if (!callee || !arguments->is_closed[callee->symbol->index] || !call_operands(statement, &call))
      continue;
    bool fits = call.argument_count == callee->parameters.count;
    vec_each(formal, &callee->parameters) {
      if (pass_words(*formal, fits ? call.arguments[formal_at].symbol : NULL, stored) &&
          RULE("passed-onward"))
        add_pending(arguments, callee->symbol);
    }
  }
}

bool has_known_arguments(const PtxFunction *function) {
  vec_each(formal, &function->parameters) {
    for (size_t i = 0; (*formal)->passed && i < word_count(*formal); i++)
      if (fact_points((*formal)->passed[i])) return true;
  }
  return false;
}

// If the statement loads an argument for which every caller passes the same address in a variable,
// returns that address. Otherwise returns NULL.
static const Fact *known_address(const PtxStatement *statement) {
  const PtxOperand *address = ptx_is(statement, PTX_LD) ? access_address(statement) : NULL;
  const PtxSymbol *formal = address ? address->symbol : NULL;
  if (!formal || !formal->is_formal || !formal->declaration->passed || statement->count != 2 ||
      !ptx_is_register(statement->operands) || access_size(statement->opcode) != WORD ||
      !ptx_type_is_integer(statement->opcode->type) || address->value % WORD ||
      (uint64_t)address->value / WORD >= word_count(formal->declaration))
    return NULL;
  const Fact *fact = &formal->declaration->passed[address->value / WORD];
  return fact->kind == FACT_ADDRESS ? fact : NULL;
}

// Counts, for each parameter variable, the statements other than stores that name it. The result is
// indexed by the variable's index.
static size_t *count_readers(FunctionWork *work) {
  size_t count = body_symbols(work->arena, &work->body, PTX_VARIABLE).count;
  size_t *readers = arena_array(work->arena, size_t, count);
  vec_each(statement, &work->body)
    ptx_each_operand(operand, statement) {
      const PtxSymbol *symbol = operand->symbol;
      if (symbol && symbol->is_inner && symbol->space == PTX_PARAM && !ptx_is(statement, PTX_ST))
        readers[symbol->index]++;
    }
  return readers;
}

// Returns true if the body loads any byte of the word at offset `start` of a formal. Only loads
// need be looked at, since a formal that anything else names has no facts.
static bool reads_word(const PtxStatements *body, const PtxSymbol *formal, int64_t start) {
  vec_each(statement, body) {
    const PtxOperand *address = ptx_is(statement, PTX_LD) ? access_address(statement) : NULL;
    if (address && address->symbol == formal && address->value < start + WORD &&
        address->value + (int64_t)access_size(statement->opcode) > start)
      return true;
  }
  return false;
}

// Removes the stores by which a recursive function passes itself words of one argument that it no
// longer reads. They would only lengthen each level's frame.
static void drop_unread_words(FunctionWork *work, size_t position) {
  const PtxDeclaration *formal = work->function->parameters.items[position];
  size_t *readers = count_readers(work);
  bool *is_passed =
      arena_array(work->arena, bool, body_symbols(work->arena, &work->body, PTX_VARIABLE).count);
  vec_each(statement, &work->body) {
    Call call;
    if (direct_callee(statement) != work->function || !call_operands(statement, &call) ||
        position >= call.argument_count)
      continue;
    readers[call.arguments[position].symbol->index]--;
    is_passed[call.arguments[position].symbol->index] = true;
  }
  vec_each(statement, &work->body) {
    const PtxSymbol *target = ptx_is(statement, PTX_ST) ? statement->operands->symbol : NULL;
    if (target && target->is_inner && target->space == PTX_PARAM && !target->is_formal &&
        is_passed[target->index] && !readers[target->index] &&
        access_size(statement->opcode) == WORD &&
        !reads_word(&work->body, formal->symbol, statement->operands->value))
      *statement = (PtxStatement){0};
  }
}

bool name_arguments(FunctionWork *work) {
  if (!has_known_arguments(work->function)) return false;
  Builder builder = builder_open(work);
  vec_each(statement, &work->body) {
    const Fact *fact = known_address(statement);
    if (!fact) {
      builder_add(&builder, *statement);
      continue;
    }
    PtxOperand start = operand_of(new_register(work, PTX_B64)),
               place = operand_of(new_register(work, PTX_B64));
    emit(&builder, ptx_opcode(work->ptx, "mov.u64"), start, operand_of(fact->symbol));
    emit(&builder, opcode_named(work, "cvta.%s.u64", ptx_space_name(fact->space)), place, start);
    emit(&builder, ptx_opcode(work->ptx, "add.s64"), statement->operands[0], place,
         number_operand((int64_t)fact->value));
  }
  work->body = builder.body;
  vec_each(formal, &work->function->parameters) {
    if ((*formal)->passed) drop_unread_words(work, formal_at);
  }
  return true;
}
