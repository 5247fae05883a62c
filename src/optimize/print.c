// Prints a unit as text for ptxas.
#include "optimize/private.h"

#include <inttypes.h>

static void print_leaf(Buffer *out, const PtxOperand *operand) {
  if (operand->sign) buffer_add(out, &operand->sign, 1);
  if (operand->symbol) buffer_add_text(out, operand->symbol->name);
  if (operand->text) buffer_add_text(out, operand->text);
  if (operand->symbol ? operand->value != 0 : !operand->text)
    buffer_format(out, "%s%" PRId64, operand->symbol ? "+" : "", operand->value);
}

static void print_operands(Buffer *out, const PtxOperand *operands, size_t count) {
  static const char *const openers[] = {"", "{", "(", "", "[", "{", ""};
  static const char *const closers[] = {"", "}", ")", "", "]", "}]", ""};
  for (size_t i = 0; i < count; i++) {
    const PtxOperand *operand = &operands[i];
    const PtxOperand *next =
        i + 1 < count && operand[1].position == operand->position ? operand + 1 : NULL;
    bool continues = i && operand[-1].position == operand->position;
    buffer_add_text(out, operand->group == PTX_PIPED ? "|" : i ? ", " : " ");
    if (!continues || operand[-1].group != operand->group)
      buffer_add_text(out, openers[operand->group]);
    print_leaf(out, operand);
    if (!next || next->group == PTX_PIPED) buffer_add_text(out, closers[operand->group]);
  }
}

static void print_instruction(Buffer *out, const PtxStatement *statement) {
  const PtxOperand *guard = ptx_guard(statement);
  buffer_add_text(out, guard ? "\t@" : "\t");
  if (guard) {
    print_leaf(out, guard);
    buffer_add_text(out, " ");
  }
  buffer_add_text(out, statement->opcode->text);
  print_operands(out, statement->operands, ptx_arity(statement));
  buffer_add_text(out, ";\n");
}

static void print_pieces(Buffer *out, const PtxPieces *pieces) {
  vec_each(piece, pieces) {
    buffer_add_span(out, piece->text);
    if (piece->symbol) buffer_add_text(out, piece->symbol->name);
  }
}

static void print_declaration(Buffer *out, const PtxDeclaration *declaration, const char *end) {
  buffer_format(out, "%s %s%s%s", declaration->attributes, declaration->symbol->name,
                declaration->extent, declaration->value.count ? " = " : "");
  print_pieces(out, &declaration->value);
  buffer_add_text(out, end);
}

static void print_place(Buffer *out, const char *before, PtxPlace place) {
  buffer_format(out, "%s %" PRIu64 " %" PRIu64 " %" PRIu64, before, place.file, place.line,
                place.column);
}

static void print_location(Buffer *out, const PtxLocation *location) {
  print_place(out, "\t.loc", location->place);
  if (location->function_name.symbol) {
    buffer_add_text(out, ", function_name ");
    print_leaf(out, &location->function_name);
    print_place(out, ", inlined_at", location->inlined_at);
  }
  buffer_add_text(out, "\n");
}

static void print_statement(Buffer *out, const PtxStatement *statement) {
  switch ((PtxStatementKind)statement->kind) {
  case PTX_NOTHING:
    break;
  case PTX_INSTRUCTION:
    print_instruction(out, statement);
    break;
  case PTX_TARGET:
    buffer_format(out, "%s:\n", statement->operands[0].symbol->name);
    break;
  case PTX_PROTOTYPE:
    buffer_format(out, "%s: .callprototype %s;\n", statement->operands[0].symbol->name,
                  statement->text);
    break;
  case PTX_TABLE:
    buffer_format(out, "%s: %s", statement->operands[0].symbol->name, statement->text);
    print_operands(out, statement->operands + 1, statement->count - 1);
    buffer_add_text(out, ";\n");
    break;
  case PTX_DECLARATION:
    buffer_add_text(out, "\t");
    print_declaration(out, statement->declaration, ";\n");
    break;
  case PTX_LOCATION:
    print_location(out, statement->location);
    break;
  case PTX_PRAGMA:
    buffer_format(out, "\t.pragma %s;\n", statement->text);
    break;
  case PTX_OPEN:
  case PTX_CLOSE:
    buffer_add_text(out, statement->kind == PTX_OPEN ? "\t{\n" : "\t}\n");
    break;
  }
}

static void print_formals(Buffer *out, const PtxDeclarations *formals) {
  buffer_add_text(out, "(");
  vec_each(formal, formals)
    print_declaration(out, *formal, formal == vec_last(formals) ? "" : ", ");
  buffer_add_text(out, ") ");
}

static void print_function(Buffer *out, const PtxFunction *function) {
  buffer_add_text(out, function->is_kernel ? ".entry " : ".func ");
  if (function->results.count) print_formals(out, &function->results);
  buffer_add_text(out, function->symbol->name);
  print_formals(out, &function->parameters);
  buffer_format(out, "%s%s", function->directives, function->has_body ? "\n{\n" : ";\n");
  if (function->has_body && function->names_itself)
    buffer_format(out, "\t{\n\t.reg .b64 %%$self;\n\tmov.u64 %%$self, %s;\n\t}\n",
                  function->symbol->name);
  vec_each(statement, &function->body) print_statement(out, statement);
  if (function->has_body) buffer_add_text(out, "}\n");
}

static void print_item(Buffer *out, const PtxItem *item) {
  if (item->linkage) buffer_format(out, "%s ", ptx_linkage_directive(item->linkage));
  switch (item->kind) {
  case PTX_ITEM_VARIABLE:
    print_declaration(out, item->variable, ";\n");
    break;
  case PTX_ITEM_FUNCTION:
    print_function(out, item->function);
    break;
  case PTX_ITEM_FILE:
    buffer_format(out, ".file %" PRIu64 " %s\n", item->file, item->text);
    break;
  case PTX_ITEM_SECTION:
    buffer_format(out, ".section %s\n{\n", item->text);
    print_pieces(out, &item->contents);
    buffer_add_text(out, "\n}\n");
    break;
  case PTX_ITEM_DIRECTIVE:
    buffer_format(out, "%s;\n", item->text);
    break;
  }
}

static bool holds_strings(const PtxItem *item) {
  return item->kind == PTX_ITEM_SECTION && str_equal(item->text, ".debug_str");
}

// Prints all the .debug_str sections as one, since ptxas keeps only the first of several.
static void print_strings(Buffer *out, const PtxUnit *unit) {
  bool is_open = false;
  vec_each(item, &unit->items) {
    if (!holds_strings(item)) continue;
    buffer_add_text(out, is_open ? "\n" : ".section .debug_str\n{\n");
    print_pieces(out, &item->contents);
    is_open = true;
  }
  if (is_open) buffer_add_text(out, "\n}\n");
}

void ptx_print(Buffer *out, const PtxUnit *unit) {
  buffer_format(out, ".version %u.%u\n.target %s\n.address_size %" PRIu64 "\n", unit->major,
                unit->minor, unit->target, unit->address_size);
  vec_each(item, &unit->items) {
    if (!holds_strings(item)) print_item(out, item);
  }
  print_strings(out, unit);
}
