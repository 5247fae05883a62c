// Decides whether each kernel of a file will run on one GPU, and what a device link lost.
//
// A file that was device-linked holds both the images and the modules that they were made from. A
// symbol that a module defines and no image holds was either *dropped*, as nvlink rightly does to
// what no host code uses, or *lost* by a mistake in the build.
#include "inspect/private.h"

#include <fnmatch.h>
#include <string.h>

// A message names only a few things of a kind, and shortens their names. The report has them all.
enum { MOST_DETAILS = 3, MOST_LOSSES = 2, WIDEST_NAME = 100 };

// The state of checking one file for one GPU.
typedef struct GpuChecker {
  Context *ctx;
  const Inventory *inventory;
  GpuQuestion *question;
  GpuViews views;
  VEC(GpuView *) images; // Those of the views that are linked images
  Map users; // For each kernel that no image holds: a function or file that uses it, or NULL
  bool modules_stand_alone; // The modules are for a later link, so none of their code is lost yet
  bool is_shrunk;           // Some module's wrapper shows that `cuweld shrink` has taken its code
  // The host code has shown the kernels of an emptied fatbin that went into no device link.
  bool has_named_emptied;
  GpuCheck result;
} GpuChecker;

const char *outcome_name(GpuOutcome outcome) {
  static const char *const names[] = {"native", "relinked", "ptx",  "lto", "dropped",
                                      "other",  "depends",  "none", "lost"};
  return names[outcome];
}

bool outcome_fails(GpuOutcome outcome) { return outcome >= OUTCOME_DEPENDS; }

const char *answer_name(GpuAnswer answer) {
  static const char *const names[] = {"empty", "runs", "depends", "unknown", "fails"};
  return names[answer];
}

// Notes that a container may hold kernels which could not be checked, and why.
static void add_unseen(GpuChecker *checker, const CodeContainer *container, const char *reason) {
  Arena *arena = checker->ctx->arena;
  strings_add_once(arena, &checker->result.unseen,
                   str_format(arena, "%s %s", container_title(arena, container), reason));
}

// Returns whether a tool has emptied this linked image and left no mark. A link for PTX alone
// leaves an empty image too, but then all its modules have PTX.
static bool is_emptied_image(const GpuChecker *checker, const GpuView *view) {
  const Fatbin *fatbin = &view->code.fatbin;
  if (view->container->role != ROLE_LINKED || fatbin->entries.count || fatbin->mark) return false;
  vec_each(module, &checker->views) {
    if (module->container->covered && module_has(&module->before, CODE_CUBIN) &&
        !module_has(&module->before, CODE_PTX))
      return true;
  }
  return false;
}

// Notes each reason that a container's kernels could not be checked. With no mark, nothing says
// what an emptied fatbin held. The host code of a linked file may show its kernels, but not which
// GPUs they were for, and the trust in NVIDIA's libraries rests on that.
static void note_unseen(GpuChecker *checker, const GpuView *view) {
  const CodeContainer *container = view->container;
  bool is_known = container->covered ? checker->inventory->loadable
                                     : checker->has_named_emptied && !checker->result.trusts_vendor;
  if (view->damaged) add_unseen(checker, container, "holds code that could not be read");
  if (container->module.fatbin.unknown && !view->serving)
    add_unseen(checker, container, "holds a kind of device code that cuweld does not know");
  if ((view_is_emptied(view) ? !is_known : is_emptied_image(checker, view)) &&
      !other_gpus_is_optional(checker->ctx->arena, checker->question,
                              &(KernelVerdict){.container = container}))
    add_unseen(checker, container,
               "has lost all the code of a fatbin, to nvprune or an earlier `cuweld shrink`");
}

// Adds a verdict for `kernel`, unless that is some other symbol. With NULL, the verdict is for the
// whole container.
static void add_verdict(GpuChecker *checker, const GpuView *view, const ListedSymbol *kernel,
                        GpuOutcome outcome) {
  if (kernel && (kernel->kind != DEVICE_KERNEL || !kernel->defined)) return;
  vec_push(checker->ctx->arena, &checker->result.verdicts,
           (KernelVerdict){kernel ? kernel->name : NULL, kernel ? kernel->title : NULL, outcome,
                           view->container, outcome < OUTCOME_DROPPED ? view->serving : NULL,
                           view->was_removed});
}

