#include "link/toolbox.h"

#include "base/buffer.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "format/words.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

Toolbox toolbox_open(Context *ctx, const LinkOptions *options) {
  return (Toolbox){ctx, options, .cache = cache_open(ctx, !options->no_cache, NULL)};
}

static void use_toolkit(Toolbox *toolbox, const Toolkit *toolkit) {
  toolbox->toolkit = toolkit;
  if (toolkit)
    trace(toolbox->ctx, "toolkit: CUDA %s in %s, from %s",
          toolkit_version_text(toolbox->ctx->arena, toolkit->version), toolkit->root,
          toolkit->origin);
}

const Toolkit *toolbox_toolkit(Toolbox *toolbox) {
  if (!toolbox->toolkit)
    use_toolkit(toolbox, toolkit_find(toolbox->ctx, toolbox->options->cuda_home, "nvlink"));
  return toolbox->toolkit;
}

// The oldest toolkit that reads an entry. PTX 9.N came with CUDA 13.N, and 8.N with 12.N or later.
static unsigned version_needed(const FatbinEntry *entry) {
  enum { LTO_OF_13_0 = 65, LTO_OF_13_1 = 66 };
  if (entry->kind == CODE_PTX && entry->major >= 8) return 10 * (entry->major + 4) + entry->minor;
  if (entry->kind == CODE_LTO && entry->minor >= LTO_OF_13_0)
    return entry->minor >= LTO_OF_13_1 ? 131 : 130;
  return 0;
}

static unsigned module_version(const Module *module) {
  unsigned version = module->cubin ? module->cubin->toolkit : 0;
  vec_each(entry, &module->fatbin.entries) {
    if (version_needed(entry) > version) version = version_needed(entry);
  }
  return version;
}

bool toolbox_suit(Toolbox *toolbox, const Modules *modules) {
  Context *ctx = toolbox->ctx;
  const Module *newest = NULL;
  vec_each(module, modules) {
    if (!newest || module_version(*module) > module_version(newest)) newest = *module;
  }
  const Toolkit *first = toolbox_toolkit(toolbox);
  unsigned needed = newest ? module_version(newest) : 0;
  if (!first || !first->version || first->version >= needed) return first != NULL;
  const Toolkit *newer = toolkit_try(ctx, toolbox->options->cuda_home, "nvlink", needed);
  if (newer) {
    use_toolkit(toolbox, newer);
    return true;
  }
  const char *version = toolkit_version_text(ctx->arena, needed);
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "toolkit-too-old",
             "%s was compiled by CUDA %s, which is newer than the toolkit, CUDA %s in %s",
             newest->name, version, toolkit_version_text(ctx->arena, first->version), first->root);
  report_fix(ctx, error, "name CUDA %s or newer with --cuda-home", version);
  return false;
}

static Digest job_key(const Toolbox *toolbox, const ToolJob *job, const char *program) {
  Digest key = cache_key("tool run 1");
  digest_add_text(&key, job->tool);
  digest_add_number(&key, toolbox->toolkit->version);
  digest_add_file_stamp(&key, program);
  digest_add_strings(&key, &job->arguments);
  vec_each(input, &job->inputs) {
    digest_add_text(&key, input->name);
    if (input->target)
      digest_add_file_stamp(&key, input->target);
    else
      digest_add(&key, input->bytes);
  }
  return key;
}

static Span encode(Arena *arena, const ToolJob *job) {
  Buffer value = {.arena = arena};
  buffer_add_u64(&value, job->succeeded);
  buffer_add_u64(&value, job->output.size);
  buffer_add_span(&value, job->output);
  buffer_add_string(&value, job->log);
  buffer_add_span(&value, job->side_output);
  return buffer_span(&value);
}

static bool decode(Span value, ToolJob *job) {
  Reader reader = reader_at(value, 0);
  job->succeeded = read_u64(&reader);
  job->output = read_bytes(&reader, read_u64(&reader));
  job->log = read_string(&reader);
  job->side_output = read_bytes(&reader, reader_left(&reader));
  return !reader.failed;
}

static bool place_input(Context *ctx, const char *folder, const ToolInput *input) {
  const char *name = path_join(ctx->arena, folder, input->name), *path = temp_path(ctx, name);
  if (!input->target) return temp_write(ctx, name, input->bytes);
  return (folder_create(ctx->arena, path_folder(ctx->arena, path), 0700) &&
          symlink(path_absolute(ctx->arena, input->target), path) == 0) ||
         fail(ctx, "cannot-write", "cannot write %s: %s", path, strerror(errno));
}

static bool prepare(Toolbox *toolbox, const ToolJob *job, const char *program, Command *command) {
  Context *ctx = toolbox->ctx;
  const char *folder = str_format(ctx->arena, "%s-%zu", job->tool, toolbox->runs++);
  *command = (Command){.folder = temp_path(ctx, folder)};
  if (!command->folder) return false;
  if (!folder_create(ctx->arena, command->folder, 0700))
    return fail(ctx, "cannot-write", "cannot write %s: %s", command->folder, strerror(errno));
  vec_each(input, &job->inputs) {
    if (!place_input(ctx, folder, input)) return false;
  }
  vec_push(ctx->arena, &command->argv, program);
  strings_extend(ctx->arena, &command->argv, &job->arguments);
  vec_push(ctx->arena, &command->env, str_format(ctx->arena, "TMPDIR=%s", command->folder));
  return true;
}

// A link goes on from these failures, so a rebuild must not have to run into them again.
static bool is_step_of_a_search(const ToolJob *job) {
  return strstr(job->log, "Undefined reference to") || strstr(job->log, "Unresolved extern");
}

