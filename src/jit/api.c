// The functions of cuweld.h that create a link, add to it and finish it. Those that hand out its
// results are in results.c.
#include "jit/private.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const char *own(cuweld_link *link, const char *text) {
  return str_copy(link->ctx->arena, text);
}

const char *cuweld_version(void) { return CUWELD_VERSION; }

static bool cache_is_on(void) {
  const char *off = env_value("CUWELD_NO_CACHE");
  return !off || str_means_off(off);
}

static const char *folder_option(cuweld_link *link, const char *given, const char *variable) {
  if (!given || !*given) given = env_value(variable);
  return given ? path_absolute(link->ctx->arena, own(link, given)) : NULL;
}

static bool read_options(cuweld_link *link, const cuweld_options *given) {
  cuweld_options options = {0};
  if (given && !call_read_struct(link, "cuweld_options", given, &options, sizeof options))
    return false;
  link->cuda_home = folder_option(link, options.cuda_home, "CUWELD_CUDA_HOME");
  link->cache = cache_open(link->ctx, !options.no_cache && cache_is_on(),
                           folder_option(link, options.cache_dir, "CUWELD_CACHE_DIR"));
  return call_parse_arch(link, options.arch, &link->arch);
}

static cuweld_status configure(cuweld_link *link, const cuweld_options *options) {
  CALL(link, CALL_BUILD, read_options(link, options));
}

cuweld_link *cuweld_link_create(const cuweld_options *options) {
  cuweld_link *link = calloc(1, sizeof *link);
  if (link) link->ctx = context_create();
  if (!link || !link->ctx) {
    free(link);
    return NULL;
  }
  link->log.arena = link->ctx->arena;
  link->ctx->arena->on_exhausted = &link->exhausted;
  configure(link, options);
  return link;
}

void cuweld_link_free(cuweld_link *link) {
  if (!link) return;
  call_enter(link);
  context_free(link->ctx);
  fesetenv(&link->caller_environment);
  free(link);
}

static const char *write_log(cuweld_link *link) {
  link->log.size = 0;
  buffer_grow(&link->log, 0);
  vec_each(diagnostic, &link->ctx->diagnostics)
    buffer_add_text(&link->log, diagnostic_text(link->ctx->arena, *diagnostic, false));
  return buffer_text(&link->log);
}

const char *cuweld_link_log(cuweld_link *link) {
  static const char no_memory[] = "cuweld: error: out of memory\n";
  if (!link || link->status == CUWELD_ERROR_MEMORY) return no_memory;
  if (setjmp(link->exhausted)) {
    link->status = CUWELD_ERROR_MEMORY;
    return no_memory;
  }
  return write_log(link);
}

// Returns the link's own copy of a source text, without a byte-order mark, which NVRTC refuses.
static const char *own_source(cuweld_link *link, const char *text) {
  const char *rest = str_after(text, "\xef\xbb\xbf");
  return own(link, rest ? rest : text);
}

static bool accepts_option(cuweld_link *link, const char *option) {
  const char *name = str_of_span(link->ctx->arena, span_of(option, strcspn(option, "= ")));
  if (str_equal(name, "-arch") || str_equal(name, "--gpu-architecture"))
    return fail(link->ctx, "usage", "`%s`: give the architecture when the link is created", option);
  return (!str_equal(name, "-ptx") && !str_equal(name, "-r")) ||
         fail(link->ctx, "usage", "`%s`: a link's result is a finished cubin", option);
}

// Whether libcuweld gives this option itself, so that the caller's can be dropped.
static bool is_implied(const char *option) {
  static const char *const implied[] = {"-dlto",
                                        "--dlink-time-opt",
                                        "-lto",
                                        "-dc",
                                        "--device-c",
                                        "-rdc=true",
                                        "--relocatable-device-code=true"};
  return str_among(option, implied, countof(implied));
}

static bool add_option(cuweld_link *link, Strings *options, const char *option) {
  if (!accepts_option(link, option)) return false;
  if (!is_implied(option)) vec_push(link->ctx->arena, options, own(link, option));
  return true;
}

static bool add_source(cuweld_link *link, const char *name, const char *text,
                       const char *const *options) {
  Source *source = arena_new(link->ctx->arena, Source);
  *source = (Source){.name = own(link, name), .text = own_source(link, text)};
  vec_push(link->ctx->arena, &link->sources, source);
  for (; options && *options; options++)
    if (!add_option(link, &source->options, *options)) return false;
  return true;
}

cuweld_status cuweld_link_add_source(cuweld_link *link, const char *name, const char *text,
                                     const char *const *options) {
  CALL(link, CALL_BUILD,
       NEEDS(link, name) && NEEDS(link, text) && add_source(link, name, text, options));
}

static bool add_source_file(cuweld_link *link, const char *path, const char *const *options) {
  Span text;
  if (!file_read(link->ctx->arena, path, &text))
    return fail(link->ctx, "unreadable-input", "cannot read %s: %s", path, strerror(errno));
  if (text.size && memchr(text.data, 0, text.size))
    return fail(link->ctx, "unsupported-input", "%s is not CUDA source in UTF-8", path);
  return add_source(link, path, str_of_span(link->ctx->arena, text), options);
}

cuweld_status cuweld_link_add_source_file(cuweld_link *link, const char *path,
                                          const char *const *options) {
  CALL(link, CALL_BUILD, NEEDS(link, path) && add_source_file(link, path, options));
}

static bool add_header(cuweld_link *link, const char *name, const char *text) {
  if (strings_contain(&link->header_names, name))
    return fail(link->ctx, "usage", "the link has a header named %s already", name);
  link_set_header(link, own(link, name), own_source(link, text));
  return true;
}

cuweld_status cuweld_link_add_header(cuweld_link *link, const char *name, const char *text) {
  CALL(link, CALL_BUILD, NEEDS(link, name) && NEEDS(link, text) && add_header(link, name, text));
}

static bool add_name(cuweld_link *link, const char *expression) {
  if (!link->sources.count)
    return fail(link->ctx, "usage", "add the source of `%s` before its name", expression);
  Source *source = *vec_last(&link->sources);
  strings_add_once(link->ctx->arena, &source->expressions, own(link, expression));
  source->keyed = false;
  source->output = (BuildOutput){0};
  return true;
}

cuweld_status cuweld_link_add_name(cuweld_link *link, const char *expression) {
  CALL(link, CALL_BUILD, NEEDS(link, expression) && add_name(link, expression));
}

cuweld_status cuweld_link_add_file(cuweld_link *link, const char *path) {
  CALL(link, CALL_BUILD, NEEDS(link, path) && inputs_add_file(link, own(link, path)));
}

cuweld_status cuweld_link_add_data(cuweld_link *link, const char *name, const void *data,
                                   size_t size) {
  CALL(link, CALL_BUILD,
       NEEDS(link, name) && NEEDS(link, data) &&
           inputs_add_data(link, own(link, name), span_of(data, size)));
}

static bool require(cuweld_link *link, const char *name) {
  strings_add_once(link->ctx->arena, &link->required, own(link, name));
  return true;
}

cuweld_status cuweld_link_require(cuweld_link *link, const char *name) {
  CALL(link, CALL_BUILD, NEEDS(link, name) && require(link, name));
}

cuweld_status cuweld_link_add_option(cuweld_link *link, const char *option) {
  CALL(link, CALL_BUILD, NEEDS(link, option) && add_option(link, &link->options, option));
}

cuweld_status cuweld_link_finish(cuweld_link *link) {
  if (link && link->output.code.size) return link->status;
  CALL(link, CALL_BUILD, link_finish(link));
}
