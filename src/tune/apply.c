// Carries out --tuning: gives a file that has just been linked the variants that a tuning file
// names. A *remark* is one line of the note about entries that do not fit the file.
#include "tune/private.h"

enum { MOST_REMARKS = 12 };

// One use of an entry: the variant that it gives to one kernel in one image.
typedef struct EntryUse {
  const TuningEntry *entry;
  const Remake *remake;
  Variant *variant;
} EntryUse;

typedef struct TuningApplier {
  Context *ctx;
  Tuning tuning;
  Rebuilder rebuilder;
  const HostFile *file;
  Remakes remakes;
  VEC(EntryUse) uses;
  Strings remarks;
} TuningApplier;

static void remark(TuningApplier *applier, const TuningEntry *entry, const char *text) {
  Arena *arena = applier->ctx->arena;
  strings_add_once(arena, &applier->remarks,
                   str_format(arena, "`%s` for %s %s", brief_title(arena, entry->name),
                              arch_name(arena, "sm_", entry->arch), text));
}

static void remark_if_old(TuningApplier *applier, const TuningEntry *entry, Digest source) {
  Arena *arena = applier->ctx->arena;
  const char *toolkit =
      toolkit_version_text(arena, applier->rebuilder.tool_runner.toolkit->version);
  if (entry->source && !str_equal(entry->source, source_text(arena, source)))
    remark(applier, entry, "is old: the kernel has changed since it was measured");
  else if (entry->toolkit && !str_equal(entry->toolkit, toolkit))
    remark(applier, entry,
           str_format(arena, "is old: it was measured with CUDA %s, and this is %s", entry->toolkit,
                      toolkit));
}

// Adds an entry's variant of the kernel `name` to the remake of its image, or remarks on why it
// cannot be applied. Returns false after an error.
static bool use_entry(TuningApplier *applier, const TuningEntry *entry, Remake *remake,
                      const char *name) {
  Arena *arena = applier->ctx->arena;
  TunableImage *image = (TunableImage *)remake->image;
  if (variant_is_original(entry->variant) || (image_adds_code(image) && !entry->adds_code))
    return true;
  if (!image_prepare(applier->ctx, &applier->rebuilder, image)) return false;
  TunableKernel kernel = image_kernel(arena, image, name);
  if (kernel.obstacle.why) {
    remark(applier, entry, str_format(arena, "is not applied: %s", kernel.obstacle.why));
    return true;
  }
  remark_if_old(applier, entry, kernel.source);
  Variant *variant = arena_copy(arena, &entry->variant, sizeof *variant);
  if (!remake->variants.count) vec_push(arena, &applier->remakes, remake);
  map_put(arena, &remake->variants, name, variant);
  vec_push(arena, &applier->uses, (EntryUse){entry, remake, variant});
  return true;
}

// Returns whether an entry was measured in another program. One tuning file may serve a build of
// many programs, so once it has entries for this one, the entries of the others are not remarked
// on.
static bool is_for_another_file(const TuningApplier *applier, const TuningEntry *entry) {
  const char *own = path_base(applier->file->name);
  if (!entry->file || str_equal(entry->file, own)) return false;
  vec_each(other, &applier->tuning.entries) {
    if (str_equal(other->file, own)) return true;
  }
  return false;
}

// Matches the entries for one GPU with the file's kernels. An entry serves the kernel with exactly
// its name. If there is none, it serves those whose names differ from it only in a source file's
// id.
static bool apply_for_gpu(TuningApplier *applier, unsigned gpu) {
  Arena *arena = applier->ctx->arena;
  TunableImages images = {0};
  Map present = {0}, exact = {0}, stable = {0}, used = {0};
  if (!images_find(applier->ctx, applier->file, gpu, &images)) return false;
  vec_each(image, &images)
    vec_each(name, &(*image)->kernels) map_add(arena, &present, *name);
  vec_each(entry, &applier->tuning.entries) {
    if (entry->arch.number != gpu) continue;
    if (map_has(&present, entry->name))
      map_put(arena, &exact, entry->name, entry);
    else
      map_put(arena, &stable, kernel_stable_name(arena, entry->name), entry);
  }
  vec_each(image, &images) {
    Remake *remake = arena_copy(arena, &(Remake){.image = *image}, sizeof *remake);
    vec_each(name, &(*image)->kernels) {
      const TuningEntry *entry = map_get(&exact, *name);
      if (!entry && stable.count) entry = map_get(&stable, kernel_stable_name(arena, *name));
      if (entry) map_add(arena, &used, entry->name);
      if (entry && !use_entry(applier, entry, remake, *name)) return false;
    }
  }
  vec_each(entry, &applier->tuning.entries) {
    if (images.count && entry->arch.number == gpu && !map_has(&used, entry->name) &&
        !is_for_another_file(applier, entry))
      remark(applier, entry, "names no kernel");
  }
  return true;
}

