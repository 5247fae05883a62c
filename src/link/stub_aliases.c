// Lets host code from nvcc launch a kernel that clang compiled, and the other way round. To the
// host, a kernel is a stub that launches it. nvcc gives the stub the kernel's name, and clang puts
// __device_stub__ before that, so neither finds the other's. Both stubs launch in the same way, so
// an alias is enough.
#include "link/private.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define CLANG_PREFIX "__device_stub__"

enum { PREFIX_LENGTH = sizeof CLANG_PREFIX - 1 };

static const char *without_prefix(Arena *arena, const char *text) {
  const char *at = strstr(text, CLANG_PREFIX);
  return at ? str_format(arena, "%.*s%s", (int)(at - text), text, at + PREFIX_LENGTH) : "";
}

// Returns the kernel's own name for one of clang's stubs, or NULL for any other name. In a mangled
// name the identifier's length stands before it, and may follow a namespace that ends in a digit.
// So each reading of the digits is tried.
static const char *kernel_name(Arena *arena, const char *stub) {
  const char *prefix = strstr(stub, CLANG_PREFIX);
  if (!prefix || prefix == stub) return prefix ? stub + PREFIX_LENGTH : NULL;
  const char *wanted = without_prefix(arena, str_demangle(arena, stub));
  for (const char *digits = prefix - 1; digits > stub && isdigit((unsigned char)*digits);
       digits--) {
    const char *name = str_format(arena, "%.*s%ld%s", (int)(digits - stub), stub,
                                  strtol(digits, NULL, 10) - PREFIX_LENGTH, prefix + PREFIX_LENGTH);
    if (str_equal(str_demangle(arena, name), wanted)) return name;
  }
  return NULL;
}

typedef struct StubSearch {
  const Selection *selection;
  Map lacking; // The stubs that the link lacks, by their kernels' names
  LineEdits *edits;
} StubSearch;

// Adds an alias if `definition` is the other compiler's stub for a kernel whose stub the link
// lacks.
static void consider(StubSearch *search, const char *definition) {
  Arena *arena = search->selection->ctx->arena;
  const char *kernel = kernel_name(arena, definition);
  const char *name = map_get(&search->lacking, kernel ? kernel : definition);
  if (!name || str_equal(name, definition)) return;
  map_put(arena, &search->lacking, kernel ? kernel : definition, NULL);
  vec_push(arena, &search->edits->aliases, (Alias){name, definition});
  edits_describe(arena, search->edits, "made `%s` stand for `%s`", str_demangle(arena, definition),
                 str_demangle(arena, name));
}

// Shared libraries are not searched, since a linker cannot make an alias of their symbols.
static void search_file(StubSearch *search, InputFile *file) {
  ObjectCatalog *catalog = search->selection->catalog;
  bool is_archive = file->sniff.kind == FILE_ARCHIVE;
  if (!file->sniff.has_cuda || file->sniff.kind == FILE_SHARED) return;
  const HostArchive *archive = is_archive ? catalog_archive(catalog, file) : NULL;
  const HostObject *object = is_archive ? NULL : catalog_object(catalog, file);
  for (size_t i = 0; archive && i < archive->archive.symbols.count; i++)
    consider(search, archive->archive.symbols.items[i].name);
  for (size_t i = 0; object && i < object->symbols.count; i++)
    if (object->symbols.items[i].defined) consider(search, object->symbols.items[i].name);
}

const LineEdits *alias_kernel_stubs(const Selection *selection) {
  Arena *arena = selection->ctx->arena;
  StubSearch search = {selection, .edits = arena_new(arena, LineEdits)};
  Strings undefined = host_undefined(selection);
  vec_each(name, &undefined) {
    const char *kernel = kernel_name(arena, *name);
    // Names that start like this are defined by the registration object or by the linker itself.
    if (kernel || !str_listed(*name, "__* _GLOBAL_* _DYNAMIC"))
      map_put(arena, &search.lacking, kernel ? kernel : *name, (void *)*name);
  }
  for (size_t i = 0; search.lacking.count && i < selection->inputs.list.count; i++)
    if (selection->inputs.list.items[i]->file)
      search_file(&search, selection->inputs.list.items[i]->file);
  return search.edits;
}
