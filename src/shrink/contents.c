#include "shrink/private.h"

#include "package/package.h"

#include <ar.h>

bool contents_can_shrink(Context *ctx, Span bytes) {
  FileKind kind = file_kind(bytes);
  return (kind == FILE_OBJECT || kind == FILE_SHARED || kind == FILE_PROGRAM ||
          kind == FILE_ARCHIVE) &&
         has_fatbin_magic(ctx, bytes);
}

// Says why a file that is not shrunk may hold device code all the same, or returns NULL.
static const char *why_left(Context *ctx, Span bytes) {
  const char *format = NULL;
  FileKind kind = file_kind(bytes);
  if (packed_kind(bytes, &format)) return str_format(ctx->arena, "is packed, as %s", format);
  if (span_starts(bytes, ARMAG "debian-binary")) return "is a Debian package";
  if (!may_hold_device_code(ctx, bytes)) return NULL;
  if (file_kind_is_device_code(kind)) return "is device code for a program to load";
  if (kind == FILE_FOREIGN_ELF)
    return str_format(ctx->arena, "is for %s, a processor that cuweld does not know",
                      machine_name(ctx->arena, machine_of(bytes)));
  return kind == FILE_OTHER ? "has device code, and is no program or library for Linux"
                            : "may have device code that is not in CUDA's sections";
}

void contents_note_left(Context *ctx, const char *name, Span bytes, Strings *left) {
  const char *why = why_left(ctx, bytes);
  if (why) vec_push(ctx->arena, left, str_format(ctx->arena, "%s %s", name, why));
}
