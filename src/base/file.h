// Reading inputs, writing outputs whole or not at all, and the job's temporary folder.
#pragma once
#include "base/context.h"
#include "base/digest.h"

#include <sys/stat.h>

#define DRAFT_PREFIX ".cuweld-" // Starts the name of an output until it is whole
// A pipe or a device may have no end.
enum { STREAM_SIZE_LIMIT = 256 << 20 };

// Maps a file until the context is freed. Reports an error that names it.
bool file_map(Context *ctx, const char *path, Span *bytes);
// Reports an error for each mapped file that has since been changed or replaced.
bool files_unchanged(Context *ctx);
// Lets the kernel take back the pages under a span from file_map. It stays readable.
void file_release(Span bytes);
// The same, for bytes that may lie in other memory, which is left alone.
void file_release_if_mapped(Context *ctx, Span bytes);
void files_release(Context *ctx); // The same, for each large file that the job has mapped

// Copies a file into the arena, followed by a NUL. On failure sets errno and reports nothing.
bool file_read(Arena *arena, const char *path, Span *bytes);
// The same, but a longer file fails with EFBIG.
bool file_read_at_most(Arena *arena, const char *path, size_t limit, Span *bytes);
// While this stays the same, so do the contents of a file that was settled. Some file systems keep
// times to two seconds, so a younger file may change and keep its status.
Digest digest_of_status(const struct stat *status);
bool file_is_settled(const struct stat *status);
// Adds the file's size and modification time: enough to tell one build of a tool from another.
void digest_add_file_stamp(Digest *digest, const char *path);

// Writes a file beside `path` and renames it into place. On failure sets errno and reports nothing.
bool file_replace(Arena *arena, const char *path, Span bytes);
bool file_replace_joined(Arena *arena, const char *path, const Span *pieces, size_t count);
// file_replace, with an error that names the file.
bool file_write(Context *ctx, const char *path, Span bytes);
// Makes a folder and its parents. On failure sets errno and reports nothing.
bool folder_create(Arena *arena, const char *path, unsigned mode);
void folder_remove(const char *path); // With all that is in it

// `name` inside a private folder that is removed with the context. NULL after reporting an error.
const char *temp_path(Context *ctx, const char *name);
const char *temp_write(Context *ctx, const char *name, Span bytes);
