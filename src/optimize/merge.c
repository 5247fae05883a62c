// Merges units into one program. It resolves public names by the device linker's rules, and renames
// the private ones that clash.
#include "optimize/private.h"

#include <string.h>

static bool is_newer(const PtxUnit *unit, unsigned major, unsigned minor) {
  return unit->major > major || (unit->major == major && unit->minor > minor);
}

static bool is_blank(const PtxPieces *pieces) {
  return pieces->count == 1 && !pieces->items[0].text.size;
}

const char *ptx_unit_obstacle(Arena *arena, const PtxUnit *unit) {
  Arch arch;
  if (!arch_parse(unit->target, &arch) || unit->address_size != 64)
    return str_format(arena, "its PTX is for the target `%s`", unit->target);
  vec_each(item, &unit->items) {
    if (item->kind == PTX_ITEM_DIRECTIVE)
      return str_format(arena, "its PTX has the directive `%.60s`", item->text);
    if (item->linkage == PTX_COMMON) return COMMON_VARIABLE_OBSTACLE;
    if (item->kind == PTX_ITEM_SECTION && !str_equal(item->text, ".debug_str") &&
        !is_blank(&item->contents))
      return str_format(arena, "its PTX has the section %.60s", item->text);
    if (item->variable && item->variable->symbol->kind == PTX_REGISTER)
      return "its PTX has a register outside any function";
  }
  return NULL;
}

static bool refuse(Program *program, const PtxSymbol *symbol, const char *why) {
  program->ptx->problem = str_format(program->ptx->arena, "`%s` %s", symbol->name, why);
  return false;
}

// Raises the merged header's version and target to cover one more unit. The target must have every
// unit's instructions, so sm_103 and sm_100f give sm_103f.
static void merge_header(Arena *arena, PtxUnit *header, const PtxUnit *unit) {
  if (is_newer(unit, header->major, header->minor)) {
    header->major = unit->major;
    header->minor = unit->minor;
  }
  Arch known = {0}, arch = {0};
  if (header->target) arch_parse(header->target, &known);
  arch_parse(unit->target, &arch);
  if (arch.number > known.number) known.number = arch.number;
  if (!arch_suffix_allows(known, arch)) known.suffix = arch.suffix;
  header->target = arch_name(arena, "sm_", known);
  header->address_size = unit->address_size;
}

// Returns the function or variable that an item introduces, or NULL if another item of the unit
// holds the declaration that counts.
static PtxSymbol *own_symbol(const PtxItem *item) {
  if (item->function && item->function->symbol->function == item->function)
    return item->function->symbol;
  if (item->variable && item->variable->symbol->declaration == item->variable)
    return item->variable->symbol;
  return NULL;
}

// Returns 0 for a declaration, 1 for a weak definition and 2 for a strong one.
static int strength(const PtxSymbol *symbol) {
  if (symbol->linkage == PTX_EXTERN || (symbol->function && !symbol->function->has_body)) return 0;
  return symbol->linkage == PTX_WEAK ? 1 : 2;
}

static bool disagree(const PtxSymbol *a, const PtxSymbol *b) {
  if (a->kind != b->kind || a->space != b->space) return true;
  if (a->function) return a->function->is_kernel != b->function->is_kernel;
  return a->declaration->size && b->declaration->size &&
         a->declaration->size != b->declaration->size;
}

static bool add_public(Program *program, PtxSymbol *symbol) {
  void **slot = map_slot(program->ptx->arena, &program->names, symbol->name);
  const PtxSymbol *known = *slot;
  if (known && disagree(known, symbol)) return refuse(program, symbol, "is declared in two ways");
  if (known && strength(known) == 2 && strength(symbol) == 2)
    return refuse(program, symbol, "is defined twice");
  // Among mere declarations the most aligned wins, since each module states the alignment that it
  // needs of dynamic shared memory.
  if (!known || strength(symbol) > strength(known) ||
      (!strength(known) && known->declaration &&
       symbol->declaration->alignment > known->declaration->alignment))
    *slot = symbol;
  return true;
}

