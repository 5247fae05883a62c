// Works out what each fatbin loses by the choice of its entries, and makes the *mark* that records
// this in the file. `cuweld inspect` reads the mark, and so never passes a file for having been
// shrunk. docs/formats.md gives the format.
#include "shrink/private.h"

#include <string.h>

enum { MOST_KERNELS_SHOWN = 8 };

// A fatbin that loses at least one entry.
typedef struct PrunedFatbin {
  FoundFatbin *found;
  bool is_module;
  Strings kernels; // The kernels that it had code for, and now has none for
} PrunedFatbin;

typedef struct LossSearch {
  ResourceBudget *budget;
  VEC(PrunedFatbin) losses;
  Map in_images; // The symbols that some linked image defines for every architecture it keeps
  // The architecture to write in the marks' headers, since cuobjdump refuses an unknown one.
  Arch label;
} LossSearch;

// Returns the entry that `inspect` lists a fatbin's symbols from: its newest cubin, or else its
// newest PTX, or else NULL.
static const FatbinEntry *sample_of(const FatbinEntries *entries) {
  Module module = {.fatbin.entries = *entries};
  const FatbinEntry *cubin = module_newest(&module, CODE_CUBIN);
  return cubin ? cubin : module_newest(&module, CODE_PTX);
}

static bool is_kept(const FoundFatbin *found, const FatbinEntry *entry) {
  vec_each(kept, &found->kept) {
    if (kept->whole.data == entry->whole.data) return true;
  }
  return false;
}

typedef struct SymbolReading {
  Arena *arena; // For `symbols`
  const char *name;
  const FatbinEntry *entry;
  RemovedSymbols *symbols;
} SymbolReading;

// Returns whether a mark should name the symbol. Those left out are the variables that CUDA's
// headers put in every file, and the compiler's own helpers.
static bool is_worth_naming(const DeviceSymbol *symbol) {
  return symbol->defined &&
         (symbol->kind == DEVICE_KERNEL ||
          (symbol->binding == STB_GLOBAL && !strstr(symbol->name, "_INTERNAL_") &&
           !strchr(symbol->name, '$') && !str_starts(symbol->name, "__cuda")));
}

static bool read_symbols(Context *ctx, void *data) {
  const SymbolReading *reading = data;
  Span code;
  Cubin cubin = {0};
  PtxOutline outline = {0};
  bool is_cubin = reading->entry->kind == CODE_CUBIN;
  if (!fatbin_unpack(ctx, ctx->arena, reading->name, reading->entry, &code) ||
      !(is_cubin ? cubin_read(ctx, reading->name, code, &cubin)
                 : ptx_outline_read(ctx->arena, code, &outline) ||
                       report_damage(ctx, reading->name, reading->entry->offset,
                                     "a declaration has no end")))
    return false;
  const DeviceSymbols *symbols = is_cubin ? &cubin.symbols : &outline.symbols;
  vec_each(symbol, symbols) {
    if (is_worth_naming(*symbol))
      vec_push(reading->arena, reading->symbols,
               (RemovedSymbol){str_copy(reading->arena, (*symbol)->name), (*symbol)->kind});
  }
  file_release(reading->entry->payload);
  return true;
}

typedef struct BudgetShare {
  ResourceBudget *budget;
  uint64_t size;
} BudgetShare;

static void return_share(void *data) {
  const BudgetShare *share = data;
  budget_return(share->budget, share->size);
}

// Lists the symbols that an entry defines. The entry is unpacked within the budget, and that memory
// is freed before this returns.
static bool symbols_of(Context *ctx, ResourceBudget *budget, const FoundFatbin *found,
                       const FatbinEntry *entry, RemovedSymbols *symbols) {
  BudgetShare share = {budget, entry->size + entry->payload.size};
  *symbols = (RemovedSymbols){0};
  budget_take(budget, share.size);
  arena_hold(ctx->arena, &(ArenaHold){.release = return_share, .data = &share});
  bool ok = run_isolated(ctx, read_symbols,
                         &(SymbolReading){ctx->arena, found->fatbin.name, entry, symbols});
  arena_release(ctx->arena);
  return ok;
}

// Adds the names that an entry defines to the set `names`.
static bool add_defined(Context *ctx, ResourceBudget *budget, const FoundFatbin *found,
                        const FatbinEntry *entry, Map *names) {
  RemovedSymbols symbols;
  if (!symbols_of(ctx, budget, found, entry, &symbols)) return false;
  vec_each(symbol, &symbols) map_add(ctx->arena, names, symbol->name);
  return true;
}

static void leave_out(RemovedSymbols *symbols, const Map *names) {
  size_t count = 0;
  vec_each(symbol, symbols) {
    if (!map_has(names, symbol->name)) symbols->items[count++] = *symbol;
  }
  symbols->count = count;
}

// Finds the symbols that a fatbin defined, and that neither its kept entries nor, for a linked
// module, the images define. Device functions count only in a module that a link is still to take.
static bool find_removed(Context *ctx, const LossSearch *search, const PrunedFatbin *loss,
                         RemovedSymbols *removed) {
  const FoundFatbin *found = loss->found;
  const FatbinEntry *sample = sample_of(&found->fatbin.entries);
  RemovedSymbols all = {0};
  if (sample && !is_kept(found, sample) && !symbols_of(ctx, search->budget, found, sample, &all))
    return false;
  vec_each(symbol, &all) {
    if (symbol->kind != DEVICE_FUNCTION || (loss->is_module && !found->is_in_image))
      vec_push(ctx->arena, removed, *symbol);
  }
  if (found->is_in_image) leave_out(removed, &search->in_images);
  vec_each(entry, &found->kept) {
    Map defined = {0};
    if (!removed->count || entry->kind == CODE_LTO) continue;
    if (!add_defined(ctx, search->budget, found, entry, &defined)) return false;
    leave_out(removed, &defined);
  }
  return true;
}

