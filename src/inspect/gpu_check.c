// A file that was device-linked holds both the images and the modules they were made from. What a
// module defines and no image holds was either dropped, as nvlink does to what no host code uses,
// or lost.
#include "inspect/private.h"

#include <fnmatch.h>
#include <string.h>

// A message names a few of a kind, and shortens their names. The report itself has them all.
enum { MOST_DETAILS = 3, MOST_LOSSES = 2, WIDEST_NAME = 100 };

typedef struct Checker {
  Context *ctx;
  const Inventory *inventory;
  GpuQuestion *question;
  GpuParts pieces;
  VEC(GpuPart *) images;    // The linked ones
  Map users;                // For each kernel that no image holds, who needs it, or NULL
  bool modules_stand_alone; // They are for a later link, so none of their code is lost yet
  bool is_shrunk;
  bool has_named_blank; // The host code has shown the kernels of a blank fatbin that no link took
  GpuCheck result;
} Checker;

const char *outcome_name(Outcome outcome) {
  static const char *const names[] = {"native", "relinked", "ptx",  "lto", "dropped",
                                      "other",  "depends",  "none", "lost"};
  return names[outcome];
}

bool outcome_fails(Outcome outcome) { return outcome >= OUTCOME_DEPENDS; }

const char *answer_name(Answer answer) {
  static const char *const names[] = {"empty", "runs", "depends", "unknown", "fails"};
  return names[answer];
}

static void add_unseen(Checker *checker, const Holding *holding, const char *reason) {
  Arena *arena = checker->ctx->arena;
  strings_add_once(arena, &checker->result.unseen,
                   str_format(arena, "%s %s", holding_title(arena, holding), reason));
}

// A link for PTX alone leaves an empty image too, but all its modules have PTX.
static bool is_blank_image(const Checker *checker, const GpuPart *piece) {
  const Fatbin *fatbin = &piece->code.fatbin;
  if (piece->holding->role != ROLE_LINKED || fatbin->entries.count || fatbin->mark) return false;
  vec_each(module, &checker->pieces) {
    if (module->holding->covered && module_has(&module->before, CODE_CUBIN) &&
        !module_has(&module->before, CODE_PTX))
      return true;
  }
  return false;
}

// With no mark, nothing says what an emptied fatbin held. The host code of a linked file may show
// its kernels, but not the GPUs that they were for, on which the trust in NVIDIA's libraries rests.
static void note_unseen(Checker *checker, const GpuPart *piece) {
  const Holding *holding = piece->holding;
  bool is_known = holding->covered ? checker->inventory->loadable
                                   : checker->has_named_blank && !checker->result.trusts_vendor;
  if (piece->damaged) add_unseen(checker, holding, "holds code that could not be read");
  if (holding->module.fatbin.unknown && !piece->serving)
    add_unseen(checker, holding, "holds a kind of device code that cuweld does not know");
  if ((part_is_blank(piece) ? !is_known : is_blank_image(checker, piece)) &&
      !other_gpus_is_optional(checker->ctx->arena, checker->question,
                              &(Verdict){.holding = holding}))
    add_unseen(checker, holding,
               "has lost all the code of a fatbin, to nvprune or an earlier `cuweld shrink`");
}

static void add_verdict(Checker *checker, const GpuPart *piece, const ListedSymbol *kernel,
                        Outcome outcome) {
  if (kernel && (kernel->kind != DEVICE_KERNEL || !kernel->defined)) return;
  vec_push(checker->ctx->arena, &checker->result.verdicts,
           (Verdict){kernel ? kernel->name : NULL, kernel ? kernel->title : NULL, outcome,
                     piece->holding, outcome < OUTCOME_DROPPED ? piece->serving : NULL,
                     piece->was_removed});
}

static bool shares_symbol(const GpuPart *module, const GpuPart *image) {
  vec_each(symbol, &module->symbols) {
    if (symbol->defined && (symbol->binding == STB_GLOBAL || symbol->kind == DEVICE_KERNEL) &&
        map_has(&image->defined, symbol->name))
      return true;
  }
  return false;
}

// On a GPU that an image has no code for, the driver links its modules anew. It needs them all. The
// file does not say which module went into which image, so with several, symbols must; a module
// that they do not place may be in any.
static Outcome relink_of(const Checker *checker, const GpuPart *image) {
  Outcome outcome = OUTCOME_NONE;
  vec_each(module, &checker->pieces) {
    if (!module->holding->covered || (module->is_placed && !shares_symbol(module, image))) continue;
    if (!part_loads(module)) return OUTCOME_NONE;
    if (outcome != OUTCOME_PTX)
      outcome = module->serving->kind == CODE_PTX ? OUTCOME_PTX : OUTCOME_RELINKED;
  }
  return outcome;
}

