// Finds NVIDIA's shared libraries without loading them, and loads them when they are needed.
#include "toolkit/private.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define MATHDX_PACKAGE "'nvidia-libmathdx-cu13>=0.4.2'"

static const struct {
  const char *title, *file, *version, *packages;
  // Some libraries have the same file name in all versions. `marker` is then a function that the
  // versions which are too old lack, and `feature` is what a message calls it.
  const char *marker, *feature;
} known[] = {
    [LIBRARY_NVRTC] = {"NVRTC", "libnvrtc.so", "12.3 or later", "'cuda-toolkit[nvrtc]>=13.1'"},
    [LIBRARY_NVJITLINK] = {"nvJitLink", "libnvJitLink.so", "12.3 or later",
                           "'cuda-toolkit[nvjitlink]>=13.1'"},
    [LIBRARY_CUFFT] = {"cuFFT", "libcufft.so", "12.1 or later (CUDA 13.1)",
                       "'cuda-toolkit[cufft,nvrtc]>=13.1'", "cufftDeviceGetVersion", "Device API"},
    [LIBRARY_MATHDX] = {"libmathdx", "libmathdx.so", "0.4.2 or later", MATHDX_PACKAGE,
                        "cufftdxFinalizeCodes", "cufftdxFinalizeCodes"},
    [LIBRARY_MATHDX_NVRTC] = {"NVRTC", "libnvrtc.so.13", "13", "'cuda-toolkit[nvrtc]==13.*'"},
};

typedef struct LibrarySearch {
  // Masks of the libraries that one toolkit must have, and of those that any toolkit so far had.
  unsigned wanted, seen;
  NvLibraries libraries;
  Strings old; // The files that were passed over as too old
} LibrarySearch;

static Elf64_Shdr section_header(Span file, const Elf64_Ehdr *header, uint64_t index) {
  Elf64_Shdr section;
  Reader reader = reader_at(file, header->e_shoff + index * sizeof section);
  read_into(&reader, &section, sizeof section);
  return section;
}

// Returns the string table of a shared library's dynamic symbols.
static Span dynamic_names(Span file) {
  Elf64_Ehdr header;
  Reader reader = reader_at(file, 0);
  read_into(&reader, &header, sizeof header);
  Span names = {0};
  for (unsigned i = 0; i < header.e_shnum && !names.size; i++) {
    Elf64_Shdr symbols = section_header(file, &header, i);
    Elf64_Shdr table = section_header(file, &header, symbols.sh_link);
    if (symbols.sh_type == SHT_DYNSYM) span_slice(file, table.sh_offset, table.sh_size, &names);
  }
  return names;
}

// Whether a library has a symbol with this name. The file is read and not loaded, since loading
// takes 20 ms.
static bool has_marker(Context *ctx, const char *path, const char *marker) {
  Span file;
  return file_map(context_aside(ctx), path, &file) && span_contains(dynamic_names(file), marker);
}

static bool has_wanted(Context *ctx, const Toolkit *toolkit, void *data) {
  LibrarySearch *sought = data;
  sought->libraries = (NvLibraries){.toolkit = toolkit};
  unsigned found = 0;
  for (NvLibrary library = 0; library < LIBRARY_COUNT; library++) {
    if (!(sought->wanted & 1U << library)) continue;
    const char *path = toolkit_library(ctx->arena, toolkit, known[library].file);
    if (path && known[library].marker && !has_marker(ctx, path, known[library].marker)) {
      strings_add_once(ctx->arena, &sought->old, path);
    } else if (path) {
      sought->libraries.paths[library] = path;
      found |= 1U << library;
    }
  }
  sought->seen |= found;
  return found == sought->wanted;
}

// Treats the folders of LD_LIBRARY_PATH as one more toolkit, since a program may be shipped with
// the libraries alone.
static bool search_library_path(Context *ctx, LibrarySearch *sought, Strings *looked) {
  Toolkit *loose = arena_new(ctx->arena, Toolkit);
  *loose = (Toolkit){.root = "LD_LIBRARY_PATH", .origin = "LD_LIBRARY_PATH"};
  loose->library_folders = str_split(ctx->arena, getenv("LD_LIBRARY_PATH"), ":");
  vec_each(folder, &loose->library_folders) {
    *folder = path_absolute(ctx->arena, *folder);
    const char *headers = path_join(ctx->arena, *folder, "../include");
    if (path_is_file(path_join(ctx->arena, headers, "vector_types.h")))
      vec_push(ctx->arena, &loose->include_folders, headers);
    vec_push(ctx->arena, looked, str_format(ctx->arena, "%s (LD_LIBRARY_PATH)", *folder));
  }
  return has_wanted(ctx, loose, sought);
}

static void suggest_package(Context *ctx, Diagnostic *error, NvLibrary library) {
  report_fix(ctx, error, "name a toolkit that has it in CUWELD_CUDA_HOME, or pip install %s",
             known[library].packages);
}

static void report_missing(Context *ctx, const LibrarySearch *sought, const Strings *looked) {
  unsigned missing = sought->wanted & ~sought->seen;
  for (NvLibrary library = 0; library < LIBRARY_COUNT; library++) {
    if (!((missing ? missing : sought->wanted) & 1U << library)) continue;
    Diagnostic *error =
        report(ctx, SEVERITY_ERROR, "missing-tool", "%s %s is needed, and %s %s",
               known[library].title, known[library].version,
               missing ? "cuweld found no such" : "the toolkits with the other libraries have no",
               known[library].file);
    if (known[library].marker)
      vec_each(path, &sought->old)
        report_detail(ctx, error, "%s is too old: it has no %s", *path, known[library].feature);
    vec_each(place, looked) report_detail(ctx, error, "looked at %s", *place);
    suggest_package(ctx, error, library);
  }
}