// Makes the mark of one fatbin, on any thread. A mark from an earlier run is added to. If the mark
// would take more room than the removed entries free, the fatbin keeps all its entries instead.
static bool mark_fatbin(Context *ctx, Arena *results, void *data, size_t index) {
  const LossSearch *search = data;
  PrunedFatbin *loss = &search->losses.items[index];
  FoundFatbin *found = loss->found;
  ShrinkMark mark;
  RemovedSymbols removed = {0};
  Span bytes;
  uint64_t room = found->mark.size;
  if (!shrink_mark_read(ctx, &found->fatbin, &mark) || !find_removed(ctx, search, loss, &removed))
    return false;
  vec_each(symbol, &removed) vec_push(ctx->arena, &mark.symbols, *symbol);
  vec_each(entry, &found->fatbin.entries) {
    if (is_kept(found, entry)) continue;
    vec_push(ctx->arena, &mark.entries, *entry);
    room += entry->whole.size;
  }
  if (!shrink_mark_write(ctx, &mark, search->label, &bytes)) return false;
  if (bytes.size > room) {
    found->kept.count = found->kept.capacity = 0;
    vec_each(entry, &found->fatbin.entries) vec_push(results, &found->kept, *entry);
    return true;
  }
  found->mark = span_of(arena_copy(results, bytes.data, bytes.size), bytes.size);
  vec_each(symbol, &removed) {
    if (symbol->kind == DEVICE_KERNEL)
      vec_push(results, &loss->kernels, str_copy(results, symbol->name));
  }
  return true;
}

// Warns of the kernels that are left with no code. Two kinds do not count. A kernel of a linked
// image still runs if the driver can link it from its module. A kernel that only a linked module
// has was dropped by the device link, and so loses nothing now.
static void report_kernels(Context *ctx, ShrinkJob *job, const char *name, const LossSearch *search,
                           bool modules_keep_code) {
  Map of_modules = {0}, told = {0};
  Strings titles = {0};
  vec_each(loss, &search->losses)
    vec_each(kernel, &loss->kernels) {
      if (loss->is_module) map_add(ctx->arena, &of_modules, *kernel);
    }
  vec_each(loss, &search->losses)
    vec_each(kernel, &loss->kernels) {
      if (loss->found->is_in_image ||
          (loss->found->is_linked && modules_keep_code && !map_has(&of_modules, *kernel)) ||
          !map_add(ctx->arena, &told, *kernel))
        continue;
      vec_push(job->results, &job->shrunk->lost_kernels, str_copy(job->results, *kernel));
      bool is_shown = titles.count < MOST_KERNELS_SHOWN;
      vec_push(ctx->arena, &titles, is_shown ? device_symbol_title(ctx->arena, *kernel) : "");
    }
  if (!titles.count) return;
  Diagnostic *warning =
      report(ctx, SEVERITY_WARNING, "kernel-without-code",
             "%s is left with no code for %s, which %s none for %s", name,
             count_text(ctx->arena, titles.count, "kernel"), titles.count == 1 ? "has" : "have",
             arches_text(ctx->arena, &job->options->gpus));
  report_first_details(ctx, warning, &titles, MOST_KERNELS_SHOWN);
}

// Adds to `in_images` the symbols that the image defines for every architecture that it keeps.
// These may differ between architectures, because a link leaves a module out of one that the module
// lacks.
static bool note_image(Context *ctx, LossSearch *search, const FoundFatbin *image) {
  RemovedSymbols common = {0};
  vec_each(entry, &image->kept) {
    RemovedSymbols symbols = {0}, before = common;
    Map defined = {0};
    if (entry->kind != CODE_LTO && !symbols_of(ctx, search->budget, image, entry, &symbols))
      return false;
    vec_each(symbol, &before) map_add(ctx->arena, &defined, symbol->name);
    common = (RemovedSymbols){0};
    vec_each(symbol, &symbols) {
      if (!entry_at || map_has(&defined, symbol->name)) vec_push(ctx->arena, &common, *symbol);
    }
  }
  vec_each(symbol, &common) map_add(ctx->arena, &search->in_images, symbol->name);
  return true;
}

bool mark_losses(Context *ctx, ShrinkJob *job, const char *name, const Surveys *surveys) {
  LossSearch search = {.budget = job->budget};
  bool has_linked_module = false, modules_keep_code = false;
  vec_each(survey, surveys) each_fatbin(holder, found, *survey) {
      if (found->kept.count && found->kept.items[0].arch.number)
        search.label = found->kept.items[0].arch;
      modules_keep_code |= holder->has_modules && found->kept.count;
      if (found->kept.count == found->fatbin.entries.count) continue;
      vec_push(ctx->arena, &search.losses, (PrunedFatbin){found, .is_module = holder->has_modules});
      has_linked_module |= found->is_in_image;
    }
  if (!search.losses.count) return true;
  if (!search.label.number)
    search.label = search.losses.items[0].found->fatbin.entries.items[0].arch;
  vec_each(survey, surveys) each_fatbin(holder, found, *survey) {
      if (has_linked_module && found->is_linked && !note_image(ctx, &search, found)) return false;
    }
  if (!run_isolated_each(ctx, "listing kernels", search.losses.count, mark_fatbin, &search))
    return false;
  report_kernels(ctx, job, name, &search, modules_keep_code);
  return true;
}
