// The back end that links inside this process, with nvJitLink, for one architecture. libcuweld uses
// it.
#include "device/private.h"

#include <string.h>

static bool prepare(Context *ctx, Backend *self, const Modules *modules, unsigned *oldest_arch) {
  (void)ctx, (void)self, (void)modules;
  *oldest_arch = 0;
  return true;
}

// Turns one fatbin entry into an input for nvJitLink. It is never given a whole fatbin, from which
// it would make its own choice.
static bool piece_of(Context *ctx, const Module *module, const FatbinEntry *entry,
                     JitPiece *piece) {
  static const PieceKind kinds[] = {
      [CODE_PTX] = PIECE_PTX, [CODE_CUBIN] = PIECE_CUBIN, [CODE_LTO] = PIECE_LTOIR};
  *piece = (JitPiece){kinds[entry->kind], module->name, entry->payload, entry->kind == CODE_LTO};
  if (entry->kind == CODE_LTO && entry->whole.size) piece->kind = PIECE_FATBIN;
  if (entry->kind == CODE_LTO)
    return !entry->whole.size || fatbin_of_entries(ctx, entry, 1, &piece->bytes);
  if (!fatbin_unpack(ctx, ctx->arena, module->name, entry, &piece->bytes)) return false;
  if (entry->kind == CODE_PTX)
    piece->bytes.data = (const uint8_t *)str_of_span(ctx->arena, piece->bytes);
  return true;
}

// Puts a cubin for another chip of the same family back into a fatbin. nvJitLink 13.0 takes
// sm_100's machine code for sm_103 only in that form.
static bool wrap_for_other_chip(Context *ctx, const FatbinEntry *entry, Arch target,
                                JitPiece *piece) {
  if (entry->kind != CODE_CUBIN || entry->arch.number == target.number ||
      !arch_cubin_runs_on(entry->arch, target.number))
    return true;
  piece->kind = PIECE_FATBIN;
  return fatbin_of_entries(ctx, entry, 1, &piece->bytes);
}

// Starts a link with its options. The modules' own come first, less those that the caller has also
// given, and the caller's follow.
static JitLinkJob start_job(Arena *arena, const JitlinkBackend *jitlink, Arch arch,
                            const Codegen *codegen) {
  JitLinkJob job = {0};
  Strings words = codegen_lto_words(arena, codegen, "");
  if (codegen->line_info) vec_push(arena, &words, "-lineinfo");
  vec_push(arena, &job.options, arch_name(arena, "-arch=sm_", arch));
  vec_each(word, &words) {
    bool is_given = false;
    vec_each(given, &jitlink->options)
      is_given |= str_starts(*word, "-Xptxas")
                      ? str_equal(*given, *word)
                      : strncmp(*given, *word, strcspn(*word, "=") + 1) == 0;
    if (!is_given) vec_push(arena, &job.options, *word);
  }
  strings_extend(arena, &job.options, &jitlink->options);
  return job;
}

// Tries one cubin in a link by itself. nvJitLink refuses a cubin for another chip as soon as it is
// added.
static bool takes_cubin(Context *ctx, void *linker, const Module *module, const FatbinEntry *cubin,
                        Arch target, bool *takes) {
  const JitlinkBackend *jitlink = linker;
  JitLinkJob job = start_job(ctx->arena, jitlink, target, &(Codegen){0});
  JitPiece piece;
  if (!piece_of(ctx, module, cubin, &piece)) return false;
  vec_push(ctx->arena, &job.pieces, piece);
  if (!nvjitlink_run(ctx, jitlink->libraries, &job)) return false;
  *takes = !job.refused;
  return true;
}

static CubinAcceptor acceptor(Backend *self) { return (CubinAcceptor){takes_cubin, self}; }

// Returns the link's architecture, with the suffix that this module needs.
static Arch target_of(const JitlinkBackend *jitlink, const Module *module) {
  Arch arch = jitlink->arch;
  while (!module_serves(module, arch) && arch_narrow(&arch)) continue;
  return arch;
}

// Compiles a module's PTX to a relocatable cubin. The result is empty if nvJitLink cannot do that,
// as before CUDA 13.
static Span assemble(Context *ctx, const JitlinkBackend *jitlink, const Module *module,
                     const FatbinEntry *entry) {
  Codegen codegen = codegen_of_module(ctx->arena, module);
  JitLinkJob job = start_job(ctx->arena, jitlink, target_of(jitlink, module), &codegen);
  JitPiece piece;
  if (!piece_of(ctx, module, entry, &piece)) return (Span){0};
  vec_push(ctx->arena, &job.options, "-r");
  vec_push(ctx->arena, &job.pieces, piece);
  return nvjitlink_run(ctx, jitlink->libraries, &job) ? job.code : (Span){0};
}

