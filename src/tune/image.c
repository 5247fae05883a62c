// Finds the images of a finished file, and gathers all that it takes to make their code again. Here
// an *image* is a fatbin that the GPU loads: either the whole program of one source file, or the
// result of a device link.
#include "tune/private.h"

#include <string.h>

static bool read_kernel_names(Context *ctx, const FatbinEntry *entry, TunableImage *image) {
  Arena scratch = {.on_exhausted = ctx->arena->on_exhausted};
  Context quiet = {.arena = &scratch};
  const char *name = image->file->name;
  PtxOutline outline = {0};
  Span code;
  Cubin cubin;
  bool ok = fatbin_unpack(&quiet, &scratch, name, entry, &code);
  if (ok && entry->kind == CODE_PTX)
    ptx_outline_read(&scratch, code, &outline);
  else if (ok)
    ok = cubin_read_header(&quiet, name, code, &cubin) &&
         cubin_kernels(&quiet, &cubin, &outline.kernels);
  vec_each(kernel, &outline.kernels)
    vec_push(ctx->arena, &image->kernels, str_copy(ctx->arena, kernel->name));
  report_copies(ctx, &quiet.diagnostics);
  arena_free(&scratch);
  file_release(entry->whole);
  return ok;
}

// An image with no cubin for the GPU counts too, since the driver then compiles its PTX, or links
// its modules anew.
bool images_find(Context *ctx, const HostFile *file, unsigned gpu, TunableImages *images) {
  if (!file->images) return true;
  vec_each(found, &file->images->fatbins) {
    Module holder = {.fatbin = found->fatbin};
    TunableImage image = {file, found, module_entry(&holder, CODE_CUBIN, (Arch){gpu, 'a'}),
                          .arch = {.number = gpu}};
    const FatbinEntry *entry = image.loaded;
    if (!entry)
      entry = found->is_linked ? module_newest(&holder, CODE_CUBIN)
                               : module_entry(&holder, CODE_PTX, (Arch){gpu, 'a'});
    if (!entry || entry->packing == PACKING_UNKNOWN) continue;
    if (entry == image.loaded || entry->kind == CODE_PTX) image.arch.suffix = entry->arch.suffix;
    if (!read_kernel_names(ctx, entry, &image)) return false;
    if (image.kernels.count)
      vec_push(ctx->arena, images, arena_copy(ctx->arena, &image, sizeof image));
  }
  return true;
}

bool image_adds_code(const TunableImage *image) {
  return !image->loaded || !arch_equal(image->loaded->arch, image->arch);
}

static TuningObstacle lacks_ptx(Arena *arena, const TunableImage *image, const char *subject) {
  const char *number = arch_name(arena, "", image->arch);
  return (TuningObstacle){
      str_format(arena, "%s has no PTX for sm_%s", subject, number),
      str_format(arena,
                 "compile it with `-arch=sm_%s`, or add `-gencode arch=compute_%s,code=compute_%s`",
                 number, number, number)};
}

static TuningObstacle is_debug(Arena *arena, const char *subject) {
  return (TuningObstacle){str_format(arena, "%s was compiled with -G", subject),
                          "compile it without -G; -lineinfo keeps line numbers"};
}

// Returns the PTX from which the image's code for the GPU is made, or NULL. Where there is a cubin,
// only PTX of that cubin's virtual architecture will do: any other was compiled with another
// __CUDA_ARCH__, and so may be other code.
static const FatbinEntry *source_of(const TunableImage *image, const Module *module) {
  if (!image->loaded) return module_entry(module, CODE_PTX, image->arch);
  const Fatbin *fatbins[] = {&module->fatbin, &module->kept};
  Arch wanted = {image->original->cubin.virtual_arch, image->arch.suffix};
  for (size_t i = 0; i < countof(fatbins); i++)
    vec_each(entry, &fatbins[i]->entries) {
      if (entry->kind == CODE_PTX && arch_equal(entry->arch, wanted)) return entry;
    }
  return NULL;
}

// Adds one file's PTX to the image, and records `codegen` as the options of the kernels that it
// defines. Returns false after an error.
static bool add_text(Context *ctx, TunableImage *image, const char *name, const FatbinEntry *entry,
                     const Codegen *codegen) {
  PtxText *text = arena_new(ctx->arena, PtxText);
  Span bytes;
  if (!fatbin_unpack(ctx, ctx->arena, name, entry, &bytes)) return false;
  if (!ptx_text_read(ctx->arena, bytes, text)) {
    image->obstacle.why = str_format(ctx->arena, "the PTX of %s is not understood", name);
    return true;
  }
  vec_push(ctx->arena, &image->texts, text);
  // A kernel that synchronises its whole grid finds the grid's barrier through %envreg.
  image->is_cooperative |= span_contains(bytes, "%envreg");
  vec_each(function, &text->functions) {
    if ((*function)->is_kernel && !map_has(&image->codegens, (*function)->name))
      map_put(ctx->arena, &image->codegens, (*function)->name, (void *)codegen);
  }
  return true;
}

