// What the files of the `package` room share.
#pragma once
#include "package/package.h"

#include <sys/types.h>
#include <zip.h>

// ---- Unpacking one file (packed.c) ----

typedef struct PackedSource {
  ssize_t (*read)(void *data, void *out, size_t size); // Behaves as read(2) does
  void *data;
} PackedSource;

// Reads a source to its end, or until it has given more than `most` bytes. A small file is read
// into the arena. A large one is written to a temporary file, which is then mapped.
bool packed_extract(Context *ctx, const char *title, PackedSource source, uint64_t most,
                    Span *bytes);

// ---- Loading libzip (libzip.c) ----

#define LIBZIP_FUNCTIONS(each)                                                                     \
  each(close) each(discard) each(error_fini) each(error_strerror) each(fclose) each(file_add)      \
      each(file_get_external_attributes) each(file_set_external_attributes) each(file_set_mtime)   \
          each(fopen_index) each(fread) each(get_num_entries) each(open) each(open_from_source)    \
              each(register_cancel_callback_with_state) each(set_file_compression)                 \
                  each(source_buffer_create) each(source_file) each(source_free) each(source_zip)  \
                      each(stat_index) each(strerror)

// libzip 1.10 deprecates zip_source_zip for a function that earlier versions lack.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
typedef struct Libzip {
#define LIBZIP_POINTER(name) __typeof__(zip_##name) *name; // NOLINT(bugprone-macro-parentheses)
  LIBZIP_FUNCTIONS(LIBZIP_POINTER)
} Libzip;
#pragma GCC diagnostic pop

// Returns libzip's functions, or NULL after reporting that the zip called `name` cannot be read
// without them. Any thread may call it.
const Libzip *libzip_load(Context *ctx, const char *name);
