// Runs NVIDIA's tools side by side, through the cache.
#include "device/private.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

Toolbox toolbox_open(Context *ctx, const LinkOptions *options) {
  return (Toolbox){options, .cache = cache_open(ctx, !options->no_cache, NULL)};
}

static const Module *newest_module(const Modules *modules) {
  const Module *newest = NULL;
  vec_each(module, modules) {
    if (!newest || module_toolkit(*module) > module_toolkit(newest)) newest = *module;
  }
  return newest;
}

static bool is_too_old(const Toolkit *toolkit, const Module *module) {
  return module && toolkit->version && toolkit->version < module_toolkit(module);
}

static bool is_fit(Context *ctx, const Toolkit *toolkit, void *data) {
  const Toolbox *toolbox = data;
  unsigned major = toolbox->compiler && toolbox->compiler / 10 >= toolbox->needed / 10
                       ? toolbox->compiler / 10
                       : 0;
  return toolkit && toolkit_has_major(toolkit, major) &&
         (!toolkit->version || toolkit->version >= toolbox->needed) &&
         toolkit_tool(ctx->arena, toolkit, "nvlink");
}

const Toolkit *toolbox_choose(Context *ctx, Toolbox *toolbox, const Modules *modules) {
  const Module *newest = newest_module(modules);
  const char *home = toolbox->options->cuda_home;
  Strings looked = {0};
  if (toolbox->compiler > toolbox->needed) toolbox->needed = toolbox->compiler;
  if (newest && module_toolkit(newest) > toolbox->needed) toolbox->needed = module_toolkit(newest);
  const Toolkit *toolkit =
      is_fit(ctx, toolbox->preferred, toolbox) ? toolbox->preferred : toolbox->toolkit;
  if (!is_fit(ctx, toolkit, toolbox)) toolkit = toolkit_search(ctx, home, is_fit, toolbox, &looked);
  if (!toolkit && is_fit(ctx, toolbox->fallback, toolbox)) toolkit = toolbox->fallback;
  if (!toolkit) toolkit = toolkit_try(ctx, home, "nvlink", toolbox->needed);
  if (!toolkit) toolkit = toolkit_try(ctx, home, "nvlink", 0);
  if (toolkit && (!toolbox->toolkit || !str_equal(toolkit->root, toolbox->toolkit->root)))
    trace(ctx, "toolkit: CUDA %s in %s, from %s",
          toolkit_version_text(ctx->arena, toolkit->version), toolkit->root, toolkit->origin);
  return toolbox->toolkit = toolkit;
}

void toolbox_warn_of_major(Context *ctx, const Toolbox *toolbox) {
  const Toolkit *toolkit = toolbox->toolkit;
  if (!toolkit || toolbox->has_warned || toolkit_has_major(toolkit, toolbox->compiler / 10)) return;
  report_fix(ctx,
             report(ctx, SEVERITY_WARNING, "toolkit-crossed",
                    "the device code was compiled by CUDA %u, and is linked by CUDA %s in %s",
                    toolbox->compiler / 10, toolkit_version_text(ctx->arena, toolkit->version),
                    toolkit->root),
             "name a toolkit of CUDA %u with --cuda-home", toolbox->compiler / 10);
}

