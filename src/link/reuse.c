// An entry is the digest of all that the link read, then its output. A link is kept only if every
// word of its line is understood, and the linker had nothing to say.
#include "link/reuse.h"

#include "base/file.h"
#include "base/path.h"
#include "cache/cache.h"
#include "link/host_faults.h"

enum { LARGEST_OUTPUT = 64 << 20 };

// None of these reads or writes a file of its own.
static const char plain_options[] =
    "-l* -L* -O* -z* -s -E -pie -no-pie -shared -static -Bstatic -Bdynamic -Bsymbolic* --build-id "
    "--eh-frame-hdr --hash-style=* --as-needed --no-as-needed --push-state --pop-state --wrap=* "
    "--start-group --end-group --whole-archive --no-whole-archive --gc-sections --no-undefined "
    "-export-dynamic --export-dynamic --enable-new-dtags --disable-new-dtags --sysroot=* "
    "-rpath=* -soname=* --allow-shlib-undefined";
static const char options_with_text[] =
    "-o -m -z -u -e -h -L -l -soname -rpath -rpath-link -dynamic-linker -plugin";

static bool add_file(Arena *arena, Digest *digest, const char *path) {
  struct stat status;
  Span bytes;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
  // A compiler's objects have new names each time.
  if (!str_ends(path, ".o")) digest_add_text(digest, path);
  if (file_is_settled(&status)) {
    digest_add_digest(digest, digest_of_status(&status));
  } else if (status.st_size <= LARGEST_OUTPUT && file_read(arena, path, &bytes)) {
    digest_add(digest, bytes);
  } else {
    return false;
  }
  return true;
}

static bool add_words(Arena *arena, Digest *digest, const Strings *words) {
  for (size_t at = 0; at < words->count; at++) {
    const char *word = words->items[at], *file = str_after(word, "--version-script=");
    bool has_next = at + 1 < words->count;
    if (str_starts(word, "-plugin-opt=")) continue; // They name temporary files, and matter to LTO
    if (word[0] != '-') {
      file = word;
    } else if (has_next && str_equal(word, "--version-script")) {
      file = words->items[++at];
    } else if (has_next && str_listed(word, options_with_text)) {
      digest_add_text(digest, words->items[++at]);
    } else if (!file && !str_listed(word, plain_options)) {
      return false;
    }
    digest_add_text(digest, word[0] == '-' ? word : "");
    if (file && !add_file(arena, digest, file)) return false;
  }
  return true;
}

// What -l and linker scripts lead to, and what shared libraries need.
static bool add_inputs(Link *link, Digest *digest) {
  Arena *arena = link->host.ctx->arena;
  vec_each(each, &link->host.inputs.list) {
    const Input *input = *each;
    if (input->kind == INPUT_MISSING || input->fixed) return false;
    digest_add_number(digest, input->kind * 2 + input->state.as_needed);
    if (!input->file) continue;
    if (input->file->sniff.kind == FILE_ARCHIVE &&
        (!input_map(link->host.ctx, input->file) || span_starts(input->file->bytes, "!<thin>")))
      return false;
    if (!add_file(arena, digest, input->file->path)) return false;
  }
  vec_each(dependency, &link->host.dependencies) {
    if (!add_file(arena, digest, (*dependency)->file->path)) return false;
  }
  return true;
}

static bool describe_link(Link *link, const char *linker, Digest *digest) {
  static const char *const variables[] = {"LD_RUN_PATH", "LD_LIBRARY_PATH", "LDEMULATION"};
  vec_each(object, &link->host.selection.objects) {
    if ((*object)->has_lto || (*object)->kind == FILE_BITCODE) return false;
  }
  for (size_t i = 0; i < countof(variables); i++)
    digest_add_text(digest, env_value(variables[i]) ? env_value(variables[i]) : "");
  return path_is_binary(linker) && add_file(link->host.ctx->arena, digest, linker) &&
         add_words(link->host.ctx->arena, digest, &link->words) && add_inputs(link, digest);
}

static bool write_program(Context *ctx, const char *path, Span bytes) {
  mode_t mask = umask(0);
  umask(mask);
  return file_replace(ctx->arena, path, bytes) &&
         (!path_is_file(path) || !chmod(path, 0777 & ~mask));
}

static bool restore(const Link *link, const char *draft, Cache *cache, Digest key, Digest now) {
  Span value;
  Digest then;
  if (!cache_get(cache, key, &value)) return false;
  Reader entry = reader_at(value, 0);
  read_into(&entry, &then, sizeof then);
  return digest_equal(then, now) &&
         write_program(link->host.ctx, draft, read_bytes(&entry, reader_left(&entry)));
}

static void keep(const Link *link, const char *draft, Cache *cache, Digest key, Digest inputs) {
  struct stat status;
  Span output;
  if (stat(draft, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_OUTPUT ||
      !file_read(link->host.ctx->arena, draft, &output))
    return;
  Buffer entry = {.arena = link->host.ctx->arena};
  buffer_add(&entry, &inputs, sizeof inputs);
  buffer_add_span(&entry, output);
  cache_put(cache, key, buffer_span(&entry));
}

bool link_or_reuse(Link *link, const char *draft, Command *linker) {
  Context *ctx = link->host.ctx;
  Cache cache = cache_open(ctx, link->options.reuse_output && !link->options.no_cache, NULL);
  Digest key = cache_key("host link 1"), before = {0}, after = {0};
  if (!cache.folder || draft == link->host.line.output ||
      !describe_link(link, linker->program, &before))
    return may_clash_under_lto(&link->host) ? commands_run(ctx, linker, 1)
                                            : command_run_attached(ctx, linker);
  digest_add_text(&key, path_absolute(ctx->arena, link->host.line.output));
  if (restore(link, draft, &cache, key, before)) {
    trace(ctx, "%s: from the cache", link->host.line.output);
    linker->output = "";
    return true;
  }
  if (!commands_run(ctx, linker, 1)) return false;
  if (command_succeeded(linker) && !*linker->output &&
      describe_link(link, linker->program, &after) && digest_equal(before, after))
    keep(link, draft, &cache, key, before);
  return true;
}
