// Foresees what will happen to a linked file's device code when it is loaded with its libraries as
// they are now. The driver has to link at load if a library was rebuilt, or if two files that were
// linked apart claim the same module.
#include "link/private.h"

// A program or a shared library that cuweld linked.
typedef struct LinkedFile {
  const char *name;
  Record record;
} LinkedFile;

typedef VEC(LinkedFile) LinkedFiles;

// Returns the file at `path` and the libraries that it loads, as far as they have records.
static LinkedFiles read_linked(Context *ctx, const char *path) {
  LinkLine line = {.output = "", .sysroot = ""};
  Inputs inputs;
  LinkedFiles files = {0};
  InputFile *file = inputs_find(ctx, &line, &inputs) ? inputs_open(&inputs, path) : NULL;
  if (!file || (file->sniff.kind != FILE_SHARED && file->sniff.kind != FILE_PROGRAM) ||
      !inputs_add(&inputs, path, (InputState){0}))
    return files;
  Dependencies dependencies = dependencies_find(&inputs);
  vec_each(dependency, &dependencies) {
    Records records = {0};
    records_read(ctx, &(*dependency)->elf, &records);
    vec_each(record, &records)
      vec_push(ctx->arena, &files, (LinkedFile){(*dependency)->name, *record});
  }
  return files;
}

// Returns the file that stands for a recorded library now, or NULL. `is_same` is set if its device
// code has not changed.
static const LinkedFile *find(const LinkedFiles *files, const RecordedLibrary *library,
                              bool *is_same) {
  const LinkedFile *found = NULL;
  vec_each(file, files) {
    if ((*is_same = digest_equal(file->record.identity, library->identity))) return file;
    if (str_equal(path_base(file->name), path_base(library->name))) found = file;
  }
  return found;
}

static bool claims(const Record *record, Digest library, uint32_t module) {
  vec_each(claim, &record->claims) {
    if (claim->module == module &&
        digest_equal(record->libraries.items[claim->library].identity, library))
      return true;
  }
  return false;
}

// Returns the name of a library whose module both files claim, though no link saw the two files
// together. Returns NULL if there is none.
static const char *contested(const LinkedFiles *files, const Record *one, const Record *two) {
  if (record_saw(one, two) || record_saw(two, one)) return NULL;
  vec_each(file, files) {
    if (record_saw(&file->record, one) && record_saw(&file->record, two)) return NULL;
  }
  vec_each(claim, &one->claims) {
    const RecordedLibrary *library = &one->libraries.items[claim->library];
    if (claims(two, library->identity, claim->module)) return library->name;
  }
  return NULL;
}

// Whether a file can run with its library number `index`, given the versions of their records. The
// start-up code of version 1 looks for each of its libraries. Later code needs only those that it
// claims.
static bool can_run_together(const Record *user, const Record *library, size_t index) {
  if (user->version == 1) return library->serves_version_1;
  vec_each(claim, &user->claims) {
    if (claim->library == index && library->version == 1) return user->serves_version_1;
  }
  return true;
}

static void tell(Context *ctx, const LinkedFile *one, const LinkedFile *two, const char *reason) {
  bool can = one->record.version > 1 && two->record.version > 1;
  Diagnostic *note =
      report(ctx, can ? SEVERITY_NOTE : SEVERITY_WARNING, "links-at-load",
             can ? "%s, so the device code that this touches is linked at load, and runs at the "
                   "speed of -dc"
                 : "%s, and an older cuweld linked one of them, so the program will stop at load",
             reason);
  report_fix(ctx, note,
             can ? "for one image that is linked already, link the program again with cuweld"
                 : "link both again with this cuweld");
}

void foresee_loading(Context *ctx, const char *path) {
  LinkedFiles files = read_linked(context_aside(ctx), path);
  vec_each(file, &files) {
    vec_each(library, &file->record.libraries) {
      bool is_same = false;
      const LinkedFile *found = find(&files, library, &is_same);
      if (found && is_same && !can_run_together(&file->record, &found->record, library_at))
        tell(ctx, file, found,
             str_format(ctx->arena, "%s uses the device code of %s", file->name, found->name));
      if (found && !is_same)
        tell(
            ctx, file, found,
            str_format(ctx->arena, "%s was rebuilt after the link of %s", found->name, file->name));
    }
    for (const LinkedFile *other = files.items; other < file; other++) {
      const char *library = contested(&files, &file->record, &other->record);
      if (library)
        tell(ctx, file, other,
             str_format(ctx->arena, "%s and %s were linked apart, and share the state of %s",
                        other->name, file->name, library));
    }
  }
}