// Prepares an image that was compiled without -dc.
static bool prepare_whole_program(Context *ctx, Rebuilder *rebuilder, TunableImage *image) {
  Arena *arena = ctx->arena;
  Module *module = module_of_fatbin(arena, NULL, image->found->fatbin);
  const Module *object = map_get(rebuilder->known, digest_hex(arena, module->digest));
  if (object) module->kept = object->kept;
  if (image->original) module->cubin = &image->original->cubin;
  const FatbinEntry *ptx = source_of(image, module);
  if (!ptx) image->obstacle = lacks_ptx(arena, image, "its file");
  if (module_is_debug(module)) image->obstacle = is_debug(arena, "its file");
  if (!ptx || image->obstacle.why) return true;
  Codegen codegen = codegen_of_module(arena, module);
  return tool_runner_require_toolkit(ctx, &rebuilder->tool_runner, &(Modules){&module, 1, 1}) &&
         add_text(ctx, image, image->file->name, ptx, arena_copy(arena, &codegen, sizeof codegen));
}

ToolJob image_job(Arena *arena, const TunableImage *image) {
  const Codegen *codegen = NULL;
  for (size_t i = 0; !codegen && i < image->kernels.count; i++)
    codegen = map_get(&image->codegens, image->kernels.items[i]);
  ToolJob job = ptxas_job(arena, str_format(arena, "the PTX of %s", image->file->name),
                          image->texts.items[0]->text, image->arch,
                          codegen ? codegen : &(Codegen){0}, PTXAS_RUNNABLE);
  if (image->unbounded.count) vec_push(arena, &job.arguments, "-v");
  return job;
}

// Assembles the unchanged PTX of an image that has no parts, where that is needed. If the file has
// no cubin, the result serves as the original code. If a kernel's depth of calls has no bound,
// ptxas's log gives the original's stack frames.
static bool assemble_unchanged(Context *ctx, Rebuilder *rebuilder, TunableImage *image) {
  Arena *arena = ctx->arena;
  vec_each(name, &image->kernels) {
    if (ptx_texts_kernel(arena, &image->texts, *name).has_any_depth)
      vec_push(arena, &image->unbounded, *name);
  }
  if (image->original && !image->unbounded.count) return true;
  ToolJob job = image_job(arena, image);
  if (!tool_runner_run(ctx, &rebuilder->tool_runner, &job, 1)) return false;
  if (!job.succeeded) return report_refused_job(ctx, &job);
  const RunnableCode *code = runnable_read(ctx, job.subject, job.output);
  if (!code) return false;
  if (!image->original) image->original = code;
  image->frames = frames_of_log(arena, job.log);
  if (!have_same_kernels(image->original, code))
    image->obstacle = (TuningObstacle){
        "its file recurses or calls through pointers, and this ptxas gives it other "
        "code, whose stack cannot be compared",
        "name the toolkit that compiled it with --cuda-home"};
  return true;
}

// Prepares an image that link-time optimisation made. Its PTX is then treated as one whole program.
static bool prepare_lto(Context *ctx, Rebuilder *rebuilder, TunableImage *image,
                        const RecordedOptions *recorded) {
  LtoSource *source = arena_new(ctx->arena, LtoSource);
  if (!lto_source_find(ctx, &rebuilder->tool_runner, image->file, image->original,
                       image->loaded->arch, recorded, source))
    return false;
  if (source->text.size)
    return add_text(ctx, image, image->file->name,
                    &(FatbinEntry){CODE_PTX, .payload = source->text}, &source->codegen);
  image->obstacle = (TuningObstacle){
      "link-time optimisation made its code, and that cannot be made again from the file",
      "link without -dlto, or tune with the toolkit that linked it"};
  return true;
}