// Returns whether the image defines one of the module's kernels or global symbols.
static bool shares_symbol(const GpuView *module, const GpuView *image) {
  vec_each(symbol, &module->symbols) {
    if (symbol->defined && (symbol->binding == STB_GLOBAL || symbol->kind == DEVICE_KERNEL) &&
        map_has(&image->defined, symbol->name))
      return true;
  }
  return false;
}

// Works out what the driver can make of an image's modules. On a GPU that the image has no code
// for, the driver links them anew, and needs code for them all. The file does not say which module
// went into which image, so that is told from their symbols. A module that shares no symbol with
// any image may be in any.
static GpuOutcome relink_of(const GpuChecker *checker, const GpuView *image) {
  GpuOutcome outcome = OUTCOME_NONE;
  vec_each(module, &checker->views) {
    if (!module->container->covered || (module->is_placed && !shares_symbol(module, image)))
      continue;
    if (!view_loads(module)) return OUTCOME_NONE;
    if (outcome != OUTCOME_PTX)
      outcome = module->serving->kind == CODE_PTX ? OUTCOME_PTX : OUTCOME_RELINKED;
  }
  return outcome;
}

static void foresee_relinks(GpuChecker *checker) {
  vec_each(module, &checker->views) {
    vec_each(image, &checker->images)
      module->is_placed |= module->container->covered && shares_symbol(module, *image);
  }
  vec_each(image, &checker->images) (*image)->relink = relink_of(checker, *image);
}

static GpuOutcome outcome_of(const GpuView *view) {
  if (view_loads(view)) return view->serving->kind == CODE_CUBIN ? OUTCOME_NATIVE : OUTCOME_PTX;
  if (view->serving) return OUTCOME_LTO;
  if (view->has_tile_ir) return OUTCOME_DEPENDS;
  return view->container->role == ROLE_LINKED ? view->relink : OUTCOME_NONE;
}

// Returns whether the container defines a function or variable that other code may need. The
// variables that CUDA's headers put in every file do not count.
static bool offers_symbol(const GpuView *view) {
  vec_each(symbol, &view->symbols) {
    bool offered = view->container->role == ROLE_MODULE || symbol->kind == DEVICE_VARIABLE;
    if (symbol->defined && offered && symbol->binding == STB_GLOBAL &&
        !strstr(symbol->name, "_INTERNAL_"))
      return true;
  }
  return false;
}

// Judges a container by its own code: any but a module that should have gone into an image.
static void judge_alone(GpuChecker *checker, const GpuView *view) {
  GpuOutcome outcome = outcome_of(view);
  if (outcome == OUTCOME_NONE && view->code.fatbin.unknown) return; // The unknown entry may serve
  size_t before = checker->result.verdicts.count;
  vec_each(symbol, &view->symbols) add_verdict(checker, view, symbol, outcome);
  bool is_opaque = !view->shown && (module_has(&view->before, CODE_TILE) ||
                                    (module_has(&view->before, CODE_LTO) &&
                                     !module_has(&view->before, CODE_CUBIN) &&
                                     !module_has(&view->before, CODE_PTX)));
  if (checker->result.verdicts.count == before &&
      (is_opaque || (outcome == OUTCOME_NONE && offers_symbol(view))))
    add_verdict(checker, view, NULL, outcome);
}

// Returns whether a module's kernel or variable is in none of the images.
static bool is_missing(const GpuChecker *checker, const ListedSymbol *symbol) {
  if (!symbol->defined || symbol->kind == DEVICE_FUNCTION) return false;
  vec_each(image, &checker->images) {
    if ((*image)->damaged || map_has(&(*image)->defined, symbol->name)) return false;
  }
  return true;
}

// Returns whether nvcc's .nvHR* sections list the symbol as one that host code uses.
static bool host_names(const GpuChecker *checker, const ListedSymbol *symbol) {
  vec_each(pattern, &checker->inventory->host_patterns) {
    if (fnmatch(*pattern, symbol->name, 0) == 0) return true;
  }
  return false;
}

