// A file that was device-linked holds both the images and the modules they were made from. What a
// module defines and no image holds was either dropped, as nvlink does to what no host code uses,
// or lost.
#include "report/gpu_check.h"

#include "format/host_traces.h"

#include <fnmatch.h>

// A unit, with the symbols of the entry that matters for the GPU.
typedef struct Piece {
  const Unit *unit;
  const FatbinEntry *serving, *shown; // What the GPU would get; and that or else a sample
  Symbols symbols;
  Map defined;
  bool damaged;
} Piece;

typedef struct Checker {
  Context *ctx;
  const Inventory *inventory;
  const KernelFilter *filter;
  VEC(Piece) pieces;
  VEC(const Piece *) images; // The linked ones
  Map users;                 // For each kernel that no image holds, who needs it, or NULL
  bool modules_stand_alone;  // They are for a later link, so none of their code is lost yet
  GpuCheck result;
} Checker;

const char *outcome_name(Outcome outcome) {
  static const char *const names[] = {"native", "ptx", "lto", "dropped", "none", "lost"};
  return names[outcome];
}

static const FatbinEntry *entry_for(const Unit *unit, Arch target) {
  const FatbinEntry *entry = module_entry(&unit->module, CODE_CUBIN, target);
  if (!entry) entry = module_entry(&unit->module, CODE_PTX, target);
  return entry ? entry : module_entry(&unit->module, CODE_LTO, target);
}

static bool loads(const Piece *piece) { return piece->serving && piece->serving->kind != CODE_LTO; }

static Piece read_piece(Checker *checker, const Unit *unit) {
  Piece piece = {unit, .serving = entry_for(unit, (Arch){checker->result.gpu, 'a'})};
  piece.shown = loads(&piece) ? piece.serving : unit_sample(unit);
  piece.damaged = piece.shown && !code_symbols(checker->ctx, unit, piece.shown, &piece.symbols);
  vec_each(symbol, &piece.symbols) {
    if (symbol->defined) map_add(checker->ctx->arena, &piece.defined, symbol->name);
  }
  return piece;
}

static void add_verdict(Checker *checker, const Piece *piece, const Symbol *kernel,
                        Outcome outcome) {
  if (kernel && (kernel->kind != DEVICE_KERNEL || !kernel->defined ||
                 !kernel_filter_takes_name(checker->filter, kernel->name, kernel->title)))
    return;
  vec_push(checker->ctx->arena, &checker->result.verdicts,
           (Verdict){kernel ? kernel->name : NULL, kernel ? kernel->title : NULL, outcome,
                     piece->unit, outcome < OUTCOME_DROPPED ? piece->serving : NULL});
  checker->result.counts[outcome]++;
}

// The file does not say which module went into which image, so with several, symbols must.
static bool is_part_of(const Checker *checker, const Piece *module, const Piece *image) {
  if (checker->images.count == 1) return true;
  vec_each(symbol, &module->symbols) {
    if (symbol->defined && symbol->binding == STB_GLOBAL && map_has(&image->defined, symbol->name))
      return true;
  }
  return false;
}

// On a GPU that an image has no code for, the driver links its modules anew. It needs them all.
static bool driver_can_link(const Checker *checker, const Piece *image) {
  size_t parts = 0;
  vec_each(module, &checker->pieces) {
    if (!module->unit->covered) continue;
    bool is_part = is_part_of(checker, module, image);
    if (is_part && !loads(module)) return false;
    parts += is_part || loads(module);
  }
  return parts > 0;
}

static Outcome outcome_of(const Checker *checker, const Piece *piece) {
  if (loads(piece)) return piece->serving->kind == CODE_CUBIN ? OUTCOME_NATIVE : OUTCOME_PTX;
  if (piece->serving) return OUTCOME_LTO;
  bool relinks = piece->unit->role == ROLE_LINKED && driver_can_link(checker, piece);
  return relinks ? OUTCOME_PTX : OUTCOME_NONE;
}

static void judge_alone(Checker *checker, const Piece *piece) {
  Outcome outcome = outcome_of(checker, piece);
  vec_each(symbol, &piece->symbols) add_verdict(checker, piece, symbol, outcome);
  if (!piece->shown && module_has(&piece->unit->module, CODE_LTO))
    add_verdict(checker, piece, NULL, outcome);
}

