// nvlink is given one file for each module, holding the one entry that was chosen. That way it
// cannot pass over a module for want of an architecture, or read only the first module of an `ld
// -r` file.
#include "link/nvlink.h"

#include "base/path.h"
#include "format/object_writer.h"

#include <stdlib.h>
#include <string.h>

static void add_names(OutObject *object, const char *section, const Strings *names) {
  Buffer *data = &object_add_section(object, section, SHT_PROGBITS, SHF_ALLOC, 1)->data;
  vec_each(name, names) buffer_add_string(data, *name);
  buffer_grow(data, 1);
}

static const char *module_id(Arena *arena, size_t index) {
  return str_format(arena, "_module_%zu", index);
}

// Each fatbin goes into a host object like nvcc's. Given bare, a link that is partly LTO loses what
// the other part calls. The lists of names are how a kernel is dropped, since they match whole
// names where -kernels-used matches parts.
static Span host_object(Arena *arena, Span fatbin, size_t index, const Strings *kernels) {
  OutObject object = object_empty(arena);
  Strings all = {0}, id = {0}, none = {0};
  vec_push(arena, &all, "*");
  vec_push(arena, &id, module_id(arena, index));
  add_names(&object, "__nv_module_id", &id);
  buffer_add_span(&object_add_section(&object, "__nv_relfatbin", SHT_PROGBITS, SHF_ALLOC, 8)->data,
                  fatbin);
  // nvlink silently passes over an object without this section.
  buffer_grow(&object_add_section(&object, ".nvFatBinSegment", SHT_PROGBITS, SHF_ALLOC, 8)->data,
              24);
  if (kernels) {
    add_names(&object, ".nvHRKE", index ? &none : kernels);
    add_names(&object, ".nvHRKI", index ? &none : kernels);
    static const char *const variables[] = {".nvHRDE", ".nvHRDI", ".nvHRCE", ".nvHRCI"};
    for (size_t i = 0; i < countof(variables); i++) add_names(&object, variables[i], &all);
  }
  return object_bytes(&object);
}

static bool add_piece(Context *ctx, const NvlinkRequest *request, size_t index, ToolJob *job) {
  FatbinEntry entry = request->pieces.items[index].entry;
  if (!entry.arch.number) { // Bare LTO-IR does not say what it is for
    entry.arch = request->arch;
    entry.whole = (Span){0};
  }
  Span fatbin;
  if (!fatbin_of_entries(ctx, &entry, 1, &fatbin)) return false;
  const char *name = str_format(ctx->arena, "module-%zu.o", index);
  vec_push(ctx->arena, &job->inputs,
           (ToolInput){name, host_object(ctx->arena, fatbin, index, request->only_kernels), NULL});
  vec_push(ctx->arena, &job->arguments, name);
  return true;
}

// nvlink wants libnvvm in lib64 of the folder it is given, where some installs do not keep it. A
// link that is partly LTO fails without libcudadevrt.a, even if it needs nothing from it.
static bool add_lto(Toolbox *toolbox, ToolJob *job) {
  Arena *arena = toolbox->ctx->arena;
  const char *nvvm = toolkit_library(arena, toolbox->toolkit, "libnvvm.so");
  const char *runtime = toolbox->device_runtime
                            ? toolbox->device_runtime
                            : toolkit_library(arena, toolbox->toolkit, "libcudadevrt.a");
  if (!nvvm || !runtime)
    return fail(toolbox->ctx, "missing-tool",
                "link-time optimisation needs %s, which the toolkit in %s lacks",
                nvvm ? "libcudadevrt.a" : "libnvvm.so", toolbox->toolkit->root);
  vec_push(arena, &job->inputs, (ToolInput){"nvvm/lib64/libnvvm.so", .target = nvvm});
  vec_push(arena, &job->inputs, (ToolInput){"libcudadevrt.a", .target = runtime});
  strings_add(arena, &job->arguments, "libcudadevrt.a", "-dlto", "-nvvmpath=nvvm");
  return true;
}

