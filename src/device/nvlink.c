// Prepares and carries out runs of nvlink. nvlink is given one file for each module, which holds
// only the fatbin entry that was chosen. That way it cannot pass over a module for want of an
// architecture, or read only the first module of an object that `ld -r` made.
#include "device/private.h"

#include <stdlib.h>
#include <string.h>

static Strings kernels_and_variables(Arena *arena, const Image *image) {
  Strings names = {0};
  vec_each(module, &image->modules) {
    for (size_t i = 0; (*module)->cubin && i < (*module)->cubin->symbols.count; i++) {
      const DeviceSymbol *symbol = (*module)->cubin->symbols.items[i];
      if (symbol->defined && symbol->kind != DEVICE_FUNCTION) vec_push(arena, &names, symbol->name);
    }
  }
  return names;
}

// Returns the kernels and variables that the link must keep, or NULL if it keeps them all.
static const Strings *symbols_to_keep(Arena *arena, const Plan *plan, const Image *image,
                                      const ArchGap *gap) {
  if (!gap && !plan->dropped.count) return NULL;
  Strings all = gap ? gap->kept : kernels_and_variables(arena, image);
  Strings *kept = arena_new(arena, Strings);
  Map dropped = {0};
  vec_each(name, &plan->dropped) map_add(arena, &dropped, *name);
  vec_each(name, &all) {
    if (!map_has(&dropped, *name)) vec_push(arena, kept, *name);
  }
  return gap || kept->count < all.count ? kept : NULL;
}

NvlinkRun nvlink_plain_run(Arena *arena, const Plan *plan, const Image *whole, Arch arch) {
  Image image = image_for_arch(arena, whole, arch);
  const ArchGap *gap = image_gap(&image, arch);
  NvlinkRun run = {arch, image.lto, .options = image.options,
                   .only_kept = symbols_to_keep(arena, plan, &image, gap)};
  if (gap) run.blanks = gap->blanks;
  vec_each(module, &image.modules) {
    const FatbinEntry *entry = image_entry(&image, module_at, arch);
    vec_push(arena, &run.pieces,
             (LinkPiece){*module, entry ? *entry : (FatbinEntry){0}, image.apart[module_at]});
  }
  return run;
}

static void add_names(OutObject *object, const char *section, const Strings *names) {
  Buffer *data = &object_add_section(object, section, SHT_PROGBITS, SHF_ALLOC, 1)->data;
  vec_each(name, names) buffer_add_string(data, *name);
  buffer_grow(data, 1);
}

static const char *module_id(Arena *arena, size_t index) {
  return str_format(arena, "_module_%zu", index);
}

// The sections in which nvcc lists the kernels (K), variables (D) and constants (C) that an
// object's host code refers to, apart for external (E) and internal (I) names.
static const char *const list_names[] = {".nvHRKE", ".nvHRKI", ".nvHRDE",
                                         ".nvHRDI", ".nvHRCE", ".nvHRCI"};

// Wraps a fatbin in a host object like nvcc's. If fatbins are given bare, a link that is only
// partly LTO loses the functions that the code outside LTO calls. `lists` has one list for each of
// `list_names`, or is NULL.
static Span host_object(Arena *arena, Span fatbin, const char *name, const Strings *lists) {
  OutObject object = object_empty(arena);
  Strings id = {&name, 1, 1};
  add_names(&object, "__nv_module_id", &id);
  buffer_add_span(&object_add_section(&object, "__nv_relfatbin", SHT_PROGBITS, SHF_ALLOC, 8)->data,
                  fatbin);
  // nvlink silently passes over an object without this section.
  buffer_grow(&object_add_section(&object, ".nvFatBinSegment", SHT_PROGBITS, SHF_ALLOC, 8)->data,
              24);
  for (size_t i = 0; lists && i < countof(list_names); i++)
    add_names(&object, list_names[i], &lists[i]);
  return object_bytes(&object);
}