// Remarks on each entry whose variant was dropped or cut down. Returns whether any variant was
// made.
static bool remark_on_results(TuningApplier *applier) {
  Arena *arena = applier->ctx->arena;
  bool any = false;
  vec_each(use, &applier->uses) {
    Variant asked = use->entry->variant, made = *use->variant;
    bool is_made = use->remake->code && !variant_is_original(made);
    if (!made.knobs[KNOB_CODE] && asked.knobs[KNOB_CODE] == FORM_WHOLE) asked.knobs[KNOB_CODE] = 0;
    any |= is_made;
    if (is_made) trace(applier->ctx, "`%s` gets %s", use->entry->name, variant_text(arena, made));
    if (!is_made && !variant_is_original(asked))
      remark(applier, use->entry,
             str_format(arena, "is not applied: %s",
                        use->remake->problem ? use->remake->problem
                                             : "the build's own options and limits come first"));
    else if (!variant_equal(asked, made))
      remark(applier, use->entry,
             str_format(arena, "gets only %s, so that its launches and the build's options hold",
                        variant_text(arena, made)));
  }
  return any;
}

static void report_remarks(const TuningApplier *applier) {
  Context *ctx = applier->ctx;
  if (!applier->remarks.count) return;
  Diagnostic *note = report(ctx, SEVERITY_NOTE, "old-tuning", "some entries of %s do not fit %s",
                            applier->tuning.path, applier->file->name);
  for (size_t i = 0; i < applier->remarks.count && i < MOST_REMARKS; i++)
    report_detail(ctx, note, "%s", applier->remarks.items[i]);
  if (applier->remarks.count > MOST_REMARKS)
    report_detail(ctx, note, "and %zu more", applier->remarks.count - MOST_REMARKS);
  report_fix(ctx, note, "run `cuweld tune` again, or take them out of the file");
}

static bool read_files(TuningApplier *applier, const TuningTarget *target) {
  Context *ctx = applier->ctx;
  Rebuilder *rebuilder = &applier->rebuilder;
  Map *known = arena_new(ctx->arena, Map);
  vec_each(module, &target->objects)
    map_put(ctx->arena, known, digest_hex(ctx->arena, (*module)->digest), *module);
  rebuilder->known = known;
  if (!(applier->file = host_file_read(ctx, target->name, target->path, known))) return false;
  vec_each(path, &target->libraries) {
    HostFile *library = is_toolkit_library(*path)
                            ? NULL
                            : host_file_read(context_aside(ctx), path_base(*path), *path, known);
    if (library) vec_push(ctx->arena, &rebuilder->files, library);
  }
  return true;
}

static bool apply(Context *ctx, const LinkOptions *options, const TuningTarget *target) {
  TuningApplier applier = {ctx, .rebuilder = {.tool_runner = tool_runner_open(ctx, options)}};
  Arches gpus = {0};
  if (!tuning_read(ctx, options->tuning, &applier.tuning) || !read_files(&applier, target))
    return false;
  if (applier.file->survey.is_object) return true; // The link that takes it applies the tuning
  vec_each(entry, &applier.tuning.entries)
    arches_add(ctx->arena, &gpus, (Arch){.number = entry->arch.number});
  vec_each(gpu, &gpus) {
    if (!apply_for_gpu(&applier, gpu->number)) return false;
  }
  if (!remake_images(ctx, &applier.rebuilder.tool_runner, &applier.remakes)) return false;
  bool changes = remark_on_results(&applier);
  report_remarks(&applier);
  return !changes || copy_write(ctx, applier.file, &applier.remakes, target->path);
}

// The work has a context of its own. The output is mapped and then replaced, so it must not count
// among the link's mapped inputs, which are checked for changes.
bool tuning_apply(Context *ctx, const LinkOptions *options, const TuningTarget *target) {
  Context own = {.arena = ctx->arena,
                 .on_trace = ctx->on_trace,
                 .on_wait = ctx->on_wait,
                 .interrupt = ctx->interrupt};
  double start = clock_ms();
  bool ok = apply(&own, options, target);
  report_all(ctx, &own.diagnostics);
  context_clean(&own);
  trace_step(ctx, start, "applied %s to %s", options->tuning, target->name);
  return ok;
}