// As with nvcc, a comma divides options. nvlink runs in a folder of its own, so paths are made
// absolute, and the cache cannot know what is in them.
static void add_user_options(Toolbox *toolbox, ToolJob *job) {
  Arena *arena = toolbox->ctx->arena;
  vec_each(list, &toolbox->options->nvlink) {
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

bool nvlink_job(Toolbox *toolbox, const NvlinkRequest *request, ToolJob *job) {
  Arena *arena = toolbox->ctx->arena;
  bool lto = false, debug = false;
  vec_each(piece, &request->pieces) {
    lto |= piece->entry.kind == CODE_LTO;
    debug |= piece->entry.debug;
  }
  *job = (ToolJob){"nvlink", .subject = arch_name(arena, "the device link for sm_", request->arch)};
  strings_add(arena, &job->arguments, "-m64", "-cpu-arch=X86_64",
              arch_name(arena, "-arch=sm_", request->arch),
              request->only_kernels ? "-use-host-info" : "-ignore-host-info", "-o", TOOL_OUTPUT,
              "--register-link-binaries", TOOL_SIDE_OUTPUT);
  if (debug) vec_push(arena, &job->arguments, "-g");
  for (size_t i = 0; i < request->pieces.count; i++)
    if (!(lto && request->pieces.items[i].is_device_runtime) &&
        !add_piece(toolbox->ctx, request, i, job))
      return false;
  add_user_options(toolbox, job);
  return !lto || add_lto(toolbox, job);
}

static const char *with_real_names(Arena *arena, const NvlinkRequest *request, const char *line) {
  Buffer text = {.arena = arena};
  for (const char *at = NULL; (at = strstr(line, "module-"));) {
    char *end = NULL;
    size_t index = strtoul(at + strlen("module-"), &end, 10);
    bool ours = *end == '.' && index < request->pieces.count;
    buffer_add(&text, line, (size_t)((ours ? at : end) - line));
    if (ours) buffer_add_text(&text, request->pieces.items[index].name);
    line = ours ? end + 1 + strspn(end + 1, "abcdefghijklmnopqrstuvwxyz") : end;
  }
  buffer_add_text(&text, line);
  return buffer_text(&text);
}

// What stands in quotes after `lead`, or NULL.
static const char *quoted_after(Arena *arena, const char *line, const char *lead) {
  const char *start = strstr(line, lead);
  if (!start || *(start += strlen(lead)) != '\'') return NULL;
  return str_of_span(arena, span_of(start + 1, strcspn(start + 1, "'")));
}

static unsigned number_after(const char *line, const char *lead) {
  const char *start = strstr(line, lead);
  return start ? (unsigned)strtoul(start + strlen(lead), NULL, 10) : 0;
}

static bool read_known_error(Arena *arena, const char *line, NvlinkFindings *findings) {
  static const char *const undefined[] = {"Undefined reference to ", "Unresolved extern function ",
                                          "Unresolved extern variable "};
  for (size_t i = 0; i < countof(undefined); i++) {
    const char *name = quoted_after(arena, line, undefined[i]);
    if (name) strings_add_once(arena, &findings->undefined, name);
    if (name) return true;
  }
  RegisterFault fault = {
      quoted_after(arena, line, "entry function "), quoted_after(arena, line, "calls function "),
      number_after(line, "max regcount of "), number_after(line, "with regcount of ")};
  if (fault.kernel && fault.callee) vec_push(arena, &findings->registers, fault);
  bool duplicate = strstr(line, "Multiple definition of"),
       overflow = strstr(line, "too much global constant data");
  findings->duplicates |= duplicate;
  findings->constant_overflow |= overflow;
  return (fault.kernel && fault.callee) || duplicate || overflow ||
         strstr(line, "merge_elf failed") || strstr(line, "elfLink fatbinary error");
}

static void read_line(Arena *arena, const char *line, bool succeeded, NvlinkFindings *findings) {
  const char *kernel = quoted_after(arena, line, "Stack size for entry function ");
  // These are warnings to nvlink, though a module's code is then missing from the image.
  bool loses_code = strstr(line, "not found in") || strstr(line, "Skipping incompatible");
  findings->failed |= loses_code;
  if (kernel)
    strings_add_once(arena, &findings->unknown_stacks, kernel);
  else if (!succeeded && read_known_error(arena, line, findings))
    strings_add_once(arena, &findings->explained, line);
  else if (strstr(line, "so doing partial LTO"))
    return;
  else if (!succeeded || loses_code)
    strings_add_once(arena, &findings->errors, line);
  else
    strings_add_once(arena, strstr(line, "warning") ? &findings->warnings : &findings->remarks,
                     line);
}

// The side output lists the modules that were linked, whether or not their symbols can be read.
static void check_modules(Arena *arena, const NvlinkRequest *request, const ToolJob *job,
                          NvlinkFindings *findings) {
  Map linked = {0};
  Strings words = str_split(arena, str_of_span(arena, job->side_output), "()\n");
  vec_each(word, &words) map_add(arena, &linked, *word);
  vec_each(input, &job->inputs) {
    const char *index = str_after(input->name, "module-");
    if (!index || map_has(&linked, module_id(arena, strtoul(index, NULL, 10)))) continue;
    findings->failed = true;
    strings_add_once(
        arena, &findings->errors,
        str_format(arena, "it left out %s", with_real_names(arena, request, input->name)));
  }
}

void nvlink_read_log(Arena *arena, const NvlinkRequest *request, const ToolJob *job,
                     NvlinkFindings *findings) {
  findings->failed |= !job->succeeded;
  if (job->succeeded) check_modules(arena, request, job, findings);
  findings->used_device_runtime |= span_contains(job->side_output, "_cuda_device_runtime_");
  Strings lines = str_split(arena, job->log, "\n");
  vec_each(line, &lines)
    read_line(arena, with_real_names(arena, request, *line), job->succeeded, findings);
}