Span nvlink_object_of_one(Arena *arena, const Module *module, const ElfFile *holder) {
  Strings lists[countof(list_names)] = {{0}};
  bool has_lists = false;
  for (size_t i = 0; i < countof(list_names); i++) {
    const ElfSection *section = elf_section(holder, list_names[i]);
    has_lists |= section != NULL;
    for (Reader names = reader_at(section ? section->data : (Span){0}, 0);
         reader_left(&names) && !names.failed;) {
      const char *name = read_string(&names);
      if (*name) vec_push(arena, &lists[i], name);
    }
  }
  return host_object(arena, module->fatbin.bytes, module->id, has_lists ? lists : NULL);
}

// Adds one module's code to an nvlink job, as a host object. Kernels are dropped by leaving them
// out of the objects' lists of host references, which match whole names where -kernels-used matches
// substrings. The first object holds the lists for all.
static bool add_piece(Context *ctx, const NvlinkRun *run, size_t index, ToolJob *job) {
  FatbinEntry entry = run->pieces.items[index].entry;
  if (!entry.arch.number) { // Bare LTO-IR has no entry that names an architecture
    entry.arch = run->arch;
    entry.whole = (Span){0};
  }
  Arena scratch = {.on_exhausted = ctx->arena->on_exhausted};
  Context quiet = {.arena = &scratch};
  Span fatbin, object = {0};
  if (fatbin_of_entries(&quiet, &entry, 1, &fatbin)) {
    Strings lists[countof(list_names)] = {{0}};
    for (size_t i = 0; run->only_kept && !job->inputs.count && i < countof(lists); i++)
      lists[i] = *run->only_kept;
    object =
        host_object(&scratch, fatbin, module_id(&scratch, index), run->only_kept ? lists : NULL);
    object.data = arena_copy(ctx->arena, object.data, object.size);
  }
  report_copies(ctx, &quiet.diagnostics);
  arena_free(&scratch);
  if (!object.size) return false;
  const char *name = str_format(ctx->arena, "module-%zu.o", index);
  vec_push(ctx->arena, &job->inputs, (ToolInput){name, object, NULL});
  vec_push(ctx->arena, &job->arguments, name);
  return true;
}

// Makes a file appear under `name` in the job's folder. If `path` is NULL, the toolkit's library of
// that name is used.
static bool add_file(Context *ctx, const ToolRunner *tool_runner, const char *name,
                     const char *path, ToolJob *job) {
  if (!path) path = toolkit_library(ctx->arena, tool_runner->toolkit, path_base(name));
  vec_push(ctx->arena, &job->inputs, (ToolInput){name, .target = path});
  return path ||
         fail(ctx, "missing-tool", "link-time optimisation needs %s, which the toolkit in %s lacks",
              path_base(name), tool_runner->toolkit->root);
}

// Adds what a job needs for LTO. nvlink wants libnvvm in lib64 of the folder that it is given,
// where some installs do not keep it, so the job's own folder gets a link there.
static bool add_lto(Context *ctx, const ToolRunner *tool_runner, const Codegen *codegen,
                    ToolJob *job) {
  Strings words = codegen_lto_words(ctx->arena, codegen, "-Xnvvm=");
  strings_add(ctx->arena, &job->arguments, "-dlto", "-nvvmpath=nvvm");
  strings_extend(ctx->arena, &job->arguments, &words);
  return add_file(ctx, tool_runner, "nvvm/lib64/libnvvm.so", NULL, job);
}

// Adds the user's -Xnvlink options. As with nvcc, a comma divides options. nvlink runs in a folder
// of its own, so paths are made absolute. A job that names such a file is not cached, since the key
// does not cover what is in it.
static void add_user_options(Arena *arena, const LinkOptions *options, ToolJob *job) {
  vec_each(list, &options->nvlink) {
    Strings words =
        str_split(arena, *list, str_starts(*list, "-") && !strchr(*list, '=') ? ", " : "");
    vec_each(word, &words) {
      const char *equals = strchr(*word, '='), *path = equals ? equals + 1 : *word;
      if (!equals && str_starts(*word, "-L")) path += 2;
      bool names_file = path[0] != '-' && (path_is_file(path) || path_is_folder(path));
      job->uncacheable |= names_file;
      vec_push(arena, &job->arguments,
               names_file ? str_format(arena, "%.*s%s", (int)(path - *word), *word,
                                       path_absolute(arena, path))
                          : *word);
    }
  }
}