// Returns whether the module had code for an architecture of the device link. `cuweld shrink`
// removes exactly that code, and cuweld 0.1.0 left no mark to say so. A module that it shrank is
// taken to have fitted the link, unless it still has machine code and no symbol in any image.
static bool could_be_linked(const GpuChecker *checker, const GpuView *module) {
  const CodeContainer *container = module->container;
  if (checker->is_shrunk && !container->module.fatbin.mark &&
      (module->is_placed || !module_has(&container->module, CODE_CUBIN)))
    return true;
  vec_each(image, &checker->images) {
    if ((*image)->first_shown && best_entry_for(&module->before, (*image)->first_shown->arch))
      return true;
  }
  return false;
}

static const char *linked_arches(const GpuChecker *checker) {
  Arches arches = {0};
  vec_each(image, &checker->images) {
    if ((*image)->first_shown)
      arches_add(checker->ctx->arena, &arches, (*image)->first_shown->arch);
  }
  return arches_text(checker->ctx->arena, &arches);
}

// Adds the likely cause and its fix to the error `loss`. `unseen` says that host code uses every
// lost symbol, and that nvcc's lists of used symbols have none of them.
static void explain_loss(const GpuChecker *checker, const GpuView *module, bool unseen,
                         Diagnostic *loss) {
  Context *ctx = checker->ctx;
  if (!checker->images.count) {
    report_detail(ctx, loss, "it was built with -dc, and the file was never device-linked");
    report_fix(ctx, loss, "link with cuweld, or with nvcc");
  } else if (!could_be_linked(checker, module)) {
    report_detail(ctx, loss, "the link was for %s, and the module has only %s",
                  linked_arches(checker), module_targets_text(ctx->arena, &module->before));
    report_fix(ctx, loss, "give the link and every compile the same -arch, or link with cuweld");
    // --gc-sections removes those lists, and the two causes then look alike.
  } else if (unseen && !checker->inventory->host_patterns.count) {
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

static void report_loss(GpuChecker *checker, const GpuView *module, const ListedSymbols *lost) {
  Context *ctx = checker->ctx;
  vec_push(ctx->arena, &checker->result.lost, (LostModule){module->container, *lost});
  if (checker->question->is_brief && checker->result.lost.count > MOST_LOSSES) {
    report(ctx, SEVERITY_ERROR, "lost-device-code",
           "%s: further modules lost code, which --all shows", checker->inventory->path);
    return;
  }
  const char *subject =
      lost->count ? shorten_name(ctx->arena, lost->items[0].title, WIDEST_NAME) : NULL;
  Diagnostic *loss =
      report(ctx, SEVERITY_ERROR, "lost-device-code", "%s: the device link lost %s",
             container_title(ctx->arena, module->container),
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

// Judges the symbols that a module has and no image holds, each as dropped or as lost. The device
// runtime's module is passed over. Its host code names all of its kernels, but launches them only
// for device code that calls it, and then the link keeps them.
static void judge_linked_module(GpuChecker *checker, const GpuView *module) {
  if (module_is_device_runtime(&module->container->module)) return;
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

// Returns an image whose link is left to the driver, or NULL. A device link for PTX alone leaves
// such an image, with no code in it.
static const GpuView *deferred_image(const GpuChecker *checker) {
  vec_each(image, &checker->images) {
    if (!(*image)->first_shown) return *image;
  }
  return NULL;
}

// Judges a module of such an image: its kernels run if the driver can link the image.
static void judge_deferred_module(GpuChecker *checker, const GpuView *module,
                                  const GpuView *image) {
  GpuOutcome outcome = image->relink;
  vec_each(symbol, &module->symbols) {
    if (is_missing(checker, symbol)) add_verdict(checker, module, symbol, outcome);
  }
  if (!module->shown && checker->images.count == 1) add_verdict(checker, module, NULL, outcome);
}

// A kernel that the file exports may be launched by another file of its package.
static void find_importers(GpuChecker *checker, const ElfFile *host) {
  const Map *importers = checker->question->importers;
  ElfSymbols symbols;
  if (!importers || !elf_symbols(context_aside(checker->ctx), host, SHT_DYNSYM, &symbols)) return;
  vec_each(symbol, &symbols) {
    if (symbol->section && map_has(&checker->users, symbol->name) &&
        !map_get(&checker->users, symbol->name))
      map_put(checker->ctx->arena, &checker->users, symbol->name, map_get(importers, symbol->name));
  }
}

// Searches the host code for the functions that use the kernels which no image holds.
static void find_users(GpuChecker *checker) {
  vec_each(module, &checker->views) {
    vec_each(symbol, &module->symbols) {
      if (module->container->covered && symbol->kind == DEVICE_KERNEL &&
          is_missing(checker, symbol))
        map_put(checker->ctx->arena, &checker->users, symbol->name, NULL);
    }
  }
  if (!checker->users.count || !checker->inventory->loadable) return;
  const ElfFile *host = checker->inventory->containers.items[0].host;
  host_kernel_users(checker->ctx, host, &checker->users);
  find_importers(checker, host);
}

static void judge(GpuChecker *checker, const GpuView *view) {
  const GpuView *deferred = deferred_image(checker);
  if (view->container->role != ROLE_MODULE ||
      (!view->container->covered && checker->modules_stand_alone))
    judge_alone(checker, view);
  else if (deferred)
    judge_deferred_module(checker, view, deferred);
  else
    judge_linked_module(checker, view);
}

// Returns whether the file is a library whose modules wait for the program's link, and if so
// reports a note. cuweld gives no image to a library whose device code needs symbols from the
// program.
static bool awaits_program(const GpuChecker *checker) {
  Context *ctx = checker->ctx;
  if (checker->images.count || !inventory_count(checker->inventory, ROLE_MODULE) ||
      !host_has_registration(ctx->arena, checker->inventory->containers.items[0].host))
    return false;
  report(
      ctx, SEVERITY_NOTE, "awaits-device-link",
      "%s has no image of its own, so its kernels run only in a program whose link takes them in",
      checker->inventory->path);
  return true;
}

static int compare_failures(const void *left, const void *right) {
  const KernelVerdict *a = left, *b = right;
  if (!a->title != !b->title) return a->title ? -1 : 1;
  int order = a->title ? strcmp(a->title, b->title) : 0;
  return order ? order : strcmp(a->container->module.name, b->container->module.name);
}

// Keeps and counts the verdicts that the user's filter lets through, with the failures first.
static void keep_chosen(GpuChecker *checker) {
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

// Says in a sentence which code a container has, when none of it serves the GPU.
static const char *cause_text(const GpuChecker *checker, const GpuView *view) {
  const CodeContainer *container = view->container;
  Arena *arena = checker->ctx->arena;
  const char *title = container_title(arena, container);
  const char *within = str_after(title, checker->inventory->path);
  if (within) title = str_format(arena, "%s%s", checker->question->name, within);
  if (!container->source && checker->inventory->containers.count > 1 && !container->member)
    title = str_format(arena, "a part of %s", title);
  Strings removed = removed_targets(arena, container, 1);
  const char *since = removed.count ? str_format(arena, ", since `cuweld shrink` removed %s",
                                                 strings_join(arena, &removed, ", "))
                                    : "";
  if (!view->code.fatbin.entries.count) return str_format(arena, "%s has no code%s", title, since);
  return str_format(arena, "%s has only %s%s", title, module_targets_text(arena, &view->code),
                    since);
}

// Lists the containers that are to blame for the kernels with no code. A linked image fails through
// those of its modules that have no code for the GPU.
static void find_causes(GpuChecker *checker) {
  Arena *arena = checker->ctx->arena;
  bool *fails = arena_array(arena, bool, checker->views.count), image_fails = false;
  vec_each(verdict, &checker->result.verdicts) {
    if (verdict->outcome != OUTCOME_NONE) continue;
    fails[verdict->container - checker->inventory->containers.items] = true;
    image_fails |= verdict->container->role == ROLE_LINKED || verdict->container->covered;
  }
  Map told = {0};
  for (size_t i = 0; i < checker->views.count; i++) {
    const GpuView *view = &checker->views.items[i];
    const CodeContainer *container = view->container;
    if (view_loads(view) || !(fails[i] || (image_fails && container->covered))) continue;
    checker->result.was_shrunk |= view->was_removed;
    // A linked image is not named, since its modules say which source is to blame.
    if (container->role == ROLE_LINKED && inventory_count(checker->inventory, ROLE_MODULE))
      continue;
    const char *cause = cause_text(checker, view);
    if (map_add(arena, &told, cause)) vec_push(arena, &checker->result.causes, cause);
  }
}

static GpuAnswer answer_of(const GpuChecker *checker) {
  const GpuCheck *check = &checker->result;
  if (check->counts[OUTCOME_NONE] || check->lost.count) return ANSWER_FAILS;
  if (check->unseen.count) return ANSWER_UNKNOWN;
  if (check->counts[OUTCOME_DEPENDS]) return ANSWER_DEPENDS;
  return check->verdicts.count ? ANSWER_RUNS : ANSWER_EMPTY;
}

// Gives every kernel its verdict, by the rules that hold under all versions of CUDA.
static GpuChecker judge_all(Context *ctx, const Inventory *inventory, GpuQuestion *question,
                            unsigned gpu) {
  GpuChecker checker = {ctx, inventory, question, views_read(ctx, inventory, question, gpu),
                        .result = {.gpu = gpu}};
  strings_extend(ctx->arena, &checker.result.unseen, &inventory->unseen);
  vec_each(view, &checker.views) {
    if (view->container->role == ROLE_LINKED) vec_push(ctx->arena, &checker.images, view);
    checker.has_named_emptied |=
        view_is_emptied(view) && view->symbols.count && !view->container->covered;
  }
  checker.modules_stand_alone = !inventory->loadable || awaits_program(&checker);
  const ElfFile *host = inventory->containers.count ? inventory->containers.items[0].host : NULL;
  checker.is_shrunk = inventory->loadable && host && elf_has_final_module(host);
  find_users(&checker);
  foresee_relinks(&checker);
  vec_each(view, &checker.views) judge(&checker, view);
  other_gpus_excuse(ctx->arena, inventory, question, &checker.result);
  vec_each(view, &checker.views) note_unseen(&checker, view);
  return checker;
}

static const char *verdict_key(Arena *arena, const KernelVerdict *verdict) {
  return str_format(arena, "%p %s", (const void *)verdict->container,
                    verdict->name ? verdict->name : "");
}

// Checks the file again for the architecture that some versions of CUDA also run on this GPU. A
// kernel that has no code, and passes that second check, depends on the version of CUDA.
static void try_alias(GpuChecker *checker, const GpuAlias *alias) {
  Arena *arena = checker->ctx->arena;
  GpuChecker other =
      judge_all(context_aside(checker->ctx), checker->inventory, checker->question, alias->other);
  Map passing = {0};
  vec_each(verdict, &other.result.verdicts) {
    if (!outcome_fails(verdict->outcome))
      map_put(arena, &passing, verdict_key(arena, verdict), verdict);
  }
  vec_each(verdict, &checker->result.verdicts) {
    const KernelVerdict *twin = map_get(&passing, verdict_key(arena, verdict));
    if (verdict->outcome != OUTCOME_NONE || verdict->was_removed || !twin) continue;
    verdict->outcome = OUTCOME_DEPENDS;
    verdict->entry = twin->entry;
  }
}

// Lists what the kernels with OUTCOME_DEPENDS depend on.
static void find_conditions(GpuChecker *checker, const GpuAlias *alias) {
  vec_each(verdict, &checker->result.verdicts) {
    if (verdict->outcome != OUTCOME_DEPENDS) continue;
    bool is_tile =
        checker->views.items[verdict->container - checker->inventory->containers.items].has_tile_ir;
    strings_add_once(
        checker->ctx->arena, &checker->result.conditions,
        is_tile || !alias
            ? "the driver must compile Tile IR, which only recent ones do, and not for every GPU"
            : alias->condition);
  }
}

GpuCheck gpu_check(Context *ctx, const Inventory *inventory, GpuQuestion *question, unsigned gpu) {
  GpuChecker checker = judge_all(ctx, inventory, question, gpu);
  const GpuAlias *alias = gpu_alias(gpu);
  if (alias) try_alias(&checker, alias);
  keep_chosen(&checker);
  find_causes(&checker);
  find_conditions(&checker, alias);
  checker.result.answer = answer_of(&checker);
  return checker.result;
}

void gpu_check_merge(Arena *arena, GpuCheck *all, const GpuCheck *file) {
  if (file->answer > all->answer) all->answer = file->answer;
  for (GpuOutcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
    all->counts[outcome] += file->counts[outcome];
  all->is_nvidias |= file->is_nvidias;
  all->was_shrunk |= file->was_shrunk;
  vec_each(condition, &file->conditions) strings_add_once(arena, &all->conditions, *condition);
  if (file->causes.count) vec_push(arena, &all->causes, file->causes.items[0]);
  strings_extend(arena, &all->unseen, &file->unseen);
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
