// Checks whether a device link of nvcc's is stale. Nothing in such a link tells which versions of
// its modules it was made from: a module's id survives edits, and linking changes its code. But
// nvlink gives the same code for the same inputs. So the link is made again, and the two are
// compared.
#include "device/private.h"

// The old and the new cubin for one architecture of the image.
typedef struct Comparison {
  Arch arch;
  bool debug;
  Cubin old, new;
  bool is_same;
} Comparison;

typedef VEC(Comparison) Comparisons;

// Whether a toolkit of this version writes `recorded` into its cubins. CUDA 12.9 writes the cubins
// of its newest architectures as 12.8 does.
static bool is_release(unsigned toolkit, unsigned recorded) {
  return toolkit == recorded || (recorded == 128 && toolkit == 129);
}

// Whether this toolkit may be the one that made the link. One without its headers does not tell its
// version, so it is tried too.
static bool may_have_made(Context *ctx, const Toolkit *toolkit, void *version) {
  return toolkit && (!toolkit->version || is_release(toolkit->version, *(unsigned *)version)) &&
         toolkit_tool(ctx->arena, toolkit, "nvlink");
}

static const Toolkit *find_maker(Context *ctx, const ToolRunner *hints, unsigned version) {
  if (may_have_made(ctx, hints->preferred, &version)) return hints->preferred;
  const Toolkit *found =
      toolkit_search(ctx, hints->options->cuda_home, may_have_made, &version, &(Strings){0});
  return found || !may_have_made(ctx, hints->fallback, &version) ? found : hints->fallback;
}

static bool is_code_or_data(const ElfSection *section) {
  return str_listed(section->name,
                    ".text.* .nv.constant* .nv.global* .nv.shared* .nv.local* .nv.info.*");
}

// Returns a digest of a cubin's code and data, and of the relocations and symbols that belong to
// them. Debug data and the notes that hold the tools' command lines are left out.
static Digest digest_of_code(Context *ctx, const Cubin *cubin) {
  const ElfFile *elf = &cubin->elf;
  ElfSymbols symbols = {0};
  Digest digest = {0};
  elf_symbols(ctx, elf, SHT_SYMTAB, &symbols);
  vec_each(section, &elf->sections) {
    const ElfSection *target = elf_section_at(elf, section->header.sh_info);
    for (size_t i = 0; target && is_code_or_data(target) && i < elf_relocation_count(section);
         i++) {
      Elf64_Rela relocation = elf_relocation(section, i);
      uint64_t index = ELF64_R_SYM(relocation.r_info);
      digest_add_text(&digest, index < symbols.count ? symbols.items[index].name : "");
      relocation.r_info = ELF64_R_TYPE(relocation.r_info);
      digest_add(&digest, span_of(&relocation, sizeof relocation));
    }
    if (!is_code_or_data(section)) continue;
    digest_add_text(&digest, section->name);
    digest_add_number(&digest, section->header.sh_size);
    digest_add(&digest, section->data);
  }
  vec_each(symbol, &symbols) {
    const ElfSection *section = elf_section_at(elf, symbol->section);
    if (!section || !is_code_or_data(section)) continue;
    digest_add_text(&digest, symbol->name);
    digest_add_number(&digest, symbol->value);
    digest_add_number(&digest, symbol->size);
  }
  return digest;
}

static void compare(Context *ctx, Comparison *comparison, Span code) {
  comparison->is_same =
      cubin_read_header(ctx, "the new image", code, &comparison->new) &&
      digest_equal(digest_of_code(ctx, &comparison->old), digest_of_code(ctx, &comparison->new));
}

static void add_input(Arena *arena, ToolJob *job, ToolInput input) {
  vec_push(arena, &job->inputs, input);
  vec_push(arena, &job->arguments, input.name);
}