// Prepares an image that a device link made.
static bool prepare_linked(Context *ctx, Rebuilder *rebuilder, TunableImage *image) {
  RecordedOptions *recorded = arena_new(ctx->arena, RecordedOptions);
  if (!recorded_options_read(ctx, (Span){0}, &(Fatbins){(Fatbin *)&image->found->fatbin, 1, 1},
                             recorded))
    return false;
  if (recorded->options.lto && image->loaded) return prepare_lto(ctx, rebuilder, image, recorded);
  image->has_parts = true;
  LinkReplay replay = {image->file, &rebuilder->files,  &image->found->fatbin,
                       image->arch, &recorded->options, .original = image->original};
  if (!replay_link(ctx, &rebuilder->tool_runner, &replay)) return false;
  image->obstacle = (TuningObstacle){replay.problem, replay.fix};
  image->original = replay.original;
  image->target = replay.target;
  image->optimized = replay.optimized;
  vec_each(module, &image->target.modules) {
    if (!replay.problem && module->listing &&
        !add_text(ctx, image, module->module->name, module->ptx, &module->codegen))
      return false;
  }
  return true;
}

bool image_prepare(Context *ctx, Rebuilder *rebuilder, TunableImage *image) {
  const FoundFatbin *found = image->found;
  Span code;
  if (image->is_prepared) return true;
  image->is_prepared = true;
  image->is_cooperative = image->file->launches_cooperatively;
  if (!found->wrappers.count || found->fatbin.unknown || found->fatbin.has_oddities) {
    image->obstacle.why = found->wrappers.count
                              ? "its fatbin has something that cuweld does not know"
                              : "the file's own code loads it, and not the CUDA runtime";
    return true;
  }
  if (image->loaded && !(fatbin_unpack(ctx, ctx->arena, image->file->name, image->loaded, &code) &&
                         (image->original = runnable_read(ctx, image->file->name, code))))
    return false;
  return (found->is_linked ? prepare_linked : prepare_whole_program)(ctx, rebuilder, image) &&
         (image->has_parts || image->obstacle.why || assemble_unchanged(ctx, rebuilder, image));
}

unsigned image_most_registers(const TunableImage *image, const char *name) {
  const Codegen *codegen = map_get(&image->codegens, name);
  return most_registers(map_get(&image->original->kernel_names, name), image->arch,
                        (DeclaredLimits){ptx_texts_find(&image->texts, name),
                                         codegen ? codegen->registers : 0, image->is_cooperative});
}

// Says why a kernel of a linked image has no PTX that can be varied.
static TuningObstacle linked_obstacle(Arena *arena, const TunableImage *image, const char *kernel) {
  const TargetModule *owner = map_get(&image->target.owners, kernel);
  if (!owner) return lacks_ptx(arena, image, "its file");
  const Module *module = owner->module;
  if (owner->problem)
    return (TuningObstacle){.why = str_format(arena, "%s: %s", module->name, owner->problem)};
  if (is_nvidias_own(module)) return (TuningObstacle){.why = "it is NVIDIA's own"};
  return module_is_debug(module) ? is_debug(arena, module->name)
                                 : lacks_ptx(arena, image, module->name);
}

// Marks as fixed each knob that the build's own ptxas options have set, since a variant would
// override the user's choice.
static void fix_chosen_knobs(Arena *arena, const Codegen *codegen, bool *is_fixed) {
  static const char *const options[KNOB_COUNT] = {
      [KNOB_LOADS] = "dlcm def-load-cache flcm force-load-cache",
      [KNOB_STORES] = "dscm def-store-cache fscm force-store-cache",
      [KNOB_USAGE] = "regUsageLevel register-usage-level"};
  vec_each(word, &codegen->ptxas) {
    const char *start = *word + strspn(*word, "-");
    const char *name = str_of_span(arena, span_of(start, strcspn(start, "=")));
    for (Knob knob = 0; knob < KNOB_COUNT; knob++)
      is_fixed[knob] |= options[knob] && str_listed(name, options[knob]);
  }
}

TunableKernel image_kernel(Arena *arena, const TunableImage *image, const char *name) {
  TunableKernel kernel = {.obstacle = image->obstacle};
  if (kernel.obstacle.why) return kernel;
  const Codegen *codegen = map_get(&image->codegens, name);
  const Kernel *original = map_get(&image->original->kernel_names, name);
  if (!codegen || !original)
    return (TunableKernel){.obstacle = linked_obstacle(arena, image, name)};
  KernelSource source = ptx_texts_kernel(arena, &image->texts, name);
  kernel.source = source.digest;
  kernel.registers = (unsigned)original->amounts[RESOURCE_REGISTERS];
  kernel.most_registers = image_most_registers(image, name);
  kernel.is_fixed[KNOB_CODE] = !image->has_parts || source.sets_registers;
  kernel.is_fixed[KNOB_REGISTERS] = kernel.is_fixed[KNOB_USAGE] = source.sets_registers;
  fix_chosen_knobs(arena, codegen, kernel.is_fixed);
  return kernel;
}