bool toolbox_suit(Context *ctx, Toolbox *toolbox, const Modules *modules) {
  const Toolkit *toolkit = toolbox_choose(ctx, toolbox, modules);
  const Module *newest = newest_module(modules);
  if (!toolkit) return toolkit_find(ctx, toolbox->options->cuda_home, "nvlink") != NULL;
  if (!is_too_old(toolkit, newest)) return true;
  const char *version = toolkit_version_text(ctx->arena, module_toolkit(newest));
  Diagnostic *error = report(
      ctx, SEVERITY_ERROR, "toolkit-too-old",
      "%s was compiled by CUDA %s, which is newer than the toolkit, CUDA %s in %s", newest->name,
      version, toolkit_version_text(ctx->arena, toolkit->version), toolkit->root);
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

static void store(Toolbox *toolbox, Digest key, const ToolJob *job) {
  uint64_t head[] = {job->succeeded, job->output.size};
  Span pieces[] = {span_of(head, sizeof head), job->output, span_of(job->log, strlen(job->log) + 1),
                   job->side_output};
  cache_put_joined(&toolbox->cache, key, pieces, countof(pieces));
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

static bool prepare(Context *ctx, Toolbox *toolbox, const ToolJob *job, const char *program,
                    Command *command) {
  const char *folder = str_format(ctx->arena, "%s-%zu", job->tool, toolbox->runs++);
  *command = (Command){.folder = temp_path(ctx, folder)};
  if (!command->folder) return false;
  if (!folder_create(ctx->arena, command->folder, 0700))
    return fail(ctx, "cannot-write", "cannot write %s: %s", command->folder, strerror(errno));
  vec_each(input, &job->inputs) {
    if (!place_input(ctx, folder, input)) return false;
  }
  if (str_equal(job->tool, "ptxas") && !launcher_add_words(ctx, toolbox->options, &command->argv))
    return false;
  // A launcher may start a server, which must not be left with a folder that is soon gone.
  if (!command->argv.count)
    vec_push(ctx->arena, &command->env, str_format(ctx->arena, "TMPDIR=%s", command->folder));
  vec_push(ctx->arena, &command->argv, program);
  strings_extend(ctx->arena, &command->argv, &job->arguments);
  return true;
}

// A link goes on from these failures, so a rebuild must not have to run into them again.
static bool is_step_of_a_search(Arena *arena, const ToolJob *job) {
  Findings findings = {0};
  log_read(arena, job->log, false, &findings);
  return findings.undefined.count;
}

// On a full disk the tools leave a short file and still exit 0.
static bool read_output(Context *ctx, ToolJob *job, const Command *command) {
  Cubin cubin;
  if (!file_read(ctx->arena, path_join(ctx->arena, command->folder, TOOL_OUTPUT), &job->output))
    return fail(ctx, "tool-failed", "%s wrote nothing for %s", command->argv.items[0],
                job->subject);
  const char *name = str_format(ctx->arena, "%s's output for %s", job->tool, job->subject);
  return job->makes_text || cubin_read_header(ctx, name, job->output, &cubin);
}

static bool collect(Context *ctx, Toolbox *toolbox, ToolJob *job, const Command *command,
                    Digest key) {
  if (WIFSIGNALED(command->status)) return command_report_failure(ctx, command, job->subject);
  job->succeeded = command_succeeded(command);
  job->log = command->output;
  job->output = job->side_output = (Span){0};
  if (job->succeeded && !read_output(ctx, job, command)) return false;
  file_read(ctx->arena, path_join(ctx->arena, command->folder, TOOL_SIDE_OUTPUT),
            &job->side_output);
  if (toolbox->cache.folder && !job->uncacheable &&
      (job->succeeded || is_step_of_a_search(ctx->arena, job)))
    store(toolbox, key, job);
  return true;
}

// A job that the cache does not hold.
typedef struct Miss {
  ToolJob *job;
  const char *program;
  Digest key;
} Miss;

typedef VEC(Miss) Misses;

typedef struct Batch {
  Context *ctx;
  Toolbox *toolbox;
  Claims claims;
  Misses misses;
  Command *commands; // One for each miss
  Misses refused;    // Those that another link is running
} Batch;

// A job is claimed only when it can start, so links that run side by side share out their jobs.
static bool open_job(void *data, size_t index) {
  Batch *batch = data;
  const Miss *miss = &batch->misses.items[index];
  Span value;
  ClaimAnswer answer =
      miss->job->uncacheable ? CLAIM_GRANTED : claims_take(&batch->claims, miss->key, &value);
  if (answer == CLAIM_REFUSED) {
    vec_push(batch->ctx->arena, &batch->refused, *miss);
    return true;
  }
  if (answer == CLAIM_NEEDLESS && decode(value, miss->job)) {
    trace(batch->ctx, "%s: from the cache, where another link has put it", miss->job->subject);
    return true;
  }
  return prepare(batch->ctx, batch->toolbox, miss->job, miss->program, &batch->commands[index]);
}

static bool close_job(void *data, size_t index) {
  Batch *batch = data;
  const Miss *miss = &batch->misses.items[index];
  bool ok = collect(batch->ctx, batch->toolbox, miss->job, &batch->commands[index], miss->key);
  claims_release(&batch->claims, miss->key);
  folder_remove(batch->commands[index].folder);
  return ok;
}

static bool run_misses(Context *ctx, Toolbox *toolbox, Misses misses) {
  Batch batch = {ctx, toolbox, .refused = misses};
  bool ok = true;
  claims_open(&toolbox->cache, &batch.claims);
  while (ok && batch.refused.count) {
    batch.misses = batch.refused;
    batch.refused = (Misses){0};
    batch.commands = arena_array(ctx->arena, Command, batch.misses.count);
    ok = commands_run_with(ctx, batch.commands, batch.misses.count,
                           (CommandSteps){open_job, close_job, &batch});
    if (ok && batch.refused.count) claims_await(&batch.claims, batch.refused.items[0].key);
  }
  claims_close(&batch.claims);
  return ok;
}

bool toolbox_run(Context *ctx, Toolbox *toolbox, ToolJob *jobs, size_t count) {
  if (!count) return true;
  if (!toolbox_suit(ctx, toolbox, &(Modules){0})) return false;
  files_release(ctx); // The jobs hold all that they need, and their results take as much room again
  Misses misses = {0};
  for (ToolJob *job = jobs; job < jobs + count; job++) {
    const char *program = toolkit_require_tool(ctx, toolbox->toolkit, job->tool);
    if (!program) return false;
    double start = clock_ms();
    vec_each(word, &job->arguments)
      job->uncacheable |= strstr(*word, "-optf") || strstr(*word, "-options-file");
    Digest key = job_key(toolbox, job, program);
    Span value;
    if (!job->uncacheable && cache_get(&toolbox->cache, key, &value) && decode(value, job)) {
      trace_step(ctx, start, "%s: from the cache", job->subject);
      continue;
    }
    vec_push(ctx->arena, &misses, (Miss){job, program, key});
  }
  return misses.count ? run_misses(ctx, toolbox, misses) : !context_interrupted(ctx);
}

ToolJob ptxas_job(Arena *arena, const char *subject, Span text, Arch arch, const Codegen *codegen,
                  PtxasForm form) {
  ToolJob job = {"ptxas", subject, .arguments = codegen_ptxas_words(arena, codegen)};
  if (form != PTXAS_RUNNABLE)
    vec_push(arena, &job.arguments,
             form == PTXAS_WHOLE ? "--extensible-whole-program" : "--compile-only");
  strings_add(arena, &job.arguments, arch_name(arena, "-arch=sm_", arch), "in.ptx", "-o",
              TOOL_OUTPUT);
  vec_push(arena, &job.inputs, (ToolInput){"in.ptx", text, NULL});
  return job;
}

bool report_refused_job(Context *ctx, const ToolJob *job) {
  report_log(ctx,
             report(ctx, SEVERITY_ERROR, "tool-failed", "%s failed on %s", job->tool, job->subject),
             job->log);
  return false;
}
