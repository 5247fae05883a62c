// Reports undefined device symbols. Each error says who needs the symbol, and looks on the line for
// a definition that comes close, to suggest a fix.
#include "plan/private.h"

#include <ctype.h>
#include <string.h>

enum { LINES_SHOWN = 3 };

// The identifier is the last word before the parameters that is outside any template arguments.
const char *symbol_identifier(Arena *arena, const char *name) {
  const char *title = device_symbol_title(arena, name), *start = title, *end = title;
  int depth = 0;
  for (const char *at = title; *at && (depth || *at != '(' || str_starts(at, "(anonymous")); at++) {
    depth += (*at == '<') - (*at == '>' && depth);
    if (depth || (!isalnum((unsigned char)*at) && *at != '_')) continue;
    if (at != end) start = at;
    end = at + 1;
  }
  return str_of_span(arena, span_of(start, (size_t)(end - start)));
}

static SymbolNodes only(Arena *arena, SymbolNode *node) {
  SymbolNodes nodes = {0};
  vec_push(arena, &nodes, node);
  return nodes;
}

// Adds details that name the kernels which need an undefined symbol, or its nearest users if no
// kernel does.
static void add_users(Context *ctx, Diagnostic *error, const SymbolGraph *graph, SymbolNode *node) {
  SymbolNodes start = only(ctx->arena, node), users = graph_spread(graph, &start, TO_USERS);
  size_t kernels = 0;
  vec_each(each, &users) {
    const SymbolNode *user = *each;
    if (!user->module || user->symbol->kind != DEVICE_KERNEL || ++kernels > LINES_SHOWN) continue;
    const SymbolNode *caller = user;
    while (caller->via != node) caller = caller->via;
    report_detail(ctx, error, "needed by %s in %s%s", symbol_text(ctx->arena, user->symbol),
                  user->module->name,
                  caller == user ? ""
                                 : str_format(ctx->arena, ", through `%s` in %s",
                                              device_symbol_title(ctx->arena, caller->name),
                                              caller->module->name));
  }
  if (kernels > LINES_SHOWN)
    report_detail(ctx, error, "and by %zu more kernels", kernels - LINES_SHOWN);
  for (size_t i = 1; !kernels && i < users.count && i <= LINES_SHOWN; i++)
    report_detail(ctx, error, "needed by %s in %s", symbol_text(ctx->arena, users.items[i]->symbol),
                  users.items[i]->module->name);
}

// Adds details for a symbol that nvlink has named, but that is not in the graph. Its user is then
// in a cubin for another architecture, or in LTO-IR or PTX.
static void add_possible_users(Context *ctx, Diagnostic *error, const SymbolGraph *graph,
                               const char *name) {
  vec_each(module, &graph->modules) {
    bool needs = false;
    vec_each(entry, &(*module)->fatbin.entries) {
      const Cubin *cubin = entry->kind == CODE_CUBIN ? module_cubin(ctx, *module, entry) : NULL;
      for (size_t i = 0; cubin && i < cubin->symbols.count; i++)
        needs |=
            !cubin->symbols.items[i]->defined && str_equal(cubin->symbols.items[i]->name, name);
    }
    if (needs) report_detail(ctx, error, "needed by %s", (*module)->name);
  }
  Strings opaque = {0};
  vec_each(module, &graph->modules) {
    if (!(*module)->cubin) strings_add_once(ctx->arena, &opaque, (*module)->name);
  }
  if (!error->details.count && opaque.count)
    report_detail(ctx, error, "needed by the LTO-IR or PTX of %s",
                  strings_join(ctx->arena, &opaque, " or "));
}

static const char *source_of(Arena *arena, const Module *module) {
  return module->id ? module_id_source(arena, module->id) : module->name;
}

static const DeviceSymbol *definition_in(const Cubin *cubin, const char *name) {
  for (size_t i = 0; cubin && i < cubin->symbols.count; i++)
    if (cubin->symbols.items[i]->defined && str_equal(cubin->symbols.items[i]->name, name))
      return cubin->symbols.items[i];
  return NULL;
}

// Adds a detail and a fix if the module defines the symbol for only some of its architectures, as
// happens under a test of __CUDA_ARCH__.
static void look_at_other_arches(Context *ctx, Diagnostic *error, const Module *module,
                                 const char *name) {
  Arches with = {0};
  vec_each(entry, &module->fatbin.entries) {
    const DeviceSymbol *symbol =
        entry->kind == CODE_CUBIN ? definition_in(module_cubin(ctx, module, entry), name) : NULL;
    if (symbol && symbol->binding != STB_LOCAL) arches_add(ctx->arena, &with, entry->arch);
  }
  if (!with.count) return;
  report_detail(ctx, error, "%s defines it, but only for %s", module->name,
                arches_text(ctx->arena, &with));
  report_fix(ctx, error, "define it in %s for every architecture: look for a test of __CUDA_ARCH__",
             source_of(ctx->arena, module));
}

static void add_other_signature(Context *ctx, Diagnostic *error, const char *file,
                                const char *found, const char *name) {
  const char *theirs = device_symbol_title(ctx->arena, found),
             *ours = device_symbol_title(ctx->arena, name);
  bool linkage = str_starts(found, "_Z") != str_starts(name, "_Z") &&
                 (strchr(theirs, '(') || strchr(ours, '('));
  report_detail(ctx, error, "%s defines `%s`, which is not the same as `%s`", file, theirs, ours);
  if (!error->fix)
    report_fix(ctx, error,
               linkage ? "give the declaration and the definition the same extern \"C\""
                       : "make the declaration and the definition agree, best through one header");
}