static ToolJob start_job(Arena *arena, const NvlinkRun *run) {
  ToolJob job = {"nvlink", .subject = arch_name(arena, "the device link for sm_", run->arch),
                 .makes_text = run->makes_ptx};
  strings_add(arena, &job.arguments, "-m64", "-cpu-arch=X86_64",
              arch_name(arena, "-arch=sm_", run->arch),
              run->only_kept ? "-use-host-info" : "-ignore-host-info", "-o", TOOL_OUTPUT);
  return job;
}

// Makes the job that carries out a run. An LTO link always gets libcudadevrt.a, because one that is
// only partly LTO fails without it, even if it needs nothing from it.
static bool link_job(Context *ctx, const ToolRunner *tool_runner, const NvlinkRun *run,
                     ToolJob *job) {
  bool lto = false, debug = false;
  vec_each(piece, &run->pieces) {
    lto |= piece->entry.kind == CODE_LTO;
    debug |= piece->entry.debug;
  }
  *job = start_job(ctx->arena, run);
  strings_add(ctx->arena, &job->arguments, "--register-link-binaries", TOOL_SIDE_OUTPUT);
  if (debug && !strings_contain(&run->options->nvlink, "-g"))
    vec_push(ctx->arena, &job->arguments, "-g");
  if (run->makes_ptx) vec_push(ctx->arena, &job->arguments, "-emit-ptx");
  vec_each(piece, &run->pieces) {
    if (piece->entry.kind && !(lto && module_is_device_runtime(piece->module)) &&
        !add_piece(ctx, run, piece_at, job))
      return false;
  }
  add_user_options(ctx->arena, run->options, job);
  if (lto) vec_push(ctx->arena, &job->arguments, "libcudadevrt.a");
  return !lto || (add_lto(ctx, tool_runner, &run->lto, job) &&
                  add_file(ctx, tool_runner, "libcudadevrt.a", tool_runner->device_runtime, job));
}

static Codegen codegen_of_lone(Arena *arena, const LonePiece *lone) {
  Codegen own = codegen_of_module(arena, lone->piece->module);
  if (lone->piece->entry.kind != CODE_LTO) return own;
  Codegen line = codegen_of_ptxas(arena, &lone->options->ptxas);
  return codegen_under(arena, own, &line);
}

// Makes the job that compiles one piece by itself: ptxas for PTX, and `nvlink -r` for LTO-IR.
static bool lone_job(Context *ctx, const ToolRunner *tool_runner, const LonePiece *lone,
                     bool makes_ptx, ToolJob *job) {
  Arena *arena = ctx->arena;
  const char *name = lone->piece->module->name;
  Codegen own = codegen_of_lone(arena, lone);
  if (lone->piece->entry.kind == CODE_PTX) {
    Span text;
    if (!fatbin_unpack(ctx, arena, name, &lone->piece->entry, &text)) return false;
    *job = ptxas_job(arena, str_format(arena, "the PTX of %s", name), text, lone->arch, &own,
                     PTXAS_RELOCATABLE);
    return true;
  }
  NvlinkRun alone = {lone->arch, .pieces = {lone->piece, 1, 1}, .makes_ptx = makes_ptx};
  *job = start_job(arena, &alone);
  job->subject = str_format(arena, "the LTO-IR of %s", name);
  vec_push(arena, &job->arguments, "-r");
  if (makes_ptx) vec_push(arena, &job->arguments, "-emit-ptx");
  return add_piece(ctx, &alone, 0, job) && add_lto(ctx, tool_runner, &own, job);
}