// Sets a module's `cubin`, from which its symbols are known. With `compile`, one is made from its
// PTX or its source if it has no machine code.
static bool show_module(Context *ctx, const JitlinkBackend *jitlink, Module *module, bool compile) {
  const FatbinEntry *entry = module_entry(module, CODE_CUBIN, target_of(jitlink, module));
  const FatbinEntry *ptx = module_entry(module, CODE_PTX, target_of(jitlink, module));
  if (entry) return (module->cubin = module_cubin(ctx, module, entry)) != NULL;
  if (!ptx && module_has(module, CODE_CUBIN)) return module_read_symbols(ctx, module);
  if (!compile) return true;
  Span code =
      ptx ? assemble(ctx, jitlink, module, ptx) : jitlink->compile_source(jitlink->data, module);
  if (!code.size) return !error_count(ctx);
  Cubin *cubin = arena_new(ctx->arena, Cubin);
  module->cubin = cubin;
  return cubin_read(ctx, module->name, code, cubin);
}

static bool show_symbols(Context *ctx, Backend *self, const Modules *modules, bool compile) {
  vec_each(module, modules) {
    if (!(*module)->cubin && !show_module(ctx, (JitlinkBackend *)self, *module, compile))
      return false;
  }
  return true;
}

// Whether a module's PTX must be assembled with options that the link as a whole may not have.
static bool has_own_options(const Codegen *codegen) {
  return codegen->ptxas.count || codegen->registers ||
         codegen->numerics[NUMERIC_FMAD] == SETTING_OFF;
}

// Adds one module of the image to the link. nvJitLink has one set of options for all its inputs. So
// LTO-IR that is kept out of the common LTO run, and PTX with options of its own, are given as the
// cubin that their own options made.
static bool add_module(Context *ctx, JitlinkBackend *jitlink, const Image *image, size_t index,
                       JitLinkJob *job) {
  Module *module = image->modules.items[index];
  const FatbinEntry *entry = image_entry(image, index, image->arches.items[0]);
  if (!entry) return true; // This is the device runtime, and it has no code for this GPU
  Codegen codegen = codegen_of_module(ctx->arena, module);
  bool needs_own = entry->kind == CODE_LTO ? image->apart[index]
                                           : entry->kind == CODE_PTX && has_own_options(&codegen);
  if (needs_own && !show_symbols(ctx, &jitlink->backend, &(Modules){&module, 1, 1}, true))
    return false;
  const Cubin *cubin = module->cubin;
  bool has_own = cubin && (entry->kind != CODE_LTO || needs_own) &&
                 arch_cubin_runs_on(cubin->arch, jitlink->arch.number) &&
                 arch_suffix_allows(image->arches.items[0], cubin->arch);
  JitPiece piece = {PIECE_CUBIN, module->name, .bytes = has_own ? cubin->elf.bytes : (Span){0}};
  if ((!has_own && !piece_of(ctx, module, entry, &piece)) ||
      !wrap_for_other_chip(ctx, entry, jitlink->arch, &piece))
    return false;
  vec_push(ctx->arena, &job->pieces, piece);
  if (piece.is_lto) strings_add_once(ctx->arena, &job->options, "-lto");
  if (needs_own && !has_own)
    report_fix(
        ctx,
        report(
            ctx, SEVERITY_WARNING, "options-differ",
            "%s loses the options that it was compiled with: nvJitLink has one set for all its %s",
            module->name, code_kind_name(entry->kind)),
        "add it as a cubin, or compile everything with the same options");
  if (!has_own || cubin->relocatable) return true;
  // nvJitLink would leave a finished cubin out of the link, and report success.
  report_fix(ctx,
             report(ctx, SEVERITY_ERROR, "unsupported-input",
                    "%s is not relocatable, so it cannot be linked with other code", module->name),
             "compile it with `nvcc -dc` or -rdc=true");
  return false;
}

// Looks for symbols that are defined twice before nvJitLink runs, unless every input is LTO-IR.
// nvJitLink crashes if two cubins define one symbol. If a cubin and LTO-IR do, it lets each use its
// own.
static bool find_duplicates(Context *ctx, Backend *self, const Image *image, const JitLinkJob *job,
                            ToolFindings *findings) {
  size_t others = 0;
  vec_each(piece, &job->pieces) others += !piece->is_lto;
  vec_each(module, &image->modules)
    others -= others && module_is_device_runtime(*module) &&
              image_entry(image, module_at, image->arches.items[0]);
  if (!others || job->pieces.count < 2) return true;
  if (!show_symbols(ctx, self, &image->modules, true)) return false;
  SymbolGraph graph = graph_build(ctx->arena, &image->modules);
  findings->failed = !report_duplicates(ctx, &graph);
  return true;
}

