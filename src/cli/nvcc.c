// cuweld in the place of an nvcc that the hook has stopped. nvcc does its own work, while cuweld
// watches its runs of nvlink (nvlink.c). If one of those fails, or an option asks for cuweld's
// link, nvcc is ended there. cuweld then makes the device link from the objects that nvcc has
// compiled, and if the line is a host link, a second run of nvcc does that with cuweld's object.
#include "cli/cli.h"

#include "driver/driver.h"

#include "runtime/hook/hook.h"

#include <stdio.h>
#include <stdlib.h>

// One line of nvcc's, and what has come of it so far.
typedef struct NvccJob {
  Cli *cli;
  Command command; // nvcc as it was called
  ReachedNvcc line;
  const char *explicit_nvcc; // The value of EXPLICIT_NVCC_VARIABLE, or NULL
  bool has_run;              // nvcc has run once, and has printed its warnings about the line
  const char *fault;         // Why nvcc's link will not do. NULL if an option asks for cuweld's
  const char *failure;       // What nvlink said, if it failed
  int status;                // nvcc's exit status, after that failure
} NvccJob;

// Makes the command for another run of nvcc, on the words `first` and then the line as it is now,
// with objects in place of the sources that have been compiled.
static bool command_again(NvccJob *job, Strings first, Command *command) {
  Context *ctx = job->cli->ctx;
  Strings words = reached_words(ctx->arena, &job->line, job->has_run);
  strings_extend(ctx->arena, &first, &words);
  if (!nvcc_line_fit(ctx, &first)) return false;
  *command = (Command){{job->command.argv.items, 1, 0},
                       command_environment(job->cli),
                       .program = job->command.program};
  strings_extend(ctx->arena, &command->argv, &first);
  strings_extend(ctx->arena, &command->env, &job->command.env);
  // nvcc's variables of options are unset, since their words are now on the line.
  strings_add(ctx->arena, &command->env, NVCC_VARIABLES);
  return true;
}

// Ends the job as nvcc would have ended it. If its nvlink has failed already, that failure is
// shown. Otherwise nvcc runs, unwatched.
static int leave_to_nvcc(NvccJob *job) {
  Command command = job->command;
  if (job->failure) {
    fputs(job->failure, stderr);
    return job->status;
  }
  if (job->has_run && !command_again(job, (Strings){0}, &command)) return EXIT_FAILURE;
  return finish_with(job->cli, &command);
}

static void note_mended(const NvccJob *job, const DeviceStep *step) {
  Context *ctx = job->cli->ctx;
  if (!job->fault) return;
  report(ctx, SEVERITY_NOTE, "link-mended",
         "cuweld made the device link of %s, since nvcc's own %s", step->output, job->fault);
}

// Says that the device link was left to nvcc because of `obstacle`, and returns `status`, which is
// nvcc's. It is a note only for a -dlink step that worked without the options which the user gave
// cuweld. A host link says for itself what it does with nvcc's device link.
static int note_left(const NvccJob *job, const char *obstacle, int status) {
  Context *ctx = job->cli->ctx;
  if (status || job->fault || job->line.links_host || !options_take_links(&job->cli->link))
    trace(ctx, "the device link is left to nvcc, since cuweld does not take %s", obstacle);
  else
    report(ctx, SEVERITY_NOTE, "link-left",
           "nvcc makes this device link, without cuweld's options, since cuweld does not take %s",
           obstacle);
  return status;
}

// Has nvcc run the host link as always, with cuweld's object where its own device link would be.
// Only the host link shows whether a placeholder can be resolved, so the note that the link was
// mended waits for its success. Under -run the note comes first, before the program's output.
static int link_host(NvccJob *job, const DeviceStep *step, Span product) {
  Context *ctx = job->cli->ctx;
  const char *object = product.size ? temp_write(ctx, "nvcc_device_link.o", product) : NULL;
  bool runs = nvcc_find(&job->line.arguments, "-run");
  Strings first = {0};
  Command command;
  vec_push(ctx->arena, &first, "--no-device-link");
  if (object) vec_push(ctx->arena, &first, object);
  if ((product.size && !object) || !command_again(job, first, &command)) return EXIT_FAILURE;
  if (runs) note_mended(job, step);
  int status = finish_with(job->cli, &command);
  if (!runs && status == EXIT_SUCCESS) note_mended(job, step);
  return status;
}

