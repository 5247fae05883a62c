// Gathers the symbols that a part needs, and gives each its role. Each variable, and each function
// whose address is taken, is defined by one part and only declared by the others. Any other
// function is copied into every part that calls it. A PART_WHOLE takes no function's address, so it
// can copy them all.
//
// A part may also *borrow* a definition that another part makes, only to inline or fold it.
#include "whole/private.h"

enum {
  LENDING_LIMIT = 10000,   // The most statements of a function that is borrowed
  VALUE_LIMIT = 512 << 10, // The most bytes of text in the value of a borrowed variable
  POINTERS_LIMIT = 64,     // A table of more pointers would bring too many functions with it
};

typedef enum RoleInPart { ROLE_DECLARED, ROLE_COPIED, ROLE_BORROWED, ROLE_DEFINED } RoleInPart;

typedef struct SymbolGathering {
  Arena *arena, scratch;
  const ProgramSummary *summary;
  Part *part;
  Map *added; // For each module: the names that the part already has
} SymbolGathering;

static bool is_worth_lending(const Part *part, const ProgramSymbol *variable) {
  const PtxListed *listed = variable->listed;
  // A sealed part gets its own copy of a shared variable, and so needs the definition for its size.
  if (listed->space == PTX_SHARED) return part->may_be_whole;
  if (!listed->rest.count || listed->rest.items[0].size > VALUE_LIMIT || variable->stays_weak)
    return false;
  return listed->references.count
             ? part->sees_pointers && listed->references.count <= POINTERS_LIMIT
             : variable->is_constant;
}

bool is_always_copied(const ProgramSummary *summary, const ProgramSymbol *symbol) {
  return symbol->listed->linkage == PTX_PRIVATE && !symbol->address_taken &&
         can_have_copy(summary, symbol->module, symbol);
}

static RoleInPart role_of(const SymbolGathering *gathering, const ProgramSymbol *definition) {
  const Part *part = gathering->part;
  if (part->kind == PART_PLAIN)
    return is_always_copied(gathering->summary, definition) ? ROLE_COPIED : ROLE_DECLARED;
  if (definition->listed->kind == DEVICE_VARIABLE)
    return is_worth_lending(part, definition) ? ROLE_BORROWED : ROLE_DECLARED;
  if (!can_have_copy(gathering->summary, part->module, definition)) return ROLE_DECLARED;
  if (part->kind == PART_WHOLE || !definition->address_taken) return ROLE_COPIED;
  return definition->bulk <= LENDING_LIMIT ? ROLE_BORROWED : ROLE_DECLARED;
}

// Returns a symbol's linkage in a part. A weak function becomes strong, or else nvlink would choose
// anew between it and the other definitions of its name.
static PtxLinkage linkage_in(const ProgramSymbol *symbol, RoleInPart role) {
  const PtxListed *listed = symbol->listed;
  if (role == ROLE_DECLARED) return PTX_EXTERN;
  if (listed->linkage == PTX_PRIVATE &&
      (role == ROLE_COPIED || (listed->kind == DEVICE_KERNEL && !symbol->address_taken)))
    return PTX_PRIVATE;
  bool is_weak_variable = listed->linkage == PTX_WEAK && listed->kind == DEVICE_VARIABLE;
  return role == ROLE_DEFINED && (symbol->stays_weak || is_weak_variable) ? PTX_WEAK : PTX_VISIBLE;
}

// Adds a symbol to the part, unless it is there already. So the first role that it is given stays.
static void add(SymbolGathering *gathering, const ProgramSymbol *symbol, RoleInPart role) {
  Part *part = gathering->part;
  const char *name = symbol->listed->name;
  if (!map_add(&gathering->scratch, &gathering->added[symbol->module], name)) return;
  PartSymbol part_symbol = {symbol, linkage_in(symbol, role),
                            role == ROLE_COPIED ? name : symbol->link_name,
                            .is_borrowed = role == ROLE_BORROWED,
                            .is_mentioned = role == ROLE_BORROWED || role == ROLE_DEFINED};
  part_symbol.is_constant = part_symbol.is_borrowed && symbol->is_constant;
  if (role == ROLE_DEFINED && part->kind != PART_PLAIN)
    part_symbol.registers = restriction_on(part->target, name).registers;
  vec_push(gathering->arena, &part->symbols, part_symbol);
}

