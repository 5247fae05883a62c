// What the other files need of one cuweld_link: its architecture, NVIDIA's libraries, its headers
// in memory, and its entries in the cache.
#include "jit/private.h"

bool link_open_gpu(cuweld_link *link) {
  if (!link->gpu) link->gpu = gpu_open(link->ctx);
  return link->gpu != NULL;
}

bool link_settle_arch(cuweld_link *link) {
  if (link->arch.number) return true;
  link->is_for_device = true;
  if (link_open_gpu(link)) return gpu_architecture(link->gpu, &link->arch.number);
  report_fix(link->ctx, *vec_last(&link->ctx->diagnostics),
             "to compile without one, give the link an architecture, such as sm_90");
  return false;
}

// nvJitLink must be as new as the tools that made its inputs. So libraries that were already found
// are kept, and their toolkit is the first place to look for the others.
bool link_find_libraries(cuweld_link *link, unsigned wanted) {
  Context *ctx = link->ctx;
  for (NvLibrary library = 0; library < LIBRARY_COUNT; library++)
    if (link->libraries.paths[library]) wanted &= ~(1U << library);
  if (!wanted) return true;
  NvLibraries found;
  if (!libraries_in(ctx, link->libraries.toolkit, wanted, &found) &&
      !libraries_find(ctx, link->cuda_home, wanted, &found))
    return false;
  if (!link->libraries.toolkit || found.paths[LIBRARY_NVRTC])
    link->libraries.toolkit = found.toolkit;
  for (NvLibrary library = 0; library < LIBRARY_COUNT; library++)
    if (found.paths[library]) link->libraries.paths[library] = found.paths[library];
  return true;
}

void link_set_header(cuweld_link *link, const char *name, const char *text) {
  vec_each(source, &link->sources) {
    (*source)->keyed = false;
    (*source)->output = (BuildOutput){0};
  }
  vec_each(known, &link->header_names) {
    if (!str_equal(*known, name)) continue;
    link->header_texts.items[known_at] = text;
    return;
  }
  vec_push(link->ctx->arena, &link->header_names, name);
  vec_push(link->ctx->arena, &link->header_texts, text);
}

Digest link_key(const cuweld_link *link, const char *purpose, NvLibrary maker) {
  Digest key = cache_key(purpose);
  digest_add_text(&key, CUWELD_VERSION);
  digest_add_text(&key, arch_name(link->ctx->arena, "", link->arch));
  digest_add_library(&key, &link->libraries, maker);
  return key;
}

bool output_recall(Cache *cache, Digest key, BuildOutput *output) {
  Span value;
  if (!cache_get(cache, key, &value)) return false;
  Reader entry = reader_at(value, 0);
  BuildOutput stored = {.code = entry_read_span(&entry)};
  stored.lowered = entry_read_strings(cache->ctx->arena, &entry);
  stored.log = read_string(&entry);
  stored.version = read_u32(&entry);
  stored.messages = entry_read_diagnostics(cache->ctx->arena, &entry);
  if (!entry.failed) *output = stored;
  return !entry.failed;
}

void output_remember(Cache *cache, Digest key, const BuildOutput *output) {
  if (!cache->folder) return;
  Buffer entry = {.arena = cache->ctx->arena};
  entry_add_span(&entry, output->code);
  entry_add_strings(&entry, &output->lowered);
  buffer_add_string(&entry, output->log);
  buffer_add_u32(&entry, output->version);
  entry_add_diagnostics(&entry, &output->messages);
  cache_put(cache, key, buffer_span(&entry));
}
