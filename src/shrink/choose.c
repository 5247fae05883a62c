// Chooses the entries that each fatbin keeps, by the driver's own rules. For a GPU, the driver
// takes an image's closest cubin, or else its closest PTX. Where a linked image has no cubin for
// the GPU, the driver links the image anew from its modules. Otherwise the driver never reads a
// module, and only a later link would.
#include "shrink/private.h"

enum { LAST_MINOR = 9 };

typedef struct EntryChooser {
  Context *ctx;
  const ShrinkOptions *options;
  VEC(const Fatbin *) images; // The images that device links made
  bool has_unseen_image;      // Some linked image could not be found, so its GPUs are unknown
  // The ids of the modules that a device link in the input was given, and the digests of those that
  // a record of cuweld's needs unchanged.
  Map linked_ids, recorded_digests;
} EntryChooser;

bool entry_runs_on(const FatbinEntry *entry, unsigned gpu) {
  return (entry->kind == CODE_CUBIN ? arch_cubin_runs_on : arch_source_runs_on)(entry->arch, gpu);
}

static bool has_cubin_for(const Fatbin *fatbin, unsigned gpu) {
  vec_each(entry, &fatbin->entries) {
    if (entry->kind == CODE_CUBIN && entry_runs_on(entry, gpu)) return true;
  }
  return false;
}

// Returns whether every linked image has a cubin for the GPU. All of them must, because a file does
// not say which image a module went into.
static bool images_serve(const EntryChooser *chooser, unsigned gpu) {
  vec_each(image, &chooser->images) {
    if (!has_cubin_for(*image, gpu)) return false;
  }
  return true;
}

// Returns whether the linked images serve every GPU that a module's cubin runs on. A cubin runs on
// the later chips of its generation too, including those that are yet to come.
static bool images_replace(const EntryChooser *chooser, const FatbinEntry *entry) {
  if (entry->kind != CODE_CUBIN) return false;
  for (unsigned minor = 0; minor <= LAST_MINOR; minor++) {
    unsigned gpu = entry->arch.number / 10 * 10 + minor;
    if (entry_runs_on(entry, gpu) && !images_serve(chooser, gpu)) return false;
  }
  return true;
}

// Returns whether the entry runs on the GPU, and no other entry of the fatbin fits it better. sm_90
// and sm_90a tie, so both are kept and the driver goes on choosing. In a module, code with a suffix
// does not displace code with none, since a link that names no suffix can take only the latter.
static bool is_closest(const Fatbin *fatbin, const FatbinEntry *entry, unsigned gpu,
                       bool is_module) {
  if (!entry_runs_on(entry, gpu)) return false;
  vec_each(other, &fatbin->entries) {
    bool is_better = other->kind == entry->kind
                         ? other->arch.number > entry->arch.number
                         : other->kind == CODE_CUBIN && entry->kind == CODE_PTX;
    if (is_better && entry_runs_on(other, gpu) &&
        (!is_module || arch_suffix_allows(entry->arch, other->arch)))
      return false;
  }
  return true;
}

// Returns whether the driver would read this entry on the GPU. Where CUDA's versions differ on
// which code the GPU runs, the choice of each version counts.
static bool is_chosen_for(const EntryChooser *chooser, const Fatbin *fatbin,
                          const FatbinEntry *entry, unsigned gpu, bool is_module,
                          bool is_in_image) {
  bool is_replaced = is_in_image && images_serve(chooser, gpu);
  if (!is_replaced && is_closest(fatbin, entry, gpu, is_module)) return true;
  const GpuAlias *alias = gpu_alias(gpu);
  if (!alias || (alias->is_second_choice && (is_replaced || has_cubin_for(fatbin, gpu))))
    return false;
  return !(is_in_image && images_serve(chooser, alias->other)) &&
         is_closest(fatbin, entry, alias->other, is_module);
}