// Enters a symbol under its own name, or under that name with a numbered suffix if it is taken.
static void claim_name(Program *program, PtxSymbol *symbol) {
  Arena *arena = program->ptx->arena;
  for (const char *name = symbol->name; map_has(&program->names, symbol->name);)
    symbol->name = str_format(arena, "%s$%zu", name, ++program->renamed);
  map_put(arena, &program->names, symbol->name, symbol);
}

static void add_symbol(Program *program, PtxSymbol *symbol) {
  symbol->index = (uint32_t)program->symbols.count;
  vec_push(program->ptx->arena, &program->symbols, symbol);
}

void program_add_private(Program *program, PtxSymbol *symbol) {
  claim_name(program, symbol);
  symbol->is_inner = false;
  add_symbol(program, symbol);
}

// Adds a symbol to the program, or else links it to the public one that was chosen in its place.
// Returns false if its name is taken and cannot be changed, because the host asks for it by name.
static bool place_symbol(Program *program, PtxSymbol *symbol) {
  PtxSymbol *known = map_get(&program->names, symbol->name);
  if (symbol->linkage != PTX_PRIVATE) {
    if (known == symbol)
      add_symbol(program, symbol);
    else
      symbol->link = known;
    return true;
  }
  bool host_names_it =
      symbol->function ? symbol->function->is_kernel : str_starts(symbol->name, "__nv_static_");
  if (known && host_names_it) return refuse(program, symbol, "is defined twice");
  program_add_private(program, symbol);
  return true;
}

static void follow(PtxSymbol **use) {
  if (*use && (*use)->link && (*use)->kind != PTX_UNDECLARED) *use = (*use)->link;
}

static void follow_value(PtxDeclaration *declaration) {
  vec_each(piece, &declaration->value) follow(&piece->symbol);
}

// Points a function's references at the chosen definitions, and moves the file numbers of its
// source lines past those of the earlier units.
static void relocate_function(PtxFunction *function, uint64_t first_file) {
  vec_each(statement, &function->body) {
    ptx_each_operand(operand, statement) follow(&operand->symbol);
    if (statement->kind == PTX_DECLARATION) follow_value(statement->declaration);
    if (statement->kind != PTX_LOCATION) continue;
    statement->location->place.file += first_file;
    statement->location->inlined_at.file += first_file;
  }
}

static void relocate_unit(Program *program, PtxUnit *unit, uint64_t *last_file) {
  uint64_t first_file = *last_file;
  vec_each(item, &unit->items) {
    if (item->function) relocate_function(item->function, first_file);
    if (item->variable) follow_value(item->variable);
    if (item->kind == PTX_ITEM_FILE && (item->file += first_file) > *last_file)
      *last_file = item->file;
    vec_each(piece, &item->contents) {
      if (piece->symbol) claim_name(program, piece->symbol);
    }
    if (item->kind == PTX_ITEM_FILE ||
        (item->kind == PTX_ITEM_SECTION && !is_blank(&item->contents)))
      vec_push(program->ptx->arena, &program->header.items, *item);
  }
}

bool program_merge(Program *program, const PtxUnits *units) {
  vec_each(unit, units) {
    merge_header(program->ptx->arena, &program->header, *unit);
    vec_each(item, &(*unit)->items) {
      PtxSymbol *symbol = own_symbol(item);
      if (symbol && symbol->linkage != PTX_PRIVATE && !add_public(program, symbol)) return false;
    }
  }
  uint64_t last_file = 0;
  vec_each(unit, units) {
    vec_each(item, &(*unit)->items) {
      PtxSymbol *symbol = own_symbol(item);
      if (symbol && !place_symbol(program, symbol)) return false;
    }
    relocate_unit(program, *unit, &last_file);
  }
  return true;
}