static bool search(Context *ctx, const char *home, LibrarySearch *sought, Strings *looked) {
  return toolkit_search(ctx, home, has_wanted, sought, looked) ||
         (!home && search_library_path(ctx, sought, looked));
}

bool libraries_find(Context *ctx, const char *home, unsigned wanted, NvLibraries *libraries) {
  LibrarySearch sought = {.wanted = wanted};
  Strings looked = {0};
  if (!search(ctx, home, &sought, &looked)) {
    report_missing(ctx, &sought, &looked);
    return false;
  }
  *libraries = sought.libraries;
  return true;
}

static bool search_from(Context *ctx, const char *home, LibrarySearch *sought, Strings *looked) {
  return (home && search(ctx, home, sought, looked)) || search(ctx, NULL, sought, looked);
}

// Returns the pip package of the NVRTC that libmathdx should use. A link refuses LTO-IR from an
// NVRTC that is newer than its linker, so this names the toolkit's own release.
static const char *nvrtc_package(Context *ctx, const char *home) {
  const Toolkit *toolkit = toolkit_try(ctx, home, "nvlink", 130);
  return toolkit ? str_format(ctx->arena, "'nvidia-cuda-nvrtc==%s.*'",
                              toolkit_version_text(ctx->arena, toolkit->version))
                 : known[LIBRARY_MATHDX_NVRTC].packages;
}

bool libraries_find_mathdx(Context *ctx, const char *home, const Toolkit *toolkit,
                           NvLibraries *libraries) {
  LibrarySearch mathdx = {.wanted = 1U << LIBRARY_MATHDX},
                nvrtc = {.wanted = 1U << LIBRARY_MATHDX_NVRTC};
  Strings looked = {0};
  bool has_mathdx = search_from(ctx, home, &mathdx, &looked);
  bool has_nvrtc = (toolkit && has_wanted(ctx, toolkit, &nvrtc)) ||
                   search_from(ctx, home, &nvrtc, has_mathdx ? &looked : &(Strings){0});
  if (has_mathdx && has_nvrtc) {
    *libraries = nvrtc.libraries;
    libraries->paths[LIBRARY_MATHDX] = mathdx.libraries.paths[LIBRARY_MATHDX];
    return true;
  }
  Context *aside = context_aside(ctx);
  report_missing(aside, has_mathdx ? &nvrtc : &mathdx, &looked);
  report_fix(ctx, aside->diagnostics.items[0], "pip install%s%s%s",
             has_mathdx ? "" : " " MATHDX_PACKAGE, has_nvrtc ? "" : " ",
             has_nvrtc ? "" : nvrtc_package(ctx, home));
  report_all(ctx, &aside->diagnostics);
  return false;
}

bool libraries_in(Context *ctx, const Toolkit *toolkit, unsigned wanted, NvLibraries *libraries) {
  LibrarySearch sought = {.wanted = wanted};
  if (!toolkit || !has_wanted(ctx, toolkit, &sought)) return false;
  *libraries = sought.libraries;
  return true;
}

void digest_add_library(Digest *digest, const NvLibraries *libraries, NvLibrary library) {
  digest_add_text(digest, libraries->paths[library]);
  digest_add_file_stamp(digest, libraries->paths[library]);
}

// Loads libnvrtc-builtins from beside NVRTC. NVRTC opens that library by its bare name, which in
// pip's layout works only if it is loaded already. If this fails too, NVRTC's log says so.
static void load_nvrtc_builtins(Arena *arena, void *nvrtc, const char *path) {
  int (*version)(int *major, int *minor) = NULL;
  int major = 0, minor = 0;
  if (library_import(nvrtc, &(Import){"nvrtcVersion", 0}, 1, (void *)&version)) return;
  version(&major, &minor);
  dlopen(str_format(arena, "%s/libnvrtc-builtins.so.%d.%d", path_folder(arena, path), major, minor),
         RTLD_LAZY | RTLD_LOCAL);
}

void *library_load(Context *ctx, const NvLibraries *libraries, NvLibrary library) {
  void *handle = dlopen(libraries->paths[library], RTLD_LAZY | RTLD_LOCAL);
  if (handle && (library == LIBRARY_NVRTC || library == LIBRARY_MATHDX_NVRTC))
    load_nvrtc_builtins(ctx->arena, handle, libraries->paths[library]);
  if (handle) return handle;
  suggest_package(ctx,
                  report(ctx, SEVERITY_ERROR, "missing-tool", "cannot load %s %s: %s",
                         known[library].title, known[library].version, dlerror()),
                  library);
  return NULL;
}

const char *library_import(void *handle, const Import *imports, size_t count, void *table) {
  for (size_t i = 0; i < count; i++) {
    void *function = dlsym(handle, imports[i].name);
    if (!function) return imports[i].name;
    memcpy((char *)table + imports[i].offset, (const void *)&function, sizeof function);
  }
  return NULL;
}

bool library_lacks(Context *ctx, const NvLibraries *libraries, NvLibrary library,
                   const char *function) {
  suggest_package(ctx,
                  report(ctx, SEVERITY_ERROR, "old-library",
                         "%s is too old, having no %s: %s %s is needed", libraries->paths[library],
                         function, known[library].title, known[library].version),
                  library);
  return false;
}