// Whether a job has compiled LTO-IR that reads another module's __constant__ data. nvlink's cubin
// then has no relocations for that data, and would read it at wrong addresses. ptxas makes a right
// cubin from the PTX.
static bool reads_outside_constants(Context *ctx, const LonePiece *lone, const ToolJob *job) {
  Cubin cubin;
  if (!job->succeeded || lone->piece->entry.kind != CODE_LTO ||
      !cubin_read(context_aside(ctx), job->subject, job->output, &cubin))
    return false;
  vec_each(symbol, &cubin.symbols) {
    if (!(*symbol)->defined && (*symbol)->space == SPACE_CONSTANT) return true;
  }
  return false;
}

// Whether LTO has failed because it dropped the target's suffix, and so compiled for sm_90 where
// sm_90a was asked for.
static bool has_lost_suffix(const ToolFindings *findings, Arch arch) {
  return arch.suffix && arches_contain(&findings->lacking_targets, (Arch){.number = arch.number});
}

static bool lone_has_lost_suffix(Arena *arena, const LonePiece *lone, const ToolJob *job) {
  ToolFindings findings = {0};
  log_read(arena, job->log, job->succeeded, &findings);
  return lone->piece->entry.kind == CODE_LTO && has_lost_suffix(&findings, lone->arch);
}

// Returns the PTX that LTO has written, with `arch` in its .target directive.
static Span with_target(Arena *arena, Span ptx, Arch arch) {
  static const char directive[] = "\n.target ";
  const char *text = str_of_span(arena, ptx), *target = strstr(text, directive);
  if (!target) return ptx;
  target += strlen(directive);
  return span_of_text(str_format(arena, "%.*s%s%s", (int)(target - text), text,
                                 arch_name(arena, "sm_", arch), target + strcspn(target, ", \n")));
}

// Compiles one piece of LTO-IR in two steps: nvlink writes PTX, and ptxas assembles that.
static bool compile_through_ptx(Context *ctx, ToolRunner *tool_runner, const LonePiece *lone,
                                ToolJob *job) {
  if (!lone_job(ctx, tool_runner, lone, true, job) || !tool_runner_run(ctx, tool_runner, job, 1))
    return false;
  if (!job->succeeded) return true;
  Codegen own = codegen_of_lone(ctx->arena, lone);
  *job = ptxas_job(ctx->arena, job->subject, with_target(ctx->arena, job->output, lone->arch),
                   lone->arch, &own, PTXAS_RELOCATABLE);
  return tool_runner_run(ctx, tool_runner, job, 1);
}

const ToolJob *compile_lone_pieces(Context *ctx, ToolRunner *tool_runner, const LonePieces *lones) {
  ToolJob *jobs = arena_array(ctx->arena, ToolJob, lones->count + 1);
  vec_each(lone, lones) {
    if (!lone_job(ctx, tool_runner, lone, false, &jobs[lone_at])) return NULL;
  }
  if (!tool_runner_run(ctx, tool_runner, jobs, lones->count)) return NULL;
  vec_each(lone, lones) {
    if ((reads_outside_constants(ctx, lone, &jobs[lone_at]) ||
         lone_has_lost_suffix(ctx->arena, lone, &jobs[lone_at])) &&
        !compile_through_ptx(ctx, tool_runner, lone, &jobs[lone_at]))
      return NULL;
  }
  return jobs;
}

// Turns the run's empty definitions into PTX, and adds that as the run's last piece.
static LinkPiece *add_empty_definitions(Arena *arena, const ToolRunner *tool_runner,
                                        NvlinkRun *run) {
  static const Module blanks = {.name = "cuweld's blank definitions"};
  Span text = empty_definitions_text(arena, &run->blanks, run->arch, tool_runner->toolkit->version);
  FatbinEntry entry = {CODE_PTX, run->arch, .payload = text, .size = text.size};
  run->blanks = (EmptyDefinitions){0};
  vec_push(arena, &run->pieces, (LinkPiece){&blanks, .entry = entry});
  return vec_last(&run->pieces);
}