// Makes the line's device link in nvcc's place. A -dlink step's is written to its output, and any
// other goes on to the host link.
static int make_link(NvccJob *job) {
  Cli *cli = job->cli;
  Context *ctx = cli->ctx;
  // Notes on the line's options are shown only to a user who has asked for cuweld's link.
  DeviceStep step = reached_step(job->fault ? context_aside(ctx) : ctx, &job->line, &cli->link);
  // No cuweld will see the host link that follows this -dlink step, so it may leave no placeholder.
  bool is_last = !job->line.links_host && str_equal(job->explicit_nvcc, EXPLICIT_NVCC_ALONE);
  if (is_explaining() && !job->line.links_host) {
    step.may_wait &= !is_last;
    if (job->explicit_nvcc) return run_device_step(cli, &step);
  }
  step.lacks_modules = is_explaining() && job->line.links_host; // The host link will explain it all
  Context *attempt = context_aside(ctx);
  StepProduct product;
  bool ok = make_device_step(attempt, &step, &product);
  if (ok && product.is_placeholder && is_last) {
    step.may_wait = false;
    ok = make_device_step(attempt = context_aside(ctx), &step, &product);
  }
  if (product.has_unknown_input) {
    if (!temp_path(ctx, "")) return EXIT_FAILURE; // A temporary folder makes cuweld outlive nvcc
    return note_left(job, "one of its inputs", leave_to_nvcc(job));
  }
  report_all(ctx, &attempt->diagnostics);
  if (!ok) return EXIT_FAILURE;
  if (job->line.links_host) return link_host(job, &step, product.bytes);
  if (!file_write(ctx, step.output, product.bytes)) return EXIT_FAILURE;
  if (!product.is_placeholder) note_mended(job, &step); // A placeholder has a note of its own
  return EXIT_SUCCESS;
}

// Notes why nvcc's own device link will not do.
static void take_fault(NvccJob *job, const NvlinkWatchResult *seen) {
  Context *ctx = job->cli->ctx;
  Strings lines = str_split(ctx->arena, seen->words, "\n");
  vec_each(line, &lines) trace(ctx, "nvcc's own link says: %s", *line);
  job->failure = seen->is_empty ? NULL : seen->words;
  job->fault = seen->is_empty ? "has code for none of the GPUs that its modules were built for"
                              : nvlink_failure_text(ctx->arena, seen->words);
}

// Runs nvcc and watches its runs of nvlink. With `takes_link` nvcc is stopped before the first, and
// otherwise only if one fails. If it was stopped, cuweld goes on to make the link.
static int run_watched(NvccJob *job, bool takes_link) {
  Cli *cli = job->cli;
  Context *ctx = cli->ctx;
  Command command = job->command;
  // With nvcc's -v, nothing is held back, since each run's words must follow its printed line.
  NvlinkWatch watch = {.skips_nvlink = takes_link,
                       .ends_in_host_link = job->line.links_host,
                       .runs = nvcc_find(&job->line.arguments, "-v") ? 0 : job->line.arch_count,
                       .objects = reached_object_names(ctx->arena, &job->line)};
  command.env.capacity = 0; // This makes the list be copied before it grows
  if (!watch_begin(context_aside(ctx), &watch, &command.env)) return leave_to_nvcc(job);
  if (!command_run_attached(ctx, &command)) return EXIT_FAILURE;
  NvlinkWatchResult seen = watch_end(ctx->arena, &watch);
  job->has_run = true;
  job->status = signals_status_of(command.status);
  if (!seen.has_stopped || context_interrupted(ctx)) {
    fputs(seen.words, stderr);
    return job->status;
  }
  bool may_mend = takes_link || !reached_obstacle(ctx, &job->line, &cli->link);
  reached_take_objects(ctx->arena, &job->line, &watch.objects);
  if (!takes_link) take_fault(job, &seen);
  // A cubin or a fatbin is for the architectures that its line names, and no others.
  if (!may_mend || (seen.is_empty && nvcc_find(&job->line.arguments, "-cubin -fatbin")))
    return leave_to_nvcc(job);
  return make_link(job);
}

// Tells whether cuweld is to make the device link even if nvcc's would work. Under `cuweld explain`
// it does so for a host link, which then shows the whole plan, and for `cuweld nvcc -dlink`, which
// shows its own.
static bool is_asked_to_link(const NvccJob *job) {
  return options_take_links(&job->cli->link) ||
         (is_explaining() && (job->line.links_host || job->explicit_nvcc));
}

int run_nvcc(Cli *cli, Command *command) {
  Context *ctx = cli->ctx;
  Strings words = {command->argv.items + 1, command->argv.count - 1, 0};
  NvccJob job = {cli, *command, reached_read(ctx, command->program, &words),
                 .explicit_nvcc = env_value(EXPLICIT_NVCC_VARIABLE)};
  Strings *env = &job.command.env;
  // A name with no value unsets the variable: an nvcc further down must not inherit these two.
  strings_add(ctx->arena, env, EXPLICIT_NVCC_VARIABLE, HOOK_NVLINK_VARIABLE);
  if (job.line.is_read && compile_keeps_ptx(&job.line.arguments, &cli->link))
    vec_push(ctx->arena, env,
             str_format(ctx->arena, HOOK_TOOLS_VARIABLE "=%s", env_value(HOOK_NVCC_VARIABLE)));
  if (!job.line.toolkit || cli->leaves_nvcc) return leave_to_nvcc(&job);
  // The host link under nvcc is to use this nvcc's toolkit.
  if (!cli->link.cuda_home) cli->link.cuda_home = job.line.toolkit->root;
  Strings changes = options_to_environment(cli);
  strings_extend(ctx->arena, env, &changes);
  if (!is_asked_to_link(&job)) return run_watched(&job, false);
  const char *obstacle = reached_obstacle(ctx, &job.line, &cli->link);
  if (obstacle) vec_push(ctx->arena, env, SEEN_BEYOND_VARIABLE "=1");
  if (obstacle) return note_left(&job, obstacle, run_watched(&job, false));
  return job.line.has_sources ? run_watched(&job, true) : make_link(&job);
}
