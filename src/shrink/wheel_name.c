// Names a wheel that is shrunk for some GPUs. It gets a local version, so that neither pip nor a
// person takes it for the full one: demo-1.0+sm90-py3-none-linux_x86_64.whl. The version is in the
// file's name, in METADATA, and in the names of the folders NAME-VERSION.dist-info and
// NAME-VERSION.data.
#include "shrink/private.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

enum { FEWEST_NAME_FIELDS = 5 };

bool is_wheel_name(Arena *arena, const char *name) {
  return str_ends(name, ".whl") && str_split(arena, name, "-").count >= FEWEST_NAME_FIELDS;
}

Span metadata_version(Span metadata) {
  static const char field[] = "Version:";
  const char *at = (const char *)metadata.data, *end = at + metadata.size;
  while (at < end && *at != '\r' && *at != '\n') { // An empty line ends the fields
    const char *next = memchr(at, '\n', (size_t)(end - at)), *stop = next ? next : end;
    if (stop - at >= (ptrdiff_t)sizeof field && !strncasecmp(at, field, strlen(field))) {
      for (at += strlen(field); at < stop && isspace((unsigned char)*at);) at++;
      while (stop > at && isspace((unsigned char)stop[-1])) stop--;
      return span_of(at, (size_t)(stop - at));
    }
    at = next ? next + 1 : end;
  }
  return (Span){0};
}

// Returns a version without its local version, which starts at the plus sign.
static const char *public_version(Arena *arena, const char *version) {
  return str_of_span(arena, span_of(version, strcspn(version, "+")));
}

// Returns whether a field of a local version is one that cuweld adds, such as sm90 or sm90ptx.
static bool is_label(const char *field) {
  return fnmatch("sm+([0-9])?(ptx)", field, FNM_EXTMATCH) == 0;
}

// Returns the version with a label for each of the job's GPUs. A wheel that an earlier run has
// labelled keeps its version unless it now loses more, and then its labels are replaced.
static const char *labelled(Arena *arena, const char *version, const ShrinkJob *job) {
  Strings fields = str_split(arena, strchr(version, '+'), "+.");
  if (!job->drops_code && fields.count && is_label(*vec_last(&fields))) return version;
  while (fields.count && is_label(*vec_last(&fields))) fields.count--;
  vec_each(gpu, &job->options->gpus)
    vec_push(arena, &fields,
             str_format(arena, "sm%u%s", gpu->number,
                        arches_contain(&job->options->with_ptx, *gpu) ? "ptx" : ""));
  return str_format(arena, "%s+%s", public_version(arena, version),
                    strings_join(arena, &fields, "."));
}

// Spells a version for the name of a file or a folder, where a dash would divide the fields.
static const char *escaped(Arena *arena, const char *version) {
  char *copy = str_copy(arena, version);
  for (char *dash; (dash = strchr(copy, '-'));) *dash = '_';
  return copy;
}

// pip refuses a wheel whose name and metadata differ on the version. So if the user gave the output
// a wheel's name, that name decides the version.
const char *choose_version(Context *ctx, const char *name, const char *version,
                           ShrinkOutput *output) {
  Arena *arena = ctx->arena;
  const ShrinkJob *job = output->job;
  if (job->options->keeps_name || !job->has_choice) return version;
  const char *new = *version ? labelled(arena, version, job) : version;
  if (*version && str_equal(new, version)) return version;
  const char *base = path_base(output->path ? output->path : "");
  Strings fields = str_split(arena, base, "-");
  if (*version && !is_wheel_name(arena, base)) return new;
  if (*version && output->may_rename) {
    fields.items[1] = escaped(arena, new);
    output->path = str_format(job->results, "%.*s%s", (int)(base - output->path), output->path,
                              strings_join(arena, &fields, "-"));
    return new;
  }
  if (*version && strchr(fields.items[1], '+') && !str_equal(fields.items[1], version) &&
      str_equal(public_version(arena, fields.items[1]), public_version(arena, version)))
    return fields.items[1];
  if (job->drops_code)
    report_fix(ctx,
               report(ctx, SEVERITY_WARNING, "same-version",
                      "%s loses GPUs and keeps its version, so it can be taken for the full wheel",
                      name),
               *version ? "give -o a folder, or add --keep-name if that is meant"
                        : "give its METADATA a Version, or add --keep-name if that is meant");
  return version;
}

const char *path_for_version(Arena *arena, const char *path, const char *stem,
                             const char *version) {
  const char *rest = str_after(path, stem), *dash = strrchr(stem, '-');
  if (!rest || !dash || !(str_starts(rest, ".dist-info/") || str_starts(rest, ".data/")))
    return path;
  return str_format(arena, "%.*s-%s%s", (int)(dash - stem), stem, escaped(arena, version), rest);
}
