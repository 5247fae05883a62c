// Chooses the toolkit of a device link, and runs its programs side by side, through the cache. Each
// job runs in a temporary folder of its own.
#include "device/private.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

ToolRunner tool_runner_open(Context *ctx, const LinkOptions *options) {
  return (ToolRunner){options, .cache = cache_open(ctx, !options->no_cache, NULL)};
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

// Whether a toolkit has nvlink, is new enough for the modules, and is of the same major version as
// the CUDA that compiled the host objects.
static bool is_fit(Context *ctx, const Toolkit *toolkit, void *data) {
  const ToolRunner *tool_runner = data;
  unsigned major = tool_runner->compiler && tool_runner->compiler / 10 >= tool_runner->needed / 10
                       ? tool_runner->compiler / 10
                       : 0;
  return toolkit && toolkit_has_major(toolkit, major) &&
         (!toolkit->version || toolkit->version >= tool_runner->needed) &&
         toolkit_tool(ctx->arena, toolkit, "nvlink");
}

const Toolkit *tool_runner_choose(Context *ctx, ToolRunner *tool_runner, const Modules *modules) {
  const Module *newest = newest_module(modules);
  const char *home = tool_runner->options->cuda_home;
  Strings looked = {0};
  if (tool_runner->compiler > tool_runner->needed) tool_runner->needed = tool_runner->compiler;
  if (newest && module_toolkit(newest) > tool_runner->needed)
    tool_runner->needed = module_toolkit(newest);
  const Toolkit *toolkit = is_fit(ctx, tool_runner->preferred, tool_runner) ? tool_runner->preferred
                                                                            : tool_runner->toolkit;
  if (!is_fit(ctx, toolkit, tool_runner))
    toolkit = toolkit_search(ctx, home, is_fit, tool_runner, &looked);
  if (!toolkit && is_fit(ctx, tool_runner->fallback, tool_runner)) toolkit = tool_runner->fallback;
  if (!toolkit) toolkit = toolkit_try(ctx, home, "nvlink", tool_runner->needed);
  if (!toolkit) toolkit = toolkit_try(ctx, home, "nvlink", 0);
  if (toolkit && (!tool_runner->toolkit || !str_equal(toolkit->root, tool_runner->toolkit->root)))
    trace(ctx, "toolkit: CUDA %s in %s, from %s",
          toolkit_version_text(ctx->arena, toolkit->version), toolkit->root, toolkit->origin);
  return tool_runner->toolkit = toolkit;
}

void tool_runner_warn_of_major(Context *ctx, const ToolRunner *tool_runner) {
  const Toolkit *toolkit = tool_runner->toolkit;
  if (!toolkit || tool_runner->has_warned || toolkit_has_major(toolkit, tool_runner->compiler / 10))
    return;
  report_fix(ctx,
             report(ctx, SEVERITY_WARNING, "toolkit-crossed",
                    "the device code was compiled by CUDA %u, and is linked by CUDA %s in %s",
                    tool_runner->compiler / 10, toolkit_version_text(ctx->arena, toolkit->version),
                    toolkit->root),
             "name a toolkit of CUDA %u with --cuda-home", tool_runner->compiler / 10);
}

bool tool_runner_require_toolkit(Context *ctx, ToolRunner *tool_runner, const Modules *modules) {
  const Toolkit *toolkit = tool_runner_choose(ctx, tool_runner, modules);
  const Module *newest = newest_module(modules);
  if (!toolkit) return toolkit_find(ctx, tool_runner->options->cuda_home, "nvlink") != NULL;
  if (!is_too_old(toolkit, newest)) return true;
  // LTO-IR shows that it is too new, but not which CUDA made it, so its message names no version.
  if (!module_has(newest, CODE_CUBIN) && !module_has(newest, CODE_PTX))
    vec_each(entry, &newest->fatbin.entries) {
      if (report_lto_of_newer_toolkit(ctx, newest, entry, toolkit)) return false;
    }
  const char *version = toolkit_version_text(ctx->arena, module_toolkit(newest));
  Diagnostic *error = report(
      ctx, SEVERITY_ERROR, "toolkit-too-old",
      "%s was compiled by CUDA %s, which is newer than the toolkit, CUDA %s in %s", newest->name,
      version, toolkit_version_text(ctx->arena, toolkit->version), toolkit->root);
  report_fix(ctx, error, "name CUDA %s or newer with --cuda-home", version);
  return false;
}

static Digest job_key(const ToolRunner *tool_runner, const ToolJob *job, const char *program) {
  Digest key = cache_key("tool run 1");
  digest_add_text(&key, job->tool);
  digest_add_number(&key, tool_runner->toolkit->version);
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

static void store(ToolRunner *tool_runner, Digest key, const ToolJob *job) {
  uint64_t head[] = {job->succeeded, job->output.size};
  Span pieces[] = {span_of(head, sizeof head), job->output, span_of(job->log, strlen(job->log) + 1),
                   job->side_output};
  cache_put_joined(&tool_runner->cache, key, pieces, countof(pieces));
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

// --launcher puts a command in front of each run of ptxas, so that a shared cache or a build farm
// serves it. ptxas runs in a folder of its own, so the launcher's program is looked for from the
// current folder, and named by its full path.
bool launcher_add_words(Context *ctx, const LinkOptions *options, Strings *argv) {
  if (!options->launcher) return true;
  Strings words = {0};
  if (path_find_program(ctx->arena, options->launcher))
    vec_push(ctx->arena, &words, options->launcher); // Its path may hold a space
  else
    words = words_split(ctx->arena, span_of_text(options->launcher));
  if (!words.count) return true;
  const char *program = path_find_program(ctx->arena, words.items[0]);
  if (!program)
    return fail(ctx, "missing-tool", "cannot find the program `%s`, which --launcher names",
                words.items[0]);
  words.items[0] = path_absolute(ctx->arena, program);
  strings_extend(ctx->arena, argv, &words);
  return true;
}

static bool prepare(Context *ctx, ToolRunner *tool_runner, const ToolJob *job, const char *program,
                    Command *command) {
  const char *folder = str_format(ctx->arena, "%s-%zu", job->tool, tool_runner->runs++);
  *command = (Command){.folder = temp_path(ctx, folder)};
  if (!command->folder) return false;
  if (!folder_create(ctx->arena, command->folder, 0700))
    return fail(ctx, "cannot-write", "cannot write %s: %s", command->folder, strerror(errno));
  vec_each(input, &job->inputs) {
    if (!place_input(ctx, folder, input)) return false;
  }
  if (str_equal(job->tool, "ptxas") &&
      !launcher_add_words(ctx, tool_runner->options, &command->argv))
    return false;
  // A launcher may start a server, which must not be left with a folder that is soon gone.
  if (!command->argv.count)
    vec_push(ctx->arena, &command->env, str_format(ctx->arena, "TMPDIR=%s", command->folder));
  vec_push(ctx->arena, &command->argv, program);
  strings_extend(ctx->arena, &command->argv, &job->arguments);
  return true;
}

// Whether a job failed on undefined symbols. A link learns from such a failure and tries again, so
// it is cached like a success, and a rebuild need not repeat it.
static bool is_step_of_a_search(Arena *arena, const ToolJob *job) {
  ToolFindings findings = {0};
  log_read(arena, job->log, false, &findings);
  return findings.undefined.count;
}

// Reads a job's output, and checks that a cubin is whole. On a full disk the tools leave a short
// file and still exit with 0.
static bool read_output(Context *ctx, ToolJob *job, const Command *command) {
  Cubin cubin;
  if (!file_read(ctx->arena, path_join(ctx->arena, command->folder, TOOL_OUTPUT), &job->output))
    return fail(ctx, "tool-failed", "%s wrote nothing for %s", command->argv.items[0],
                job->subject);
  const char *name = str_format(ctx->arena, "%s's output for %s", job->tool, job->subject);
  return job->makes_text || cubin_read_header(ctx, name, job->output, &cubin);
}

// Reads the results of a command that has ended into its job, and stores them in the cache.
static bool collect(Context *ctx, ToolRunner *tool_runner, ToolJob *job, const Command *command,
                    Digest key) {
  if (WIFSIGNALED(command->status)) return command_report_failure(ctx, command, job->subject);
  job->succeeded = command_succeeded(command);
  job->log = command->output;
  job->output = job->side_output = (Span){0};
  if (job->succeeded && !read_output(ctx, job, command)) return false;
  file_read(ctx->arena, path_join(ctx->arena, command->folder, TOOL_SIDE_OUTPUT),
            &job->side_output);
  if (tool_runner->cache.folder && !job->uncacheable &&
      (job->succeeded || is_step_of_a_search(ctx->arena, job)))
    store(tool_runner, key, job);
  return true;
}

// A job that the cache does not hold.
typedef struct UncachedJob {
  ToolJob *job;
  const char *program;
  Digest key;
} UncachedJob;

typedef VEC(UncachedJob) UncachedJobs;

// The jobs of one call that the cache did not hold.
typedef struct JobBatch {
  Context *ctx;
  ToolRunner *tool_runner;
  Claims claims;
  UncachedJobs misses;
  Command *commands;    // One for each miss
  UncachedJobs refused; // The jobs that another link has claimed and is running
} JobBatch;

// Prepares a job's command, unless another link is running the same job or has just stored its
// result. A job is claimed only when it can start, so links that run side by side share out their
// jobs.
static bool open_job(void *data, size_t index) {
  JobBatch *batch = data;
  const UncachedJob *miss = &batch->misses.items[index];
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
  return prepare(batch->ctx, batch->tool_runner, miss->job, miss->program, &batch->commands[index]);
}

static bool close_job(void *data, size_t index) {
  JobBatch *batch = data;
  const UncachedJob *miss = &batch->misses.items[index];
  bool ok = collect(batch->ctx, batch->tool_runner, miss->job, &batch->commands[index], miss->key);
  claims_release(&batch->claims, miss->key);
  folder_remove(batch->commands[index].folder);
  return ok;
}

static bool run_misses(Context *ctx, ToolRunner *tool_runner, UncachedJobs misses) {
  JobBatch batch = {ctx, tool_runner, .refused = misses};
  bool ok = true;
  claims_open(&tool_runner->cache, &batch.claims);
  while (ok && batch.refused.count) {
    batch.misses = batch.refused;
    batch.refused = (UncachedJobs){0};
    batch.commands = arena_array(ctx->arena, Command, batch.misses.count);
    ok = commands_run_with(ctx, batch.commands, batch.misses.count,
                           (CommandSteps){open_job, close_job, &batch});
    if (ok && batch.refused.count) claims_await(&batch.claims, batch.refused.items[0].key);
  }
  claims_close(&batch.claims);
  return ok;
}

bool tool_runner_run(Context *ctx, ToolRunner *tool_runner, ToolJob *jobs, size_t count) {
  if (!count) return true;
  if (!tool_runner_require_toolkit(ctx, tool_runner, &(Modules){0})) return false;
  // The jobs hold all that they need, and their results will take as much memory again, so the
  // mapped inputs are released.
  files_release(ctx);
  UncachedJobs misses = {0};
  for (ToolJob *job = jobs; job < jobs + count; job++) {
    const char *program = toolkit_require_tool(ctx, tool_runner->toolkit, job->tool);
    if (!program) return false;
    double start = clock_ms();
    vec_each(word, &job->arguments)
      job->uncacheable |= strstr(*word, "-optf") || strstr(*word, "-options-file");
    Digest key = job_key(tool_runner, job, program);
    Span value;
    if (!job->uncacheable && cache_get(&tool_runner->cache, key, &value) && decode(value, job)) {
      trace_step(ctx, start, "%s: from the cache", job->subject);
      continue;
    }
    vec_push(ctx->arena, &misses, (UncachedJob){job, program, key});
  }
  return misses.count ? run_misses(ctx, tool_runner, misses) : !context_interrupted(ctx);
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