static void foresee_relinks(Checker *checker) {
  vec_each(module, &checker->pieces) {
    vec_each(image, &checker->images)
      module->is_placed |= module->holding->covered && shares_symbol(module, *image);
  }
  vec_each(image, &checker->images) (*image)->relink = relink_of(checker, *image);
}

static Outcome outcome_of(const GpuPart *piece) {
  if (part_loads(piece)) return piece->serving->kind == CODE_CUBIN ? OUTCOME_NATIVE : OUTCOME_PTX;
  if (piece->serving) return OUTCOME_LTO;
  if (piece->has_tile_ir) return OUTCOME_DEPENDS;
  return piece->holding->role == ROLE_LINKED ? piece->relink : OUTCOME_NONE;
}

// Whether other code may need something of it. Headers leave variables of their own in every file.
static bool offers_symbol(const GpuPart *piece) {
  vec_each(symbol, &piece->symbols) {
    bool offered = piece->holding->role == ROLE_MODULE || symbol->kind == DEVICE_VARIABLE;
    if (symbol->defined && offered && symbol->binding == STB_GLOBAL &&
        !strstr(symbol->name, "_INTERNAL_"))
      return true;
  }
  return false;
}

static void judge_alone(Checker *checker, const GpuPart *piece) {
  Outcome outcome = outcome_of(piece);
  if (outcome == OUTCOME_NONE && piece->code.fatbin.unknown) return; // That may be the code
  size_t before = checker->result.verdicts.count;
  vec_each(symbol, &piece->symbols) add_verdict(checker, piece, symbol, outcome);
  bool is_opaque = !piece->shown && (module_has(&piece->before, CODE_TILE) ||
                                     (module_has(&piece->before, CODE_LTO) &&
                                      !module_has(&piece->before, CODE_CUBIN) &&
                                      !module_has(&piece->before, CODE_PTX)));
  if (checker->result.verdicts.count == before &&
      (is_opaque || (outcome == OUTCOME_NONE && offers_symbol(piece))))
    add_verdict(checker, piece, NULL, outcome);
}

static bool is_missing(const Checker *checker, const ListedSymbol *symbol) {
  if (!symbol->defined || symbol->kind == DEVICE_FUNCTION) return false;
  vec_each(image, &checker->images) {
    if ((*image)->damaged || map_has(&(*image)->defined, symbol->name)) return false;
  }
  return true;
}

static bool host_names(const Checker *checker, const ListedSymbol *symbol) {
  vec_each(pattern, &checker->inventory->host_patterns) {
    if (fnmatch(*pattern, symbol->name, 0) == 0) return true;
  }
  return false;
}

// `cuweld shrink` takes from a module the very code that was linked. Its first release left no
// mark, so a module from that is taken to have fitted the link, unless it has machine code of which
// nothing is in an image.
static bool could_be_linked(const Checker *checker, const GpuPart *module) {
  const Holding *holding = module->holding;
  if (checker->is_shrunk && !holding->module.fatbin.mark &&
      (module->is_placed || !module_has(&holding->module, CODE_CUBIN)))
    return true;
  vec_each(image, &checker->images) {
    if ((*image)->first_shown && part_entry_for(&module->before, (*image)->first_shown->arch))
      return true;
  }
  return false;
}

static const char *linked_arches(const Checker *checker) {
  Arches arches = {0};
  vec_each(image, &checker->images) {
    if ((*image)->first_shown)
      arches_add(checker->ctx->arena, &arches, (*image)->first_shown->arch);
  }
  return arches_text(checker->ctx->arena, &arches);
}