static void add_references(SymbolGathering *gathering, const ProgramSymbol *user) {
  vec_each(reference, &user->listed->references) {
    const ProgramSymbol *named = summary_named(gathering->summary, user, reference);
    const ProgramSymbol *definition = named->definition;
    RoleInPart role = definition ? role_of(gathering, definition) : ROLE_DECLARED;
    if (named != definition || role == ROLE_DECLARED) add(gathering, named, ROLE_DECLARED);
    if (role != ROLE_DECLARED) add(gathering, definition, role);
  }
}

static int compare_part_symbols(const void *left, const void *right) {
  const ProgramSymbol *a = ((const PartSymbol *)left)->original,
                      *b = ((const PartSymbol *)right)->original;
  if (a->module != b->module) return a->module < b->module ? -1 : 1;
  return a->listed->index < b->listed->index ? -1 : 1;
}

// Gives all the part's extern __shared__ arrays one name, which tells the optimiser and ptxas that
// they start at one address. It is the name of the most aligned, since nvlink pads each kernel that
// uses a name to the largest alignment that any module gives that name.
static void join_dynamic_arrays(const ProgramSummary *summary, Part *part) {
  const PtxListed *chosen = NULL;
  vec_each(part_symbol, &part->symbols) {
    const PtxListed *listed = part_symbol->original->listed;
    if (is_dynamic_array(summary, part_symbol->original) &&
        (!chosen || listed->alignment > chosen->alignment))
      chosen = listed;
  }
  for (size_t i = 0; chosen && i < part->symbols.count; i++)
    if (is_dynamic_array(summary, part->symbols.items[i].original))
      part->symbols.items[i].name = chosen->name;
}

// Sets each __constant__ variable's offset. The bank may be the plain link's, which knows a private
// variable by its own name and not by its link name.
static void place_constants(const ConstantBank *bank, Part *part) {
  vec_each(part_symbol, &part->symbols) {
    const PtxListed *listed = part_symbol->original->listed;
    if (listed->space != PTX_CONST) continue;
    const uint64_t *offset = bank_offset(bank, part_symbol->name);
    if (!offset) offset = bank_offset(bank, listed->name);
    part_symbol->offset = offset ? *offset : 0;
  }
}

Part *part_of_roots(Arena *arena, const ProgramSummary *summary, const ConstantBank *bank,
                    Part draft) {
  Part *part = arena_copy(arena, &draft, sizeof draft);
  part->target = summary->target;
  SymbolGathering gathering = {arena, {.on_exhausted = arena->on_exhausted}, summary, .part = part};
  gathering.added = arena_array(&gathering.scratch, Map, part->target->modules.count);
  vec_each(root, &part->roots) add(&gathering, *root, ROLE_DEFINED);
  for (size_t i = 0; i < part->symbols.count; i++)
    if (part->symbols.items[i].linkage != PTX_EXTERN)
      add_references(&gathering, part->symbols.items[i].original);
  arena_free(&gathering.scratch);
  vec_sort(&part->symbols, compare_part_symbols);
  if (part->kind != PART_PLAIN) join_dynamic_arrays(summary, part);
  if (part->may_be_whole) place_constants(bank, part);
  return part;
}

// Private symbols keep their own names here. The optimiser is told of constants by name, so a
// private variable that shares its name with another is not called constant.
Part *part_of_everything(Arena *arena, const ProgramSummary *summary) {
  Part part = {PART_OPEN, .target = summary->target};
  vec_each(module, &part.target->modules)
    vec_each(each, &summary->modules[module_at]) {
      const ProgramSymbol *symbol = *each;
      const PtxListed *listed = symbol->listed;
      vec_push(
          arena, &part.symbols,
          (PartSymbol){symbol, symbol->definition == symbol ? listed->linkage : PTX_EXTERN,
                       listed->name,
                       .is_constant = symbol->is_constant && symbol->link_name == listed->name});
    }
  join_dynamic_arrays(summary, &part);
  return arena_copy(arena, &part, sizeof part);
}

bool part_gains(const Part *part) {
  const PassCounts *gains = &part->result.gains;
  return part->result.is_whole || gains->recursions || gains->inlined || gains->folded ||
         gains->narrowed ||
         restriction_on(part->target, part->roots.items[0]->listed->name).is_demanded;
}

const char *part_title(Arena *arena, const Part *part) {
  const Image *image = part->target->image;
  if (part->kind == PART_OPEN) return modules_text(arena, &image->modules);
  return str_format(arena, "a part of %s", image->modules.items[part->module]->name);
}