// Makes the job for the run of nvlink that nvcc would start. Returns false if the toolkit lacks a
// file that the run needs.
static bool job_like_nvccs(Context *ctx, const ToolRunner *tool_runner,
                           const RecheckRequest *request, const Comparison *comparison,
                           ToolJob *job) {
  Arena *arena = ctx->arena;
  const LinkOptions *options = request->options;
  ToolInput runtime = {"libcudadevrt.a", .target = tool_runner->device_runtime};
  ToolInput nvvm = {"nvvm/lib64/libnvvm.so",
                    .target = toolkit_library(arena, tool_runner->preferred, "libnvvm.so")};
  bool has_runtime = false;
  if (!runtime.target)
    runtime.target = toolkit_library(arena, tool_runner->preferred, runtime.name);
  *job = (ToolJob){"nvlink", .subject = arch_name(arena, "the check of the device link for sm_",
                                                  comparison->arch)};
  strings_add(arena, &job->arguments, "-m64", "-cpu-arch=X86_64",
              arch_name(arena, "-arch=sm_", comparison->arch), "-o", TOOL_OUTPUT);
  strings_extend(arena, &job->arguments, &options->nvlink);
  if (comparison->debug) strings_add_once(arena, &job->arguments, "-g");
  vec_each(object, &request->objects) {
    const Module *module = request->modules.items[object_at];
    ToolInput input = {str_format(arena, "object-%zu.o", object_at), object->bytes, NULL};
    ElfFile holder;
    if (object->holds_more && elf_read(ctx, module->name, object->bytes, &holder))
      input.bytes = nvlink_object_of_one(arena, module, &holder);
    has_runtime |= module_is_device_runtime(module);
    add_input(arena, job, module_is_device_runtime(module) ? runtime : input);
  }
  if (!options->lto) return !has_runtime || runtime.target;
  Codegen codegen = codegen_of_ptxas(arena, &options->ptxas);
  Strings words = codegen_lto_words(arena, &codegen, "-Xnvvm=");
  if (!has_runtime) add_input(arena, job, runtime);
  vec_push(arena, &job->inputs, nvvm);
  strings_add(arena, &job->arguments, "-dlto", "-nvvmpath=nvvm");
  strings_extend(arena, &job->arguments, &words);
  return runtime.target && nvvm.target;
}

// The first try gives nvlink the host objects themselves, as nvcc does.
static bool link_objects(Context *ctx, ToolRunner *tool_runner, const RecheckRequest *request,
                         Comparisons *all, ToolFindings *findings) {
  ToolJob *jobs = arena_array(ctx->arena, ToolJob, all->count);
  vec_each(each, all) {
    if (!job_like_nvccs(ctx, tool_runner, request, each, &jobs[each_at])) return false;
  }
  if (!tool_runner_run(ctx, tool_runner, jobs, all->count)) return false;
  vec_each(each, all) {
    const ToolJob *job = &jobs[each_at];
    ToolFindings said = {0};
    log_read(ctx->arena, job->log, job->succeeded, &said);
    // A warning that a module lacks the architecture is no failure here, since the old link had it
    // too.
    said.failed = !job->succeeded;
    findings_add(ctx->arena, findings, &said);
    if (job->succeeded) compare(ctx, each, job->output);
  }
  return true;
}

static void add_keys(Arena *arena, const Map *map, Strings *keys) {
  for (size_t i = 0; i < map->capacity; i++)
    if (map->slots[i].key) vec_push(arena, keys, map->slots[i].key);
}

static Strings kernels_and_variables(Context *ctx, const Cubin *cubin) {
  ImageOutline outline = {0};
  Strings names = {0};
  outline_add_cubin(ctx, cubin, &outline);
  add_keys(ctx->arena, &outline.kernels, &names);
  add_keys(ctx->arena, &outline.variables, &names);
  strings_sort(&names);
  return names;
}