static bool is_missing(const Checker *checker, const Symbol *symbol) {
  if (!symbol->defined || symbol->kind == DEVICE_FUNCTION) return false;
  vec_each(image, &checker->images) {
    if ((*image)->damaged || map_has(&(*image)->defined, symbol->name)) return false;
  }
  return true;
}

static bool host_names(const Checker *checker, const Symbol *symbol) {
  vec_each(pattern, &checker->inventory->host_patterns) {
    if (fnmatch(*pattern, symbol->name, 0) == 0) return true;
  }
  return false;
}

static bool could_be_linked(const Checker *checker, const Piece *module) {
  vec_each(image, &checker->images) {
    if ((*image)->shown && entry_for(module->unit, (*image)->shown->arch)) return true;
  }
  return false;
}

static const char *linked_arches(const Checker *checker) {
  Arches arches = {0};
  vec_each(image, &checker->images) {
    if ((*image)->shown) arches_add(checker->ctx->arena, &arches, (*image)->shown->arch);
  }
  return arches_text(checker->ctx->arena, &arches);
}

static void explain_loss(const Checker *checker, const Piece *module, bool unseen,
                         Diagnostic *loss) {
  Context *ctx = checker->ctx;
  if (!checker->images.count) {
    report_detail(ctx, loss, "it was built with -dc, and the file was never device-linked");
    report_fix(ctx, loss, "link with cuweld, or with nvcc");
  } else if (!could_be_linked(checker, module)) {
    report_detail(ctx, loss, "the link was for %s, and the module has only %s",
                  linked_arches(checker), module_targets_text(ctx->arena, &module->unit->module));
    report_fix(ctx, loss, "give the link and every compile the same -arch, or link with cuweld");
  } else if (unseen && !checker->inventory->host_patterns.count) { // --gc-sections removes them
    report_detail(ctx, loss,
                  "either the device link was not shown the host code that uses it, or the "
                  "module was not the first in `ld -r` output");
    report_fix(ctx, loss, "give `nvcc -dlink` all the objects, one by one, or link with cuweld");
  } else if (unseen) {
    report_detail(ctx, loss, "the device link was not shown the host code that uses it");
    report_fix(ctx, loss, "give the host objects to `nvcc -dlink` too, or link with cuweld");
  } else {
    report_detail(ctx, loss,
                  "nvlink passed over it, as it does all but the first module of `ld -r` output");
    report_fix(ctx, loss, "give the device link the objects one by one, or link with cuweld");
  }
}

static void report_loss(Checker *checker, const Piece *module, const Symbols *lost) {
  Context *ctx = checker->ctx;
  vec_push(ctx->arena, &checker->result.lost, (LostModule){module->unit, *lost});
  const char *subject = lost->count ? lost->items[0].title : NULL;
  Diagnostic *loss =
      report(ctx, SEVERITY_ERROR, "lost-device-code", "%s: the device link lost %s",
             unit_title(ctx->arena, module->unit),
             subject ? str_format(ctx->arena, "`%s`%s", subject, lost->count > 1 ? " and more" : "")
                     : "its code");
  bool unseen = lost->count > 0;
  vec_each(symbol, lost) {
    const char *user = map_get(&checker->users, symbol->name);
    unseen = unseen && user && !host_names(checker, symbol);
    if (user || lost->count > 1)
      report_detail(ctx, loss, "%s `%s`%s", device_kind_name(symbol->kind), symbol->title,
                    user ? str_format(ctx->arena, ", used by `%s`", str_demangle(ctx->arena, user))
                         : "");
  }
  explain_loss(checker, module, unseen, loss);
}

static void judge_linked_module(Checker *checker, const Piece *module) {
  bool linkable = could_be_linked(checker, module);
  Symbols lost = {0};
  vec_each(symbol, &module->symbols) {
    if (!is_missing(checker, symbol)) continue;
    bool needed = (!linkable && symbol->kind == DEVICE_KERNEL) || host_names(checker, symbol) ||
                  map_get(&checker->users, symbol->name);
    if (needed) vec_push(checker->ctx->arena, &lost, *symbol);
    add_verdict(checker, module, symbol, needed ? OUTCOME_LOST : OUTCOME_DROPPED);
  }
  if (lost.count || (!module->shown && !linkable && module_has(&module->unit->module, CODE_LTO)))
    report_loss(checker, module, &lost);
}

