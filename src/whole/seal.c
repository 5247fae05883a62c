// Seals parts. ptxas --extensible-whole-program gives kernels the code that they would have without
// -dc, in a cubin that nvlink still takes. nvlink fills in the addresses of global variables, but
// no others: ptxas lays out shared and constant data as if the part were the whole program. To
// *seal* a part is to make that harmless. The part gets its own copy of each shared variable, which
// exists once for each block anyway. Each __constant__ variable is replaced by its offset in the
// linked image's constant bank.
//
// So a sealed part is made for the offsets of one link, at first the plain one. rounds.c checks
// that its own link has the same offsets.
#include "whole/private.h"

#include <inttypes.h>

ConstantBank bank_of(Context *ctx, Span cubin) {
  ConstantBank bank = {0};
  ElfFile elf;
  ElfSymbols symbols = {0};
  if (!cubin.size || !elf_read(ctx, "a cubin", cubin, &elf)) return bank;
  const ElfSection *section = elf_section(&elf, ".nv.constant3");
  if (!section || !section->header.sh_size || !elf_symbols(ctx, &elf, SHT_SYMTAB, &symbols))
    return bank;
  vec_each(symbol, &symbols) {
    if (elf_section_at(&elf, symbol->section) == section)
      map_put(ctx->arena, &bank.offsets, symbol->name,
              map_has(&bank.offsets, symbol->name) ? NULL : &symbol->value);
  }
  return bank;
}

const uint64_t *bank_offset(const ConstantBank *bank, const char *name) {
  return map_get(&bank->offsets, name);
}

static bool is_in_bank(const PtxSymbol *symbol) {
  return symbol && symbol->kind == PTX_VARIABLE && !symbol->is_inner && symbol->space == PTX_CONST;
}

// Returns false if the function names a __constant__ variable where an offset cannot stand for it.
// A generic access, for one, would take the offset for a generic address.
static bool can_use_offsets(const PtxFunction *function) {
  vec_each(statement, &function->body)
    ptx_each_operand(operand, statement) {
      if (is_in_bank(operand->symbol) && !ptx_is(statement, PTX_MOV) &&
          !((ptx_is(statement, PTX_LD) || ptx_is(statement, PTX_CVTA)) &&
            statement->opcode->space == PTX_CONST))
        return false;
    }
  return true;
}

// A part with recursion is not sealed, since ptxas 13.0 gets some such whole programs wrong. Their
// PTX is right, and so is the same code when it is assembled as relocatable.
bool can_seal(const Optimized *optimized) {
  vec_each(item, &optimized->unit.items) {
    if (!item->function) continue;
    if (item->linkage == PTX_EXTERN ? !device_symbol_is_builtin(item->function->symbol->name)
                                    : !can_use_offsets(item->function))
      return false;
  }
  return !optimized->calls_indirectly && !optimized->has_recursion;
}

// Adds the statements that declare a register and set it to an offset, and returns the register.
// ptxas folds the number into each use.
static PtxSymbol *add_offset_register(Ptx *ptx, PtxStatements *body, const char *name,
                                      int64_t offset) {
  Arena *arena = ptx->arena;
  PtxSymbol *symbol = arena_new(arena, PtxSymbol);
  *symbol = (PtxSymbol){name,
                        arena_new(arena, PtxDeclaration),
                        .kind = PTX_REGISTER,
                        .space = PTX_REG,
                        .type = PTX_B64,
                        .is_inner = true};
  *symbol->declaration = (PtxDeclaration){symbol, ".reg .b64", .extent = ""};
  PtxOperand operands[] = {{.symbol = symbol}, {.value = offset, .position = 1}};
  vec_push(arena, body, (PtxStatement){PTX_DECLARATION, .declaration = symbol->declaration});
  vec_push(arena, body,
           (PtxStatement){PTX_INSTRUCTION, countof(operands),
                          arena_copy(arena, operands, sizeof operands),
                          .opcode = ptx_opcode(ptx, "mov.u64")});
  return symbol;
}

// Replaces each __constant__ variable in a function by a register that holds its offset. PTX can
// add a number to a register only in an address, so a variable plus a number anywhere else gets a
// register of its own.
static void use_offsets(Ptx *ptx, const Map *symbols, PtxFunction *function) {
  Arena *arena = ptx->arena;
  PtxStatements body = {0};
  Map registers = {0};
  vec_each(statement, &function->body)
    ptx_each_operand(operand, statement) {
      if (!is_in_bank(operand->symbol)) continue;
      const PartSymbol *variable = map_get(symbols, operand->symbol->name);
      int64_t added = operand->group == PTX_ADDRESS ? 0 : operand->value;
      const char *name = added
                             ? str_format(arena, "%s$plus%" PRIu64, variable->name, (uint64_t)added)
                             : variable->name;
      void **known = map_slot(arena, &registers, name);
      if (!*known)
        *known = add_offset_register(ptx, &body, name, (int64_t)variable->offset + added);
      operand->symbol = *known;
      operand->value -= added;
    }
  if (!body.count) return;
  vec_each(statement, &function->body) vec_push(arena, &body, *statement);
  function->body = body;
}

void seal(Ptx *ptx, const Part *part, PtxUnit *unit) {
  Map symbols = {0};
  PtxItems items = {0};
  vec_each(part_symbol, &part->symbols)
    map_put(ptx->arena, &symbols, part_symbol->name, part_symbol);
  vec_each(item, &unit->items) {
    const PtxDeclaration *variable = item->variable;
    if (item->function) use_offsets(ptx, &symbols, item->function);
    if (variable && variable->symbol->space == PTX_SHARED && variable->size)
      item->linkage = PTX_PRIVATE;
    if (!variable || !is_in_bank(variable->symbol)) vec_push(ptx->arena, &items, *item);
  }
  unit->items = items;
}
