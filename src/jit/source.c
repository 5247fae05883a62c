// Compiles a link's CUDA sources to LTO-IR, through the cache. The link must already have its
// architecture and have found NVRTC.
#include "jit/private.h"

static const Strings *toolkit_folders(const cuweld_link *link) {
  return &link->libraries.toolkit->include_folders;
}

static void add_toolkit_headers(cuweld_link *link, Strings *options) {
  Arena *arena = link->ctx->arena;
  vec_each(folder, toolkit_folders(link)) {
    const char *cccl = path_join(arena, *folder, "cccl");
    vec_push(arena, options, str_format(arena, "-I%s", *folder));
    if (path_is_folder(cccl)) vec_push(arena, options, str_format(arena, "-I%s", cccl));
  }
}

static Compilation compilation_of(cuweld_link *link, const Source *source, bool to_cubin) {
  Arena *arena = link->ctx->arena;
  Compilation job = {source->name,
                     source->text,
                     link->header_names,
                     link->header_texts,
                     .expressions = source->expressions,
                     .to_cubin = to_cubin};
  strings_add(arena, &job.options, "-rdc=true",
              arch_name(arena, to_cubin ? "-arch=sm_" : "-arch=compute_", link->arch));
  if (!to_cubin) vec_push(arena, &job.options, "-dlto");
  strings_extend(arena, &job.options, &source->options);
  // A source that is linked as a cubin does not pass through nvJitLink's compiler, so NVRTC must
  // get the link's options for ptxas.
  vec_each(option, &link->options) {
    if (to_cubin && str_listed(*option, "-maxrregcount=* -Xptxas=* -lineinfo"))
      vec_push(arena, &job.options, *option);
  }
  add_toolkit_headers(link, &job.options);
  return job;
}

// Whether these options write the current folder into the code, as debug data and line tables do.
static bool records_folder(const Strings *options) {
  return strings_contain(options, "-G") || strings_contain(options, "--device-debug") ||
         strings_contain(options, "-lineinfo") || strings_contain(options, "--generate-line-info");
}

// Returns a digest of everything that a compile depends on, except the headers on disk.
static Digest memory_key(cuweld_link *link, const Compilation *job) {
  Digest key = link_key(link, "nvrtc 1", LIBRARY_NVRTC);
  digest_add_text(&key, job->name);
  digest_add_text(&key, job->text);
  digest_add_strings(&key, &job->header_names);
  digest_add_strings(&key, &job->header_texts);
  digest_add_strings(&key, &job->options);
  digest_add_strings(&key, &job->expressions);
  if (records_folder(&job->options)) digest_add_text(&key, path_absolute(link->ctx->arena, "."));
  return key;
}

// Takes a source's list of headers from the cache, which spares the scan. A stored list is true for
// as long as nothing has changed at any of its paths.
static bool recall_headers(cuweld_link *link, Digest key, HeaderPaths *headers) {
  Span value;
  if (!cache_get(&link->cache, key, &value)) return false;
  Reader entry = reader_at(value, 0);
  read_into(&entry, &headers->digest, sizeof headers->digest);
  headers->paths = entry_read_strings(link->ctx->arena, &entry);
  return !entry.failed && digest_equal(headers->digest, headers_digest(link->ctx, &headers->paths,
                                                                       toolkit_folders(link)));
}

static bool list_headers(cuweld_link *link, const Compilation *job, Digest key,
                         HeaderPaths *headers) {
  digest_add_text(&key, "headers");
  if (recall_headers(link, key, headers)) return true;
  if (!headers_scan(link->ctx, job, toolkit_folders(link), headers)) return false;
  Buffer entry = {.arena = link->ctx->arena};
  buffer_add(&entry, &headers->digest, sizeof headers->digest);
  entry_add_strings(&entry, &headers->paths);
  if (headers->paths.count) cache_put(&link->cache, key, buffer_span(&entry));
  return true;
}

static bool run_nvrtc(cuweld_link *link, Source *source) {
  Context *ctx = link->ctx;
  Compilation job = compilation_of(link, source, false);
  if (!standard_compile(ctx, &link->libraries, &job)) return false;
  source->output = (BuildOutput){job.code, job.lowered, job.log, .version = job.version};
  source->compiled = true;
  if (job.code.size) return true;
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "compile-failed", "NVRTC %s cannot compile %s for %s",
             toolkit_version_text(ctx->arena, job.version), source->name,
             arch_name(ctx->arena, "sm_", link->arch));
  report_log(ctx, error, job.log);
  standard_suggest(ctx, error, job.log);
  return false;
}

bool source_make_key(cuweld_link *link, Source *source) {
  if (source->keyed || !link->cache.folder) return true;
  Compilation job = compilation_of(link, source, false);
  HeaderPaths headers = {0};
  source->key = memory_key(link, &job);
  if (list_headers(link, &job, source->key, &headers)) {
    source->headers = headers;
    digest_add_digest(&source->key, headers.digest);
  } else {
    if (!run_nvrtc(link, source)) return false;
    digest_add(&source->key, source->output.code);
    digest_add_text(&source->key, source->output.log);
  }
  source->keyed = true;
  return true;
}

bool source_compile(cuweld_link *link, Source *source) {
  if (source->output.code.size) return true;
  if (!source->keyed) return run_nvrtc(link, source);
  if (output_recall(&link->cache, source->key, &source->output)) return true;
  if (!run_nvrtc(link, source)) return false;
  source->keyed =
      digest_equal(source->headers.digest,
                   headers_digest(link->ctx, &source->headers.paths, toolkit_folders(link)));
  if (source->keyed && !source->alone) output_remember(&link->cache, source->key, &source->output);
  return true;
}

Span source_cubin(cuweld_link *link, const Source *source) {
  Compilation job = compilation_of(link, source, true);
  return standard_compile(link->ctx, &link->libraries, &job) ? job.code : (Span){0};
}