// A link for PTX alone leaves an empty image, and all the work to the driver.
static const Piece *deferred_image(const Checker *checker) {
  vec_each(image, &checker->images) {
    if (!(*image)->shown) return *image;
  }
  return NULL;
}

static void judge_deferred_module(Checker *checker, const Piece *module, const Piece *image) {
  Outcome outcome = loads(module) && driver_can_link(checker, image) ? OUTCOME_PTX : OUTCOME_NONE;
  vec_each(symbol, &module->symbols) {
    if (is_missing(checker, symbol)) add_verdict(checker, module, symbol, outcome);
  }
  if (!module->shown && checker->images.count == 1) add_verdict(checker, module, NULL, outcome);
}

static void find_users(Checker *checker) {
  vec_each(module, &checker->pieces) {
    vec_each(symbol, &module->symbols) {
      if (module->unit->covered && symbol->kind == DEVICE_KERNEL && is_missing(checker, symbol))
        map_put(checker->ctx->arena, &checker->users, symbol->name, NULL);
    }
  }
  if (checker->users.count && checker->inventory->loadable)
    host_kernel_users(checker->ctx, checker->inventory->units.items[0].host, &checker->users);
}

static void judge(Checker *checker, const Piece *piece) {
  const Piece *deferred = deferred_image(checker);
  if (piece->unit->role != ROLE_MODULE || (!piece->unit->covered && checker->modules_stand_alone))
    judge_alone(checker, piece);
  else if (deferred)
    judge_deferred_module(checker, piece, deferred);
  else
    judge_linked_module(checker, piece);
}

// cuweld gives no image to a library whose device code needs symbols from the program.
static bool awaits_program(const Checker *checker) {
  Context *ctx = checker->ctx;
  if (checker->images.count || !inventory_count(checker->inventory, ROLE_MODULE) ||
      !host_has_registration(ctx->arena, checker->inventory->units.items[0].host))
    return false;
  report(
      ctx, SEVERITY_NOTE, "awaits-device-link",
      "%s has no image of its own, so its kernels run only in a program whose link takes them in",
      checker->inventory->path);
  return true;
}

static void report_unrunnable(const Checker *checker) {
  Context *ctx = checker->ctx;
  const GpuCheck *result = &checker->result;
  size_t count = result->counts[OUTCOME_NONE];
  if (!count) return;
  Diagnostic *fault =
      report(ctx, SEVERITY_ERROR, "no-code-for-gpu", "%s: %zu %s will not run on sm_%u",
             checker->inventory->path, count, count == 1 ? "kernel" : "kernels", result->gpu);
  vec_each(piece, &checker->pieces) {
    if (!loads(piece) && piece->unit->role == ROLE_MODULE)
      report_detail(ctx, fault, "%s has only %s", unit_title(ctx->arena, piece->unit),
                    module_targets_text(ctx->arena, &piece->unit->module));
  }
  report_fix(ctx, fault, "compile with `-gencode arch=compute_%u,code=sm_%u`", result->gpu,
             result->gpu);
}

GpuCheck gpu_check(Context *ctx, const Inventory *inventory, const KernelFilter *filter,
                   unsigned gpu) {
  Checker checker = {ctx, inventory, filter, .result = {.gpu = gpu}};
  vec_each(unit, &inventory->units)
    vec_push(ctx->arena, &checker.pieces, read_piece(&checker, unit));
  vec_each(piece, &checker.pieces) {
    if (piece->unit->role == ROLE_LINKED) vec_push(ctx->arena, &checker.images, piece);
  }
  checker.modules_stand_alone = !inventory->loadable || awaits_program(&checker);
  find_users(&checker);
  vec_each(piece, &checker.pieces) judge(&checker, piece);
  report_unrunnable(&checker);
  return checker.result;
}
