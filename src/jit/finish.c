// Finishes a link: takes the cubin from the cache, or else compiles the sources, links, and stores
// it there.
#include "jit/private.h"

#include "device/device.h"

static void report_output(Context *ctx, const char *tool, const char *log) {
  if (!*log) return;
  Severity severity = log_warns(log) ? SEVERITY_WARNING : SEVERITY_NOTE;
  report_log(ctx, report(ctx, severity, "compiler-output", "%s said:", tool), log);
}

static bool find_tools(cuweld_link *link, bool compiles, bool links) {
  return link_settle_arch(link) &&
         link_find_libraries(link, (compiles ? 1U << LIBRARY_NVRTC : 0) |
                                       (links ? 1U << LIBRARY_NVJITLINK : 0));
}

bool link_compile_alone(cuweld_link *link, Source *source) {
  if (!find_tools(link, true, false) || !source_make_key(link, source) ||
      !source_compile(link, source))
    return false;
  report_output(link->ctx, str_format(link->ctx->arena, "NVRTC, compiling %s,", source->name),
                source->output.log);
  return true;
}

// Runs `step` on every source, even after one has failed, so that one run shows all the errors.
static bool each_source(cuweld_link *link, bool (*step)(cuweld_link *, Source *)) {
  bool ok = true;
  vec_each(source, &link->sources) ok = step(link, *source) && ok;
  return ok;
}

static Digest final_key(const cuweld_link *link) {
  Digest key = link_key(link, "nvjitlink 2", LIBRARY_NVJITLINK);
  digest_add_text(&key, arch_name(link->ctx->arena, "", resolve_target(link)));
  digest_add_strings(&key, &link->options);
  digest_add_strings(&key, &link->required);
  vec_each(source, &link->sources) digest_add_digest(&key, (*source)->key);
  vec_each(input, &link->inputs) {
    digest_add_digest(&key, input->module->digest);
    digest_add_number(&key, 2 * (input->module->codegen != NULL) + input->optional);
    digest_add_text(&key, input->module->name); // The stored messages name the input
  }
  return key;
}

static bool build(cuweld_link *link, BuildOutput *output) {
  Arena *arena = link->ctx->arena;
  if (link->sources.count == 1 && !link->inputs.count) link->sources.items[0]->alone = true;
  if (!each_source(link, source_compile) || !resolve_and_link(link, output)) return false;
  Buffer log = {.arena = arena};
  vec_each(source, &link->sources) {
    strings_extend(arena, &output->lowered, &(*source)->output.lowered);
    buffer_add_text(&log, (*source)->output.log);
  }
  output->log = buffer_text(&log);
  return true;
}

// Whether every source's key is still true. One is not if a header changed during its compile.
static bool keys_hold(const cuweld_link *link) {
  vec_each(source, &link->sources) {
    if (!(*source)->keyed) return false;
  }
  return true;
}

static bool ran_nvrtc(const cuweld_link *link) {
  vec_each(source, &link->sources) {
    if ((*source)->compiled) return true;
  }
  return false;
}

bool link_finish(cuweld_link *link) {
  if (!link->sources.count && !link->inputs.count)
    return fail(link->ctx, "usage", "nothing was added to the link");
  if (!find_tools(link, link->sources.count, true) || !each_source(link, source_make_key))
    return false;
  Digest key = final_key(link);
  BuildOutput output = {0};
  if (output_recall(&link->cache, key, &output)) {
    link->cached = !ran_nvrtc(link);
  } else {
    if (!build(link, &output)) return false;
    if (keys_hold(link)) output_remember(&link->cache, key, &output);
  }
  report_output(link->ctx, "NVRTC", output.log);
  report_all(link->ctx, &output.messages);
  link->output = output;
  return true;
}