// Reports an input that is too new for this nvJitLink. That is checked after a success too, since
// nvJitLink may accept code of a later major release. Of a later cubin that it refuses, it says
// only "bad input".
static bool check_version(Context *ctx, const JitlinkBackend *jitlink, const Image *image,
                          const JitLinkJob *job, const ToolFindings *findings) {
  const Module *newest = NULL;
  vec_each(module, &image->modules) {
    if (job->refused && job->refused->name != (*module)->name) continue;
    if (!newest || module_toolkit(*module) > module_toolkit(newest)) newest = *module;
  }
  unsigned needs = newest ? module_toolkit(newest) : 0;
  bool is_older = findings->failed
                      ? job->outdated || findings->too_new || (job->refused && needs > job->version)
                      : needs / 10 > job->version / 10;
  if (!newest || !is_older) return true;
  const char *own = toolkit_version_text(ctx->arena, job->version);
  const char *needed =
      needs > job->version && (module_has(newest, CODE_CUBIN) || module_has(newest, CODE_PTX))
          ? str_format(ctx->arena, "%s or later", toolkit_version_text(ctx->arena, needs))
          : str_format(ctx->arena, "later than %s, as new as its compiler", own);
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "old-library", "%s needs nvJitLink %s, and %s is %s",
             newest->name, needed, jitlink->libraries->paths[LIBRARY_NVJITLINK], own);
  report_log(ctx, error, job->log);
  report_fix(ctx, error, "name a newer toolkit in CUWELD_CUDA_HOME");
  return false;
}

// Reports a target that this nvJitLink does not know, or LTO-IR for a newer GPU than the target.
static bool check_architecture(Context *ctx, const JitlinkBackend *jitlink, const Image *image,
                               const JitLinkJob *job, const ToolFindings *findings) {
  Arch arch = image->arches.items[0];
  bool is_fit = true;
  if (findings->unknown_arch) {
    report_fix(
        ctx,
        report(ctx, SEVERITY_ERROR, "old-library", "%s is nvJitLink %s, which does not know %s",
               jitlink->libraries->paths[LIBRARY_NVJITLINK],
               toolkit_version_text(ctx->arena, job->version), arch_name(ctx->arena, "sm_", arch)),
        "name a toolkit that has this GPU in CUWELD_CUDA_HOME: a newer one for a newer GPU");
    return false;
  }
  for (size_t i = 0; findings->errors.count && i < image->modules.count; i++)
    is_fit &= !report_lto_for_newer_gpu(ctx, image->modules.items[i], arch);
  return is_fit;
}

// Links once more with an empty PTX file added, to learn every undefined symbol. With LTO-IR alone,
// nvJitLink stops at the first one. Beside any other code, it names them all.
static bool name_all_undefined(Context *ctx, const JitlinkBackend *jitlink, JitLinkJob job,
                               ToolFindings *findings) {
  static const char empty[] = ".version 7.0\n.target sm_75\n.address_size 64\n";
  vec_each(piece, &job.pieces) {
    if (!piece->is_lto) return true;
  }
  vec_push(ctx->arena, &job.pieces, (JitPiece){PIECE_PTX, "empty", .bytes = span_of_text(empty)});
  if (!nvjitlink_run(ctx, jitlink->libraries, &job)) return false;
  log_read(ctx->arena, job.log, false, findings);
  return true;
}

static bool build(Context *ctx, Backend *self, const Plan *plan, const HostReach *reach,
                  BuiltImages *built) {
  (void)reach;
  JitlinkBackend *jitlink = (JitlinkBackend *)self;
  Image image = plan->images.items[0];
  JitLinkJob job = start_job(ctx->arena, jitlink, image.arches.items[0], &image.lto);
  ToolFindings *findings = &built->findings;
  bool ok = true;
  vec_each(module, &image.modules) ok = add_module(ctx, jitlink, &image, module_at, &job) && ok;
  if (!ok || !find_duplicates(ctx, self, &image, &job, findings)) return false;
  if (findings->failed) return true;
  if (!nvjitlink_run(ctx, jitlink->libraries, &job)) return false;
  log_read(ctx->arena, job.log, job.code.size, findings);
  if (job.refused)
    vec_push(ctx->arena, &findings->errors,
             str_format(ctx->arena, "it refused %s", job.refused->name));
  image.code = arena_copy(ctx->arena, &job.code, sizeof job.code);
  vec_push(ctx->arena, &built->images, image);
  return check_version(ctx, jitlink, &image, &job, findings) &&
         check_architecture(ctx, jitlink, &image, &job, findings) &&
         (!findings->undefined.count || name_all_undefined(ctx, jitlink, job, findings));
}

Backend jitlink_backend(void) {
  return (Backend){"nvJitLink", "compiler-output", NULL,  prepare,
                   acceptor,    show_symbols,      build, NULL};
}