static bool report_unreadable(Context *ctx, const ToolRunner *tool_runner, const LinkPiece *piece,
                              Arch arch) {
  return report_lto_of_newer_toolkit(ctx, piece->module, &piece->entry, tool_runner->toolkit) ||
         report_lto_for_newer_gpu(ctx, piece->module, arch);
}

bool nvlink_report_unreadable(Context *ctx, const ToolRunner *tool_runner, const NvlinkRun *run) {
  bool any = false;
  for (size_t i = 0; run->findings.errors.count && i < run->pieces.count; i++)
    any |= report_unreadable(ctx, tool_runner, &run->pieces.items[i], run->arch);
  return any;
}

// Compiles to relocatable cubins the pieces that cannot go into a run as they are: its empty
// definitions, and LTO-IR whose options differ from the run's, which is compiled with its own.
static bool compile_apart(Context *ctx, ToolRunner *tool_runner, NvlinkRun *const *runs,
                          size_t count) {
  LonePieces lones = {0};
  for (size_t i = 0; i < count; i++) {
    NvlinkRun *run = runs[i];
    const LinkPiece *blanks =
        run->blanks.count ? add_empty_definitions(ctx->arena, tool_runner, run) : NULL;
    vec_each(piece, &run->pieces) {
      if (piece == blanks || (piece->is_apart && piece->entry.kind == CODE_LTO))
        vec_push(ctx->arena, &lones, (LonePiece){piece, run->arch, run->options});
    }
  }
  const ToolJob *jobs = compile_lone_pieces(ctx, tool_runner, &lones);
  if (!jobs) return false;
  vec_each(lone, &lones) {
    if (!jobs[lone_at].succeeded)
      return !report_unreadable(ctx, tool_runner, lone->piece, lone->arch) &&
             report_refused_job(ctx, &jobs[lone_at]);
    lone->piece->entry = (FatbinEntry){CODE_CUBIN, lone->arch, .payload = jobs[lone_at].output};
  }
  return true;
}

// Returns nvlink's text with the modules' own names in place of the temporary ones, such as
// module-3.o.
static const char *with_real_names(Arena *arena, const NvlinkRun *run, const char *line) {
  Buffer text = {.arena = arena};
  for (const char *at = NULL; (at = strstr(line, "module-"));) {
    char *end = NULL;
    size_t index = strtoul(at + strlen("module-"), &end, 10);
    bool ours = *end == '.' && index < run->pieces.count;
    buffer_add(&text, line, (size_t)((ours ? at : end) - line));
    if (ours) buffer_add_text(&text, run->pieces.items[index].module->name);
    line = ours ? end + 1 + strspn(end + 1, "abcdefghijklmnopqrstuvwxyz") : end;
  }
  buffer_add_text(&text, line);
  return buffer_text(&text);
}

// Fails a run in which nvlink left out a module. nvlink's side output lists the modules that it
// linked, whether or not their symbols can be read. A run that makes PTX writes no such list.
static void check_modules(Arena *arena, NvlinkRun *run, const ToolJob *job) {
  Map linked = {0};
  Strings words = str_split(arena, str_of_span(arena, job->side_output), "()\n");
  vec_each(word, &words) {
    map_add(arena, &linked, *word);
    run->findings.used_device_runtime |= module_is_device_runtime(&(Module){.id = *word});
  }
  vec_each(input, &job->inputs) {
    const char *index = str_after(input->name, "module-");
    if (!job->succeeded || run->makes_ptx || !index ||
        map_has(&linked, module_id(arena, strtoul(index, NULL, 10))))
      continue;
    run->findings.failed = true;
    vec_push(arena, &run->findings.errors,
             str_format(arena, "it left out %s", with_real_names(arena, run, input->name)));
  }
}

