// Shrinks all the files under a folder, each in its place. The files are shrunk side by side, the
// largest first, and the entries of each file are packed side by side too. One budget keeps all
// those threads within the processors and the memory.
#include "shrink/private.h"

#include "package/package.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

// One regular file, which may have several names.
typedef struct FolderFile {
  Strings paths; // Its hard links inside the folder
  uint64_t size;
  ShrinkJob *job; // NULL for a file that has no device code, or has failed
  double milliseconds;
} FolderFile;

// The state of shrinking one folder.
typedef struct FolderRun {
  Context *ctx;
  const char *real_path;
  bool is_dry_run;
  ShrinkJob *job; // The sum of the files' jobs
  VEC(FolderFile *) files;
  Map by_inode;                // The same files, by device and inode
  Strings records;             // The real paths of the Python packages' RECORD files
  InstalledRecords *installed; // NULL in a dry run
} FolderRun;

static bool cannot_read(Context *ctx, const char *path) {
  return fail(ctx, "unreadable-input", "cannot read %s: %s", path, strerror(errno));
}

static void add_regular(FolderRun *folder, const char *path, const struct stat *status) {
  Arena *arena = folder->ctx->arena;
  void **slot =
      map_slot(arena, &folder->by_inode,
               str_format(arena, "%jx %jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino));
  if (!*slot) {
    *slot = arena_copy(arena, &(FolderFile){.size = (uint64_t)status->st_size}, sizeof(FolderFile));
    vec_push(arena, &folder->files, *slot);
    folder->job->shrunk->file_before += (uint64_t)status->st_size;
  }
  vec_push(arena, &((FolderFile *)*slot)->paths, path);
  const char *real = str_ends(path, ".dist-info/RECORD") ? path_real(arena, path) : NULL;
  if (real) vec_push(arena, &folder->records, real);
}

// Notes a symbolic link that leads out of the folder, to another folder or to what may be device
// code. Such a link is not followed, since its target may be a cache or belong to another
// environment.
static void note_link(FolderRun *folder, const char *path) {
  Context *ctx = folder->ctx;
  const char *real = path_real(ctx->arena, path);
  const char *rest = real ? str_after(real, folder->real_path) : NULL;
  if (!real || (rest && (!*rest || *rest == '/' || !folder->real_path[1]))) return;
  Span bytes;
  if (!path_is_folder(real) &&
      (!path_is_file(real) || !file_map(context_aside(ctx), real, &bytes) ||
       !(packed_kind(bytes, NULL) || may_hold_device_code(ctx, bytes))))
    return;
  vec_push(ctx->arena, &folder->job->shrunk->left,
           str_format(ctx->arena, "%s is a link that leads out of the folder", path));
}

// Collects the files under `path`, and removes the drafts that a killed run has left there.
static bool add_folder(FolderRun *folder, const char *path) {
  Context *ctx = folder->ctx;
  Strings paths = {0};
  DIR *list = opendir(path);
  if (!list) return cannot_read(ctx, path);
  for (const struct dirent *entry; (entry = readdir(list));)
    if (!str_listed(entry->d_name, ". .."))
      vec_push(
          ctx->arena, &paths,
          str_format(ctx->arena, "%s%s%s", path, str_ends(path, "/") ? "" : "/", entry->d_name));
  closedir(list);
  strings_sort(&paths);
  bool ok = true;
  vec_each(each, &paths) {
    struct stat status;
    if (str_starts(path_base(*each), SHRINK_DRAFT_PREFIX)) { // Left by a killed run
      if (!folder->is_dry_run) unlink(*each);
    } else if (str_starts(path_base(*each), DRAFT_PREFIX)) {
      continue;
    } else if (lstat(*each, &status) != 0) {
      ok = cannot_read(ctx, *each);
    } else if (S_ISDIR(status.st_mode)) {
      ok = add_folder(folder, *each) && ok;
    } else if (S_ISLNK(status.st_mode)) {
      note_link(folder, *each);
    } else if (S_ISREG(status.st_mode)) {
      add_regular(folder, *each, &status);
    }
  }
  return ok;
}

// Puts the shrunk file in the old one's place, and makes the old one's other hard links in the
// folder links to the new one.
static bool replace_all(Context *ctx, const FolderRun *folder, const FolderFile *file, Span bytes,
                        ShrinkOutput *output) {
  const char *first = file->paths.items[0];
  if (!input_deliver(ctx, first, bytes, output, folder->installed)) return false;
  for (size_t i = 1; output->path && output->changed && i < file->paths.count; i++) {
    DraftFile *link = draft_link(ctx, first, file->paths.items[i]);
    if (!link || !installed_replace(ctx, folder->installed, link, file->paths.items[i], bytes))
      return false;
  }
  return true;
}

// Shrinks one file of the folder. An environment may hold wheels that are broken on purpose, for
// some package's tests, and libraries for other GPUs alone. Both stay as they are, with no error.
static bool shrink_in_place(Context *ctx, const FolderRun *folder, const FolderFile *file,
                            ShrinkJob *job, Span bytes) {
  const char *path = file->paths.items[0];
  Context *aside = context_aside(ctx);
  ShrinkOutputs outputs = {0};
  vec_push(ctx->arena, &outputs,
           (ShrinkOutput){job, .path = folder->is_dry_run ? NULL : path,
                          .may_rename = file->paths.count == 1 && folder->installed &&
                                        !installed_lists(folder->installed, path)});
  bool ok = input_shrink(aside, path, bytes, &outputs);
  ShrinkResult *shrunk = job->shrunk;
  if (!ok && packed_kind(bytes, NULL) && !shrunk->code_before && aside->diagnostics.count) {
    vec_push(job->results, &shrunk->left,
             str_copy(job->results, (*vec_last(&aside->diagnostics))->message));
    return true;
  }
  if (ok && job_serves_nothing(job)) {
    *shrunk = (ShrinkResult){bytes.size, bytes.size, shrunk->code_before,
                             .code_after = shrunk->code_before};
    report(ctx, SEVERITY_WARNING, "no-code-for-gpu", "%s has no code for %s, and is left as it is",
           path, arches_text(ctx->arena, &job->options->gpus));
    return true;
  }
  report_all(ctx, &aside->diagnostics);
  return ok && replace_all(ctx, folder, file, bytes, outputs.items);
}

// Handles the folder's file with this index, on any thread.
static bool shrink_one(Context *ctx, Arena *results, void *data, size_t index) {
  const FolderRun *folder = data;
  FolderFile *file = folder->files.items[index];
  const char *path = file->paths.items[0];
  double start = clock_ms();
  Span bytes;
  Strings left = {0};
  if (!file_map(ctx, path, &bytes)) return false;
  bool can_shrink = contents_can_shrink(ctx, bytes) ||
                    (str_ends(path, ".whl") && packed_kind(bytes, NULL) == PACKED_ZIP);
  if (!can_shrink) contents_note_left(ctx, path, bytes, &left);
  if (!can_shrink && !left.count) return true;
  ShrinkJob *job = job_create(results, folder->job->options, folder->job->budget,
                              arena_new(results, ShrinkResult));
  job_add_left(job, &left);
  if (can_shrink && !shrink_in_place(ctx, folder, file, job, bytes)) return false;
  file->job = job;
  file->milliseconds = clock_ms() - start;
  return true;
}

static int larger_first(const void *left, const void *right) {
  const FolderFile *a = *(FolderFile *const *)left, *b = *(FolderFile *const *)right;
  return a->size != b->size ? (a->size < b->size) - (a->size > b->size)
                            : strcmp(a->paths.items[0], b->paths.items[0]);
}

static int compare_paths(const void *left, const void *right) {
  return strcmp(((const ShrunkFile *)left)->path, ((const ShrunkFile *)right)->path);
}

// Does the work of shrink_folder, under locks that last until `locks` is cleaned. A run removes the
// drafts that it finds, so two runs must not work on one folder at once.
static bool shrink_locked(Context *ctx, Context *locks, const char *path,
                          const ShrinkOptions *options, bool is_dry_run, ShrunkFolder *shrunk) {
  Arena *arena = ctx->arena;
  FolderRun folder = {ctx, path_real(arena, path), is_dry_run,
                      .job = job_create(arena, options, NULL, &shrunk->all)};
  if (!folder.real_path) return cannot_read(ctx, path);
  if (!is_dry_run) folder_lock(locks, path);
  if (context_interrupted(ctx)) return false;
  bool ok = add_folder(&folder, path);
  if (!is_dry_run) folder.installed = installed_open(locks, folder.real_path, &folder.records);
  report_all(ctx, &locks->diagnostics);
  shrunk->all.file_after = shrunk->all.file_before;
  folder.job->budget = budget_for(arena, shrunk->all.file_before);
  vec_sort(&folder.files, larger_first);
  ok = run_isolated_each(ctx, "shrinking", folder.files.count, shrink_one, &folder) && ok;
  vec_each(each, &folder.files) {
    const FolderFile *file = *each;
    if (!file->job) continue;
    ShrinkResult one = *file->job->shrunk;
    job_merge(folder.job, file->job);
    if (!one.code_before) continue;
    vec_push(arena, &shrunk->files, (ShrunkFile){file->paths.items[0], one});
    trace(ctx, "shrank %s (%.1f ms)", file->paths.items[0], file->milliseconds);
  }
  vec_sort(&shrunk->files, compare_paths);
  return !context_interrupted(ctx) && job_report(ctx, folder.job, path) && ok;
}

bool shrink_folder(Context *ctx, const char *path, const ShrinkOptions *options, bool is_dry_run,
                   ShrunkFolder *shrunk) {
  Context locks = {ctx->arena, .interrupt = ctx->interrupt};
  *shrunk = (ShrunkFolder){0};
  bool ok = shrink_locked(ctx, &locks, path, options, is_dry_run, shrunk);
  context_clean(&locks);
  return ok;
}