// Returns whether the entry is PTX that some GPU after `gpu` would take.
static bool is_ptx_for_later(const Fatbin *fatbin, const FatbinEntry *entry, unsigned gpu) {
  if (entry->kind != CODE_PTX || entry->arch.suffix == 'a') return false;
  if (entry->arch.number > gpu) return true;
  if (entry->arch.suffix) return entry_runs_on(entry, gpu);
  vec_each(other, &fatbin->entries) {
    if (other->kind == CODE_PTX && !other->arch.suffix && other->arch.number <= gpu &&
        other->arch.number > entry->arch.number)
      return false;
  }
  return true;
}

static bool is_needed(const EntryChooser *chooser, const Fatbin *fatbin, const FatbinEntry *entry,
                      bool is_module, bool is_in_image) {
  const ShrinkOptions *options = chooser->options;
  if (!options->gpus.count) return !is_in_image || !images_replace(chooser, entry);
  vec_each(gpu, &options->gpus) {
    if (is_chosen_for(chooser, fatbin, entry, gpu->number, is_module, is_in_image)) return true;
  }
  vec_each(gpu, &options->with_ptx) {
    if (is_ptx_for_later(fatbin, entry, gpu->number)) return true;
  }
  return false;
}

// Returns whether every module of the host file went into a device link that is in this input.
static bool is_covered(const EntryChooser *chooser, const FatbinSurvey *survey) {
  if (!chooser->images.count || chooser->has_unseen_image || survey->leaves_link) return false;
  vec_each(record, &survey->records) {
    if (record->missing) return false;
  }
  vec_each(id, &survey->module_ids) {
    if (!map_has(&chooser->linked_ids, *id)) return false;
  }
  return !survey->is_object || survey->module_ids.count;
}

// Collects the digests of the modules that must stay byte for byte. Later links find a recorded
// module by its digest, and a link at load trusts what the record says of it. Only a program that
// uses no library's device code takes part in neither.
static void note_records(EntryChooser *chooser, const FatbinSurvey *survey) {
  Arena *arena = chooser->ctx->arena;
  vec_each(record, &survey->records) {
    if (survey->is_program && !record->libraries.count) continue;
    vec_each(module, &record->modules)
      map_add(arena, &chooser->recorded_digests, digest_hex(arena, module->digest));
  }
}

static bool is_recorded(const EntryChooser *chooser, const FoundFatbin *found) {
  if (!chooser->recorded_digests.count) return false;
  Digest digest = digest_of(found->fatbin.bytes);
  file_release(found->fatbin.bytes);
  return map_has(&chooser->recorded_digests, digest_hex(chooser->ctx->arena, digest));
}

// Chooses the entries for every fatbin of one host file.
static void choose_in(const EntryChooser *chooser, FatbinSurvey *survey) {
  bool is_final = chooser->options->is_final, covered = is_covered(chooser, survey);
  each_fatbin(holder, found, survey) {
    bool is_in_image = holder->has_modules && covered && (is_final || !survey->is_object);
    if (holder->has_modules && !found->reason && !(is_final && covered) &&
        is_recorded(chooser, found))
      found->reason = REASON_RECORDED;
    bool was_recorded = is_in_image && survey->records.count;
    found->is_in_image = is_in_image;
    vec_each(entry, &found->fatbin.entries) {
      if (found->reason ||
          is_needed(chooser, &found->fatbin, entry, holder->has_modules, is_in_image))
        vec_push(chooser->ctx->arena, &found->kept, *entry);
    }
    found->loses_code = is_in_image && !found->reason &&
                        (was_recorded || found->kept.count < found->fatbin.entries.count);
  }
}

void choose_entries(Context *ctx, const Surveys *surveys, const ShrinkOptions *options) {
  EntryChooser chooser = {ctx, .options = options};
  vec_each(each, surveys) {
    const FatbinSurvey *survey = *each;
    chooser.has_unseen_image |= survey->has_unseen_image;
    each_fatbin(holder, found, survey) {
      if (found->is_linked) vec_push(ctx->arena, &chooser.images, &found->fatbin);
    }
    vec_each(id, &survey->linked_ids) map_add(ctx->arena, &chooser.linked_ids, *id);
    note_records(&chooser, survey);
  }
  vec_each(survey, surveys) choose_in(&chooser, *survey);
}