// The second try keeps every kernel and variable that the old image has. The first may have kept
// fewer: nvlink leaves out those that no object on its line refers to, and the old link's line may
// have had further objects with no module.
static bool link_keeping_all(Context *ctx, ToolRunner *tool_runner, const RecheckRequest *request,
                             Comparisons *all, ToolFindings *findings) {
  Arena *arena = ctx->arena;
  VEC(NvlinkRun *) runs = {0};
  VEC(Comparison *) tried = {0};
  Image image = {request->modules, .options = request->options,
                 .strategy = request->options->lto ? STRATEGY_LTO : STRATEGY_PLAIN};
  Arches gpus = {0};
  vec_each(each, all) {
    if (!each->is_same) arches_add(arena, &gpus, each->arch);
  }
  if (!accept_cubins(ctx, nvlink_acceptor(tool_runner), &request->modules, &gpus)) return false;
  vec_each(each, all) {
    Strings *kept = arena_new(arena, Strings), had = kernels_and_variables(ctx, &each->old);
    Strings has = kernels_and_variables(ctx, &each->new);
    if (each->is_same || (each->new.elf.sections.count &&strings_equal(&had, &has))) continue;
    NvlinkRun run = {each->arch, codegen_of_ptxas(arena, &request->options->ptxas),
                     .options = request->options, .only_kept = kept};
    strings_extend(arena, kept, &had);
    vec_each(module, &request->modules) {
      const FatbinEntry *entry = image_entry(&image, module_at, each->arch);
      if (entry) vec_push(arena, &run.pieces, (LinkPiece){*module, *entry, false});
      strings_extend(arena, kept, &(*module)->host_patterns);
    }
    vec_push(arena, &runs, arena_copy(arena, &run, sizeof run));
    vec_push(arena, &tried, each);
  }
  if (!nvlink_run(ctx, tool_runner, runs.items, runs.count)) return false;
  if (runs.count) *findings = (ToolFindings){0};
  vec_each(run, &runs) {
    findings_add(arena, findings, &(*run)->findings);
    if (!(*run)->findings.failed) compare(ctx, tried.items[run_at], (*run)->output);
  }
  return true;
}

static RecheckOutcome outcome_of(const Comparisons *all, const ToolFindings *findings) {
  RecheckOutcome outcome = RECHECK_OUTCOME_SAME;
  vec_each(each, all) {
    if (each->is_same) continue;
    if (findings->failed) return RECHECK_OUTCOME_FAILS;
    if (each->old.toolkit != each->new.toolkit ||
        !str_equal(cubin_tool_version(&each->old), cubin_tool_version(&each->new)))
      return RECHECK_OUTCOME_NO_TOOLKIT;
    outcome = RECHECK_OUTCOME_OTHER_CODE;
  }
  return outcome;
}

// Whether a module is from a newer toolkit than `version`, the old link's. nvlink refuses such
// code, so it must have been compiled after that link.
static bool has_newer_code(Context *ctx, const Modules *modules, unsigned version) {
  vec_each(module, modules) {
    module_read_symbols(ctx, *module);
    if (module_toolkit(*module) > version && !is_release(module_toolkit(*module), version))
      return true;
  }
  return false;
}

Recheck recheck_image(Context *job, const RecheckRequest *request) {
  Context *ctx = context_aside(job);
  Comparisons all = {0};
  unsigned version = 0;
  vec_each(entry, &request->image->entries) {
    Comparison comparison = {entry->arch, .debug = entry->debug};
    if (entry->kind != CODE_CUBIN) continue;
    if (!entry_read_header(ctx, request->image, entry, &comparison.old))
      return (Recheck){.outcome = RECHECK_OUTCOME_OTHER_CODE};
    if (comparison.old.toolkit > version) version = comparison.old.toolkit;
    vec_push(ctx->arena, &all, comparison);
  }
  if (!all.count) return (Recheck){.outcome = RECHECK_OUTCOME_SAME};
  ToolRunner tool_runner = {request->tool_runner->options, request->tool_runner->cache,
                            .device_runtime = request->device_runtime,
                            .preferred = find_maker(ctx, request->tool_runner, version)};
  ToolFindings findings = {0};
  tool_runner.toolkit = tool_runner.preferred;
  if (!tool_runner.preferred ||
      (request->objects.count && !link_objects(ctx, &tool_runner, request, &all, &findings)) ||
      !link_keeping_all(ctx, &tool_runner, request, &all, &findings))
    return (Recheck){.outcome = version && has_newer_code(ctx, &request->modules, version)
                                    ? RECHECK_OUTCOME_OTHER_CODE
                                    : RECHECK_OUTCOME_NO_TOOLKIT};
  return (Recheck){outcome_of(&all, &findings), findings.undefined};
}