static void explain_loss(const Checker *checker, const GpuPart *module, bool unseen,
                         Diagnostic *loss) {
  Context *ctx = checker->ctx;
  if (!checker->images.count) {
    report_detail(ctx, loss, "it was built with -dc, and the file was never device-linked");
    report_fix(ctx, loss, "link with cuweld, or with nvcc");
  } else if (!could_be_linked(checker, module)) {
    report_detail(ctx, loss, "the link was for %s, and the module has only %s",
                  linked_arches(checker), module_targets_text(ctx->arena, &module->before));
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

static void report_loss(Checker *checker, const GpuPart *module, const ListedSymbols *lost) {
  Context *ctx = checker->ctx;
  vec_push(ctx->arena, &checker->result.lost, (LostModule){module->holding, *lost});
  if (checker->question->is_brief && checker->result.lost.count > MOST_LOSSES) {
    report(ctx, SEVERITY_ERROR, "lost-device-code",
           "%s: further modules lost code, which --all shows", checker->inventory->path);
    return;
  }
  const char *subject =
      lost->count ? shorten_name(ctx->arena, lost->items[0].title, WIDEST_NAME) : NULL;
  Diagnostic *loss =
      report(ctx, SEVERITY_ERROR, "lost-device-code", "%s: the device link lost %s",
             holding_title(ctx->arena, module->holding),
             subject ? str_format(ctx->arena, "`%s`%s", subject, lost->count > 1 ? " and more" : "")
                     : "its code");
  bool unseen = lost->count > 0;
  vec_each(symbol, lost) {
    const char *user = map_get(&checker->users, symbol->name);
    unseen = unseen && user && !host_names(checker, symbol);
    if ((user || lost->count > 1) && symbol - lost->items < MOST_DETAILS)
      report_detail(ctx, loss, "%s `%s`%s", device_kind_name(symbol->kind),
                    shorten_name(ctx->arena, symbol->title, WIDEST_NAME),
                    user ? str_format(ctx->arena, ", used by `%s`", str_demangle(ctx->arena, user))
                         : "");
  }
  if (lost->count > MOST_DETAILS)
    report_detail(ctx, loss, "and %zu more", lost->count - MOST_DETAILS);
  explain_loss(checker, module, unseen, loss);
}

// The device runtime's host code names all of its kernels, and launches them only for device code
// that calls it, which the link then keeps.
static void judge_linked_module(Checker *checker, const GpuPart *module) {
  if (module_is_device_runtime(&module->holding->module)) return;
  bool linkable = could_be_linked(checker, module);
  ListedSymbols lost = {0};
  vec_each(symbol, &module->symbols) {
    if (!is_missing(checker, symbol)) continue;
    bool needed = (!linkable && symbol->kind == DEVICE_KERNEL) || host_names(checker, symbol) ||
                  map_get(&checker->users, symbol->name);
    if (needed) vec_push(checker->ctx->arena, &lost, *symbol);
    add_verdict(checker, module, symbol, needed ? OUTCOME_LOST : OUTCOME_DROPPED);
  }
  if (lost.count || (!module->shown && !linkable && module_has(&module->before, CODE_LTO)))
    report_loss(checker, module, &lost);
}

// A link for PTX alone leaves an empty image, and all the work to the driver.
static const GpuPart *deferred_image(const Checker *checker) {
  vec_each(image, &checker->images) {
    if (!(*image)->first_shown) return *image;
  }
  return NULL;
}

static void judge_deferred_module(Checker *checker, const GpuPart *module, const GpuPart *image) {
  Outcome outcome = image->relink;
  vec_each(symbol, &module->symbols) {
    if (is_missing(checker, symbol)) add_verdict(checker, module, symbol, outcome);
  }
  if (!module->shown && checker->images.count == 1) add_verdict(checker, module, NULL, outcome);
}

static void find_users(Checker *checker) {
  vec_each(module, &checker->pieces) {
    vec_each(symbol, &module->symbols) {
      if (module->holding->covered && symbol->kind == DEVICE_KERNEL && is_missing(checker, symbol))
        map_put(checker->ctx->arena, &checker->users, symbol->name, NULL);
    }
  }
  if (checker->users.count && checker->inventory->loadable)
    host_kernel_users(checker->ctx, checker->inventory->holdings.items[0].host, &checker->users);
}

static void judge(Checker *checker, const GpuPart *piece) {
  const GpuPart *deferred = deferred_image(checker);
  if (piece->holding->role != ROLE_MODULE ||
      (!piece->holding->covered && checker->modules_stand_alone))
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
      !host_has_registration(ctx->arena, checker->inventory->holdings.items[0].host))
    return false;
  report(
      ctx, SEVERITY_NOTE, "awaits-device-link",
      "%s has no image of its own, so its kernels run only in a program whose link takes them in",
      checker->inventory->path);
  return true;
}

static int compare_failures(const void *left, const void *right) {
  const Verdict *a = left, *b = right;
  if (!a->title != !b->title) return a->title ? -1 : 1;
  int order = a->title ? strcmp(a->title, b->title) : 0;
  return order ? order : strcmp(a->holding->module.name, b->holding->module.name);
}

static void keep_chosen(Checker *checker) {
  Arena *arena = checker->ctx->arena;
  GpuCheck *result = &checker->result;
  __typeof__(result->verdicts) failures = {0}, others = {0};
  vec_each(verdict, &result->verdicts) {
    if (verdict->name &&
        !kernel_filter_takes_name(checker->question->filter, verdict->name, verdict->title))
      continue;
    result->counts[verdict->outcome]++;
    vec_push(arena, outcome_fails(verdict->outcome) ? &failures : &others, *verdict);
  }
  vec_sort(&failures, compare_failures);
  vec_each(verdict, &others) vec_push(arena, &failures, *verdict);
  result->verdicts = failures;
}

static const char *cause_text(const Checker *checker, const GpuPart *piece) {
  const Holding *holding = piece->holding;
  Arena *arena = checker->ctx->arena;
  const char *title = holding_title(arena, holding);
  const char *within = str_after(title, checker->inventory->path);
  if (within) title = str_format(arena, "%s%s", checker->question->name, within);
  if (!holding->source && checker->inventory->holdings.count > 1 && !holding->member)
    title = str_format(arena, "a part of %s", title);
  Strings removed = removed_targets(arena, holding, 1);
  const char *since = removed.count ? str_format(arena, ", since `cuweld shrink` removed %s",
                                                 strings_join(arena, &removed, ", "))
                                    : "";
  if (!piece->code.fatbin.entries.count) return str_format(arena, "%s has no code%s", title, since);
  return str_format(arena, "%s has only %s%s", title, module_targets_text(arena, &piece->code),
                    since);
}

// An image fails through those of its modules that have no code.
static void find_causes(Checker *checker) {
  Arena *arena = checker->ctx->arena;
  bool *fails = arena_array(arena, bool, checker->pieces.count), image_fails = false;
  vec_each(verdict, &checker->result.verdicts) {
    if (verdict->outcome != OUTCOME_NONE) continue;
    fails[verdict->holding - checker->inventory->holdings.items] = true;
    image_fails |= verdict->holding->role == ROLE_LINKED || verdict->holding->covered;
  }
  Map told = {0};
  for (size_t i = 0; i < checker->pieces.count; i++) {
    const GpuPart *piece = &checker->pieces.items[i];
    const Holding *holding = piece->holding;
    if (part_loads(piece) || !(fails[i] || (image_fails && holding->covered))) continue;
    checker->result.was_shrunk |= piece->was_removed;
    // An image's modules say more than it does.
    if (holding->role == ROLE_LINKED && inventory_count(checker->inventory, ROLE_MODULE)) continue;
    const char *cause = cause_text(checker, piece);
    if (map_add(arena, &told, cause)) vec_push(arena, &checker->result.causes, cause);
  }
}

static Answer answer_of(const Checker *checker) {
  const GpuCheck *check = &checker->result;
  if (check->counts[OUTCOME_NONE] || check->lost.count) return ANSWER_FAILS;
  if (check->unseen.count) return ANSWER_UNKNOWN;
  if (check->counts[OUTCOME_DEPENDS]) return ANSWER_DEPENDS;
  return check->verdicts.count ? ANSWER_RUNS : ANSWER_EMPTY;
}

// Gives every kernel its verdict, by the rules that hold under all versions of CUDA.
static Checker judge_all(Context *ctx, const Inventory *inventory, GpuQuestion *question,
                         unsigned gpu) {
  Checker checker = {ctx, inventory, question, parts_read(ctx, inventory, question, gpu),
                     .result = {.gpu = gpu}};
  strings_extend(ctx->arena, &checker.result.unseen, &inventory->unseen);
  vec_each(piece, &checker.pieces) {
    if (piece->holding->role == ROLE_LINKED) vec_push(ctx->arena, &checker.images, piece);
    checker.has_named_blank |=
        part_is_blank(piece) && piece->symbols.count && !piece->holding->covered;
  }
  checker.modules_stand_alone = !inventory->loadable || awaits_program(&checker);
  const ElfFile *host = inventory->holdings.count ? inventory->holdings.items[0].host : NULL;
  checker.is_shrunk = inventory->loadable && host && elf_has_final_module(host);
  find_users(&checker);
  foresee_relinks(&checker);
  vec_each(piece, &checker.pieces) judge(&checker, piece);
  other_gpus_excuse(ctx->arena, inventory, question, &checker.result);
  vec_each(piece, &checker.pieces) note_unseen(&checker, piece);
  return checker;
}

static const char *verdict_key(Arena *arena, const Verdict *verdict) {
  return str_format(arena, "%p %s", (const void *)verdict->holding,
                    verdict->name ? verdict->name : "");
}

// A kernel with no code may have some under the versions of CUDA in which the GPU has an alias.
static void try_alias(Checker *checker, const GpuAlias *alias) {
  Arena *arena = checker->ctx->arena;
  Checker other =
      judge_all(context_aside(checker->ctx), checker->inventory, checker->question, alias->other);
  Map passing = {0};
  vec_each(verdict, &other.result.verdicts) {
    if (!outcome_fails(verdict->outcome))
      map_put(arena, &passing, verdict_key(arena, verdict), verdict);
  }
  vec_each(verdict, &checker->result.verdicts) {
    const Verdict *twin = map_get(&passing, verdict_key(arena, verdict));
    if (verdict->outcome != OUTCOME_NONE || verdict->was_removed || !twin) continue;
    verdict->outcome = OUTCOME_DEPENDS;
    verdict->entry = twin->entry;
  }
}

static void find_conditions(Checker *checker, const GpuAlias *alias) {
  vec_each(verdict, &checker->result.verdicts) {
    if (verdict->outcome != OUTCOME_DEPENDS) continue;
    bool is_tile =
        checker->pieces.items[verdict->holding - checker->inventory->holdings.items].has_tile_ir;
    strings_add_once(
        checker->ctx->arena, &checker->result.conditions,
        is_tile || !alias
            ? "the driver must compile Tile IR, which only recent ones do, and not for every GPU"
            : alias->condition);
  }
}

GpuCheck gpu_check(Context *ctx, const Inventory *inventory, GpuQuestion *question, unsigned gpu) {
  Checker checker = judge_all(ctx, inventory, question, gpu);
  const GpuAlias *alias = gpu_alias(gpu);
  if (alias) try_alias(&checker, alias);
  keep_chosen(&checker);
  find_causes(&checker);
  find_conditions(&checker, alias);
  checker.result.answer = answer_of(&checker);
  return checker.result;
}

void gpu_check_merge(Arena *arena, GpuCheck *all, const GpuCheck *part) {
  if (part->answer > all->answer) all->answer = part->answer;
  for (Outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
    all->counts[outcome] += part->counts[outcome];
  all->is_nvidias |= part->is_nvidias;
  all->was_shrunk |= part->was_shrunk;
  vec_each(condition, &part->conditions) strings_add_once(arena, &all->conditions, *condition);
  if (part->causes.count) vec_push(arena, &all->causes, part->causes.items[0]);
  strings_extend(arena, &all->unseen, &part->unseen);
}

void gpu_check_report(Context *ctx, const char *path, const GpuCheck *check, bool is_package) {
  if (check->unseen.count) {
    Diagnostic *fault = report(ctx, SEVERITY_ERROR, "unseen-device-code",
                               "%s may hold device code that could not be checked", path);
    report_first_details(ctx, fault, &check->unseen, MOST_DETAILS);
    if (is_package)
      report_fix(ctx, fault, "if a file holds no kernel that must run, name it with --optional");
  }
  if (check->conditions.count)
    report_first_details(ctx,
                         report(ctx, SEVERITY_ERROR, "depends-on-cuda",
                                "%s: %s will run on sm_%u under some versions of CUDA only", path,
                                count_text(ctx->arena, check->counts[OUTCOME_DEPENDS], "kernel"),
                                check->gpu),
                         &check->conditions, MOST_DETAILS);
  if (!check->counts[OUTCOME_NONE]) return;
  Diagnostic *fault =
      report(ctx, SEVERITY_ERROR, "no-code-for-gpu", "%s: %s will not run on sm_%u", path,
             count_text(ctx->arena, check->counts[OUTCOME_NONE], "kernel"), check->gpu);
  report_first_details(ctx, fault, &check->causes, MOST_DETAILS);
  if (check->was_shrunk)
    report_fix(ctx, fault, "shrink the original again, with %u in --gpu", check->gpu);
  else if (check->is_nvidias)
    report_fix(ctx, fault, "use a release of NVIDIA's library that supports sm_%u", check->gpu);
  else
    report_fix(ctx, fault, "compile with `-gencode arch=compute_%u,code=sm_%u`", check->gpu,
               check->gpu);
}
