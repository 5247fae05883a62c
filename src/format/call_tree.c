// Reads which function of a linked image calls which, and how much stack each takes. The calls come
// from the cubin's call graph, and the sizes of frames from its .nv.info section.
#include "format/private.h"

#include <string.h>

// Returns a function's name without the $<number> by which ptxas marks a copy of it.
static const char *call_node_name(Arena *arena, const char *name) {
  const char *tag = device_symbol_tag(name);
  return tag && tag > name ? str_of_span(arena, span_of(name, (size_t)(tag - name))) : name;
}

static void add_call(Arena *arena, CallTree *tree, size_t caller, size_t callee) {
  if (caller < tree->count && callee < tree->count)
    vec_push(arena, &tree->items[caller].callees, callee);
}

static void read_calls(Arena *arena, Span data, CallTree *tree) {
  int32_t list = 0;
  for (Reader pairs = reader_at(data, 0); reader_left(&pairs) >= 8;) {
    uint32_t first = read_u32(&pairs), second = read_u32(&pairs);
    if (!first)
      list = (int32_t)second;
    else if (list == LIST_CALLS)
      add_call(arena, tree, first, second);
    else if (list == LIST_ADDRESS_TAKEN && first < tree->count && !tree->items[first].is_kernel)
      add_call(arena, tree, 0, first);
    else if (list == LIST_INDIRECT_CALLERS)
      add_call(arena, tree, first, 0);
  }
}

static void read_frames(Span data, CallTree *tree) {
  Reader records = reader_at(data, 0);
  for (CubinAttribute attribute; cubin_next_attribute(&records, &attribute);) {
    Reader pair = reader_at(attribute.data, 0);
    uint32_t symbol = read_u32(&pair), frame = read_u32(&pair);
    if (attribute.code == INFO_FRAME && symbol < tree->count) tree->items[symbol].frame = frame;
  }
}

// In code that was compiled without -dc, each kernel has its own copies of the functions that it
// uses, named $<kernel>$<function>. Nothing records which of them calls which, so each is taken to
// be called by the kernel.
static void read_own_copies(Arena *arena, const ElfSymbols *symbols, CallTree *tree) {
  Map kernels = {0};
  vec_each(node, tree) {
    if (node->is_kernel) map_put(arena, &kernels, node->name, node);
  }
  vec_each(symbol, symbols) {
    const char *name = symbol->name, *mark = name[0] == '$' ? strchr(name + 1, '$') : NULL;
    if (!mark || !tree->items[symbol_at].name) continue;
    CallNode *kernel =
        map_get(&kernels, str_of_span(arena, span_of(name + 1, (size_t)(mark - name - 1))));
    tree->items[symbol_at].name = call_node_name(arena, mark + 1);
    if (kernel) vec_push(arena, &kernel->callees, symbol_at);
  }
}

bool call_tree_read(Context *ctx, const Cubin *cubin, CallTree *tree) {
  ElfSymbols symbols;
  *tree = (CallTree){0};
  if (!elf_symbols(ctx, &cubin->elf, SHT_SYMTAB, &symbols)) return false;
  vec_each(symbol, &symbols) {
    CallNode node = {0};
    if (symbol_at && symbol->type == STT_FUNC && symbol->section) {
      node.is_kernel = symbol->other & STO_KERNEL;
      node.name = node.is_kernel ? symbol->name : call_node_name(ctx->arena, symbol->name);
    }
    vec_push(ctx->arena, tree, node);
  }
  read_own_copies(ctx->arena, &symbols, tree);
  vec_each(section, &cubin->elf.sections) {
    if (section->header.sh_type == SHT_CUDA_CALLGRAPH) read_calls(ctx->arena, section->data, tree);
    if (section->header.sh_type == SHT_CUDA_INFO) read_frames(section->data, tree);
  }
  return true;
}

CallNodes call_tree_reach(Arena *arena, const CallTree *tree, size_t start) {
  CallNodes reached = {0};
  bool *seen = arena_array(arena, bool, tree->count);
  seen[start] = true;
  vec_push(arena, &reached, start);
  for (size_t i = 0; i < reached.count; i++)
    vec_each(callee, &tree->items[reached.items[i]].callees) {
      if (!seen[*callee]) vec_push(arena, &reached, *callee);
      seen[*callee] = true;
    }
  return reached;
}