static bool collect(Toolbox *toolbox, ToolJob *job, const Command *command, Digest key) {
  Context *ctx = toolbox->ctx;
  if (WIFSIGNALED(command->status)) return command_report_failure(ctx, command, job->subject);
  job->succeeded = command_succeeded(command);
  job->log = command->output;
  job->output = job->side_output = (Span){0};
  Cubin cubin;
  // On a full disk the tools leave a short file and still exit 0.
  if (job->succeeded &&
      (!file_read(ctx->arena, path_join(ctx->arena, command->folder, TOOL_OUTPUT), &job->output) ||
       !cubin_read_header(ctx,
                          str_format(ctx->arena, "%s's output for %s", job->tool, job->subject),
                          job->output, &cubin)))
    return job->output.data ? false
                            : fail(ctx, "tool-failed", "%s wrote nothing for %s",
                                   command->argv.items[0], job->subject);
  file_read(ctx->arena, path_join(ctx->arena, command->folder, TOOL_SIDE_OUTPUT),
            &job->side_output);
  if (toolbox->cache.folder && !job->uncacheable && (job->succeeded || is_step_of_a_search(job)))
    cache_put(&toolbox->cache, key, encode(ctx->arena, job));
  return true;
}

bool toolbox_run(Toolbox *toolbox, ToolJob *jobs, size_t count) {
  Context *ctx = toolbox->ctx;
  if (!count) return true;
  if (!toolbox_toolkit(toolbox)) return false;
  Command *commands = arena_array(ctx->arena, Command, count);
  Digest *keys = arena_array(ctx->arena, Digest, count);
  VEC(ToolJob *) missed = {0};
  for (ToolJob *job = jobs; job < jobs + count; job++) {
    const char *program = toolkit_require_tool(ctx, toolbox->toolkit, job->tool);
    if (!program) return false;
    double start = clock_ms();
    Digest key = keys[missed.count] = job_key(toolbox, job, program);
    Span value;
    if (!job->uncacheable && cache_get(&toolbox->cache, key, &value) && decode(value, job)) {
      trace_step(ctx, start, "%s: from the cache", job->subject);
      continue;
    }
    if (!prepare(toolbox, job, program, &commands[missed.count])) return false;
    vec_push(ctx->arena, &missed, job);
  }
  bool ok = commands_run(ctx, commands, missed.count);
  for (size_t i = 0; ok && i < missed.count; i++)
    ok = collect(toolbox, missed.items[i], &commands[i], keys[i]);
  return ok;
}

bool toolbox_report(Toolbox *toolbox, const ToolJob *job) {
  report_log(toolbox->ctx,
             report(toolbox->ctx, SEVERITY_ERROR, "tool-failed", "%s failed on %s", job->tool,
                    job->subject),
             job->log);
  return false;
}

static const FatbinEntry *newest_ptx(const Module *module) {
  const FatbinEntry *newest = NULL;
  vec_each(entry, &module->fatbin.entries) {
    if (entry->kind == CODE_PTX && (!newest || entry->arch.number > newest->arch.number))
      newest = entry;
  }
  return newest;
}

static bool assembly_job(Toolbox *toolbox, const Module *module, ToolJob *job) {
  Context *ctx = toolbox->ctx;
  const FatbinEntry *entry = newest_ptx(module);
  Span text;
  if (!fatbin_unpack(ctx, ctx->arena, module->name, entry, &text)) return false;
  Arch arch = entry->arch;
  if (arch.number < toolkit_oldest_arch(toolbox->toolkit))
    arch.number = toolkit_oldest_arch(toolbox->toolkit);
  *job = (ToolJob){"ptxas", .subject = str_format(ctx->arena, "the PTX of %s", module->name)};
  job->arguments = words_split(ctx->arena, span_of_text(entry->options));
  if (!strings_contain(&job->arguments, "--compile-only"))
    vec_push(ctx->arena, &job->arguments, "--compile-only");
  strings_add(ctx->arena, &job->arguments, arch_name(ctx->arena, "-arch=sm_", arch), "in.ptx", "-o",
              TOOL_OUTPUT);
  vec_push(ctx->arena, &job->inputs, (ToolInput){"in.ptx", text, NULL});
  return true;
}

bool toolbox_read_symbols(Toolbox *toolbox, const Modules *modules, bool assemble) {
  Context *ctx = toolbox->ctx;
  Modules pending = {0};
  vec_each(module, modules) {
    if (!module_read_symbols(ctx, *module)) return false;
    if (assemble && !(*module)->cubin && newest_ptx(*module))
      vec_push(ctx->arena, &pending, *module);
  }
  if (!pending.count) return true;
  ToolJob *jobs = arena_array(ctx->arena, ToolJob, pending.count);
  bool ok = toolbox_suit(toolbox, &pending);
  for (size_t i = 0; ok && i < pending.count; i++)
    ok = assembly_job(toolbox, pending.items[i], &jobs[i]);
  ok = ok && toolbox_run(toolbox, jobs, pending.count);
  for (size_t i = 0; ok && i < pending.count; i++) {
    Cubin *cubin = arena_new(ctx->arena, Cubin);
    ok = jobs[i].succeeded ? cubin_read(ctx, jobs[i].subject, jobs[i].output, cubin)
                           : toolbox_report(toolbox, &jobs[i]);
    cubin->toolkit = 0; // That is our ptxas's version, and not the module's
    pending.items[i]->cubin = cubin;
  }
  return ok;
}