static bool run_all(Context *ctx, ToolRunner *tool_runner, NvlinkRun *const *runs, size_t count) {
  ToolJob *jobs = arena_array(ctx->arena, ToolJob, count);
  if (!compile_apart(ctx, tool_runner, runs, count)) return false;
  for (size_t i = 0; i < count; i++)
    if (!link_job(ctx, tool_runner, runs[i], &jobs[i])) return false;
  if (!tool_runner_run(ctx, tool_runner, jobs, count)) return false;
  for (size_t i = 0; i < count; i++) {
    runs[i]->output = jobs[i].output;
    runs[i]->findings = (ToolFindings){0};
    check_modules(ctx->arena, runs[i], &jobs[i]);
    log_read(ctx->arena, with_real_names(ctx->arena, runs[i], jobs[i].log), jobs[i].succeeded,
             &runs[i]->findings);
  }
  return true;
}

// Repeats a run in which LTO dropped the suffix of its target, and then refused the instructions
// that need it. This time LTO only writes PTX, which ptxas assembles for the full target. That
// cubin is then linked with the other pieces.
static bool link_lto_through_ptx(Context *ctx, ToolRunner *tool_runner, NvlinkRun *run) {
  static const Module optimized = {.name = "the output of LTO"};
  Arena *arena = ctx->arena;
  NvlinkRun text = *run, rest = *run;
  text.makes_ptx = true;
  if (!run_all(ctx, tool_runner, &(NvlinkRun *){&text}, 1)) return false;
  if (text.findings.failed) return true;
  ToolJob job = ptxas_job(arena, optimized.name, with_target(arena, text.output, run->arch),
                          run->arch, &run->lto, PTXAS_RELOCATABLE);
  if (!tool_runner_run(ctx, tool_runner, &job, 1)) return false;
  run->findings = (ToolFindings){0};
  log_read(arena, job.log, job.succeeded, &run->findings);
  if (!job.succeeded) return true;
  rest.pieces.count = rest.pieces.capacity = 0;
  vec_each(piece, &run->pieces) {
    if (piece->entry.kind != CODE_LTO) vec_push(arena, &rest.pieces, *piece);
  }
  vec_push(arena, &rest.pieces,
           (LinkPiece){&optimized, .entry = {CODE_CUBIN, run->arch, .payload = job.output}});
  if (!run_all(ctx, tool_runner, &(NvlinkRun *){&rest}, 1)) return false;
  findings_add(arena, &run->findings, &rest.findings);
  run->output = rest.output;
  return true;
}

bool nvlink_run(Context *ctx, ToolRunner *tool_runner, NvlinkRun *const *runs, size_t count) {
  if (!run_all(ctx, tool_runner, runs, count)) return false;
  for (size_t i = 0; i < count; i++)
    if (has_lost_suffix(&runs[i]->findings, runs[i]->arch) &&
        !link_lto_through_ptx(ctx, tool_runner, runs[i]))
      return false;
  return true;
}

// Tries one cubin in a link by itself. nvlink only warns of a cubin that it does not take, so the
// run succeeds either way and the cache keeps the answer.
static bool takes_cubin(Context *ctx, void *tool_runner, const Module *module,
                        const FatbinEntry *cubin, Arch target, bool *takes) {
  NvlinkRun run = {target, .pieces = {&(LinkPiece){module, .entry = *cubin}, 1, 1}};
  ToolJob job = start_job(ctx->arena, &run);
  job.subject =
      str_format(ctx->arena, "the trial of %s code for %s",
                 arch_name(ctx->arena, "sm_", cubin->arch), arch_name(ctx->arena, "sm_", target));
  vec_push(ctx->arena, &job.arguments, "-r");
  if (!add_piece(ctx, &run, 0, &job) || !tool_runner_run(ctx, tool_runner, &job, 1)) return false;
  log_read(ctx->arena, job.log, job.succeeded, &run.findings);
  *takes = !run.findings.failed;
  return true;
}

CubinAcceptor nvlink_acceptor(ToolRunner *tool_runner) {
  return (CubinAcceptor){takes_cubin, tool_runner};
}