// Looks in a module for definitions with the same identifier as `name`. Such a definition is
// static, or has other parameters or another linkage. `shown` counts those that have been found.
static void look_at_signatures(Context *ctx, Diagnostic *error, const Module *module,
                               const char *name, size_t *shown) {
  const char *identifier = symbol_identifier(ctx->arena, name),
             *title = device_symbol_title(ctx->arena, name);
  for (size_t i = 0; module->cubin && i < module->cubin->symbols.count; i++) {
    const DeviceSymbol *symbol = module->cubin->symbols.items[i];
    if (!symbol->defined || !strstr(symbol->name, identifier) || str_equal(symbol->name, name) ||
        !str_equal(symbol_identifier(ctx->arena, symbol->name), identifier) ||
        ++*shown > LINES_SHOWN)
      continue;
    if (!str_equal(device_symbol_title(ctx->arena, symbol->name), title)) {
      add_other_signature(ctx, error, module->name, symbol->name, name);
      continue;
    }
    report_detail(ctx, error, "%s defines it, but as static", module->name);
    report_fix(ctx, error, "take `static` off its definition in %s", source_of(ctx->arena, module));
  }
}

static void look_at_similar(Context *ctx, Diagnostic *error, const SimilarSymbol *similar) {
  if (similar->kind == SIMILAR_WHOLE) {
    report_detail(ctx, error, "%s defines it, but was compiled without -dc", similar->file);
    report_fix(ctx, error, "compile the source of %s with `nvcc -dc`", similar->file);
  } else if (similar->kind == SIMILAR_UNLINKED) {
    report_detail(ctx, error,
                  "%s defines it, but this link cannot reach that shared library's device code",
                  similar->file);
    report_fix(ctx, error, "put cuweld in front of both host links: that library's and this one");
  } else {
    report_detail(ctx, error, "%s defines it, but for the host only", similar->file);
    report_fix(ctx, error,
               "mark the definition `__host__ __device__`, and compile it with `nvcc -dc`");
  }
}

// Adds a fix, and returns true, if the undefined symbol is an FFT. Every FFT from cuFFT is an
// instance of one template, and `cuweld fft` gives the names of libmathdx's FFTs one ending.
// Neither the user nor `nvcc -dc` can define them.
static bool suggest_fft_code(Context *ctx, Diagnostic *error, const char *name) {
  if (!strstr(name, "cufftdx_private_lto_function") && !str_ends(name, "_from_libmathdx"))
    return false;
  report_detail(ctx, error,
                "it is an FFT, whose code is in the database that came with its header");
  report_fix(
      ctx, error,
      "link the files cufft_generated_* that `cuweld fft` wrote with the header, and compile "
      "again if they were made anew; at run time, call cuweld_link_add_fft");
  return true;
}

static void add_near_misses(Context *ctx, Diagnostic *error, const Modules *modules,
                            const char *name, const NearMisses *around) {
  size_t shown = 0;
  vec_each(module, modules) look_at_other_arches(ctx, error, *module, name);
  vec_each(similar, &around->similar_symbols) {
    if (!error->fix && str_equal(similar->symbol, name)) look_at_similar(ctx, error, similar);
  }
  vec_each(module, modules) look_at_signatures(ctx, error, *module, name, &shown);
  const char *identifier = symbol_identifier(ctx->arena, name);
  vec_each(similar, &around->similar_symbols) {
    if (!error->fix && str_equal(symbol_identifier(ctx->arena, similar->symbol), identifier))
      add_other_signature(ctx, error, similar->file, similar->symbol, name);
  }
  if (!error->fix)
    report_fix(ctx, error, "add the object or library that defines it, compiled with `nvcc -dc`");
}

void report_undefined(Context *ctx, const SymbolGraph *graph, const Strings *names,
                      const NearMisses *around) {
  // Near misses are sought for only this many symbols, since each search unpacks every module
  // again.
  enum { SEARCHED = 20 };
  Modules all = {0};
  vec_each(module, &graph->modules) vec_push(ctx->arena, &all, *module);
  vec_each(module, &around->modules) vec_push(ctx->arena, &all, *module);
  for (size_t i = 0; i < names->count; i++) {
    const char *name = names->items[i];
    SymbolNode *node = map_get(&graph->undefined, name);
    const SymbolNode *known = node ? node : graph_resolve(graph, NULL, name);
    Diagnostic *error = report(ctx, SEVERITY_ERROR, "undefined-symbol", "%s is undefined",
                               known ? symbol_text(ctx->arena, known->symbol)
                                     : str_format(ctx->arena, "device symbol `%s`",
                                                  device_symbol_title(ctx->arena, name)));
    if (node) add_users(ctx, error, graph, node);
    if (i >= SEARCHED) continue;
    if (!node) add_possible_users(ctx, error, graph, name);
    if (!suggest_fft_code(ctx, error, name)) add_near_misses(ctx, error, &all, name, around);
  }
}

Strings graph_needed_undefined(const SymbolGraph *graph, const Strings *dropped) {
  SymbolNodes roots = {0};
  vec_each(node, &graph->nodes) {
    if ((*node)->module && (*node)->symbol->kind != DEVICE_FUNCTION &&
        !strings_contain(dropped, (*node)->name))
      vec_push(graph->arena, &roots, *node);
  }
  SymbolNodes reached = graph_spread(graph, &roots, TO_USES);
  Strings names = {0};
  vec_each(node, &reached) {
    if (!(*node)->module && (*node)->symbol->space != SPACE_SHARED &&
        (*node)->symbol->binding != STB_WEAK && !device_symbol_is_builtin((*node)->name))
      vec_push(graph->arena, &names, (*node)->name);
  }
  return names;
}
