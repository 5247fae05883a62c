// Finds CUDA toolkits, and the programs, libraries and headers in them. It knows the layouts of
// NVIDIA's installer, Debian, conda and pip. Finding a toolkit only looks at files, and runs
// nothing.
#include "toolkit/toolkit.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#if defined(__aarch64__)
#define TARGET "targets/sbsa-linux"
#define MULTIARCH "aarch64-linux-gnu"
#else
#define TARGET "targets/x86_64-linux"
#define MULTIARCH "x86_64-linux-gnu"
#endif

typedef struct ToolkitSearch {
  Context *ctx;
  bool (*accept)(Context *, const Toolkit *, void *);
  void *data;
  Strings *looked;
  Strings roots; // The toolkits that were already tried, by their real paths
  const Toolkit *found;
} ToolkitSearch;

static void add_folders(Arena *arena, Strings *folders, const char *root, const char *names) {
  Strings list = str_split(arena, names, " ");
  vec_each(name, &list) {
    const char *folder = path_join(arena, root, *name);
    if (path_is_folder(folder)) vec_push(arena, folders, folder);
  }
}

static void add_layout(Arena *arena, Toolkit *toolkit, const char *root) {
  add_folders(arena, &toolkit->tool_folders, root, "bin lib/nvidia-cuda-toolkit/bin");
  add_folders(arena, &toolkit->library_folders, root,
              TARGET "/lib lib/" MULTIARCH " lib64 lib nvvm/lib64 nvvm/lib");
  add_folders(arena, &toolkit->include_folders, root, TARGET "/include include");
}

static const char *find_in(Arena *arena, const Strings *folders, const char *name) {
  vec_each(folder, folders) {
    const char *path = path_join(arena, *folder, name);
    if (path_is_file(path)) return path;
  }
  return NULL;
}

static unsigned read_version(Context *ctx, const Toolkit *toolkit) {
  static const char key[] = "#define CUDART_VERSION";
  const char *header = toolkit_header(ctx->arena, toolkit, "cuda_runtime_api.h");
  Span text;
  if (!header || !file_map(ctx, header, &text) || !text.size) return 0;
  const uint8_t *found = memmem(text.data, text.size, key, sizeof key - 1);
  if (!found) return 0;
  Reader rest = reader_at(text, (size_t)(found - text.data) + sizeof key - 1);
  unsigned long number = strtoul(str_of_span(ctx->arena, read_bytes(&rest, 16)), NULL, 10);
  return (unsigned)(number / 1000 * 10 + number % 1000 / 10);
}

// Returns a toolkit's main folder, given one of the other folders under which the same toolkit can
// be reached.
static const char *true_root(Arena *arena, const char *root) {
  if (str_ends(root, "/" TARGET)) return path_folder(arena, path_folder(arena, root));
  if (str_ends(root, "/lib/nvidia-cuda-toolkit") || str_equal(root, "/usr/lib/cuda"))
    return path_folder(arena, path_folder(arena, root));
  return root;
}

static Toolkit *describe(Context *ctx, const char *root, const char *origin) {
  Arena *arena = ctx->arena;
  Toolkit *toolkit = arena_new(arena, Toolkit);
  *toolkit = (Toolkit){.root = root, .origin = origin};
  add_layout(arena, toolkit, root);
  // pip keeps all of CUDA 13 in nvidia/cu13, but each package of CUDA 12 in a folder of its own
  // beside nvidia/cuda_nvcc.
  if (str_ends(root, "/nvidia/cuda_nvcc") || str_ends(root, "/nvidia/cuda_runtime")) {
    const char *parent = path_glob_quote(arena, path_folder(arena, root));
    Strings packages = path_glob(arena, path_join(arena, parent, "*"));
    vec_each(package, &packages) {
      if (!str_equal(*package, root) && !str_starts(path_base(*package), "cu1"))
        add_layout(arena, toolkit, *package);
    }
  }
  toolkit->version = read_version(ctx, toolkit);
  return toolkit;
}

// Tries the toolkit at `place`, which may be NULL. Like each try_ function, it returns true once
// the search has found what it wants.
static bool try_root(ToolkitSearch *search, const char *place, const char *origin) {
  Arena *arena = search->ctx->arena;
  vec_push(arena, search->looked,
           place ? str_format(arena, "%s (%s)", place, origin)
                 : str_format(arena, "%s: none", origin));
  const char *root = place ? path_real(arena, place) : NULL;
  if (root) root = true_root(arena, root);
  if (!root || strings_contain(&search->roots, root)) return false;
  vec_push(arena, &search->roots, root);
  const Toolkit *toolkit = describe(search->ctx, root, origin);
  if (search->accept(search->ctx, toolkit, search->data)) search->found = toolkit;
  return search->found != NULL;
}

static bool try_variable(ToolkitSearch *search, const char *name) {
  return try_root(search, env_value(name), name);
}

static const char *prefix_of(Arena *arena, const char *program) {
  return program ? path_folder(arena, path_folder(arena, program)) : NULL;
}

static bool try_path(ToolkitSearch *search) {
  Arena *arena = search->ctx->arena;
  Strings folders = str_split(arena, getenv("PATH"), ":");
  bool any = false;
  vec_each(folder, &folders) {
    const char *nvcc = path_join(arena, *folder, "nvcc");
    if (!path_is_program(nvcc)) continue;
    any = true;
    if (try_root(search, prefix_of(arena, path_real(arena, nvcc)), "nvcc on PATH")) return true;
  }
  return !any && try_root(search, NULL, "nvcc on PATH");
}

// Tries each folder under `prefix` that matches the pattern, the newest version first.
static bool try_pattern(ToolkitSearch *search, const char *prefix, const char *pattern,
                        const char *origin) {
  Arena *arena = search->ctx->arena;
  if (!prefix) return false;
  Strings roots = path_glob(arena, path_join(arena, path_glob_quote(arena, prefix), pattern));
  for (size_t i = roots.count; i-- > 0;)
    if (try_root(search, roots.items[i], origin)) return true;
  return false;
}

static bool try_packages(ToolkitSearch *search, const char *prefix, const char *packages) {
  Arena *arena = search->ctx->arena;
  return try_pattern(search, prefix, path_join(arena, packages, "nvidia/cu1[0-9]"), "pip") ||
         try_pattern(search, prefix, path_join(arena, packages, "nvidia/cuda_nvcc"), "pip") ||
         try_pattern(search, prefix, path_join(arena, packages, "nvidia/cuda_runtime"), "pip");
}

static bool try_python(ToolkitSearch *search, const char *prefix) {
  return try_packages(search, prefix, "lib*/python3*/*-packages");
}

// Tries the pip or conda environment that holds `file`. A file that they installed lies in the same
// environment, or the same --target folder, as NVIDIA's packages.
static bool try_beside(ToolkitSearch *search, const char *file) {
  Arena *arena = search->ctx->arena;
  const char *prefix = prefix_of(arena, path_real(arena, file));
  return prefix && (try_python(search, prefix) || try_packages(search, prefix, ".") ||
                    (path_is_folder(path_join(arena, prefix, "conda-meta")) &&
                     try_root(search, prefix, "conda")));
}

// Tries the environment that cuweld itself is installed in. This code is either in libcuweld.so or
// in the program, which has an empty name in the loader's list.
static bool try_beside_cuweld(ToolkitSearch *search) {
  static const char inside = 0;
  struct link_map *own = NULL;
  dladdr1(&inside, &(Dl_info){0}, (void **)&own, RTLD_DL_LINKMAP);
  return (own && *own->l_name && try_beside(search, own->l_name)) ||
         try_beside(search, "/proc/self/exe");
}

static bool try_usual_places(ToolkitSearch *search) {
  Arena *arena = search->ctx->arena;
  const char *home = env_value("HOME");
  return try_beside_cuweld(search) || try_python(search, env_value("VIRTUAL_ENV")) ||
         try_variable(search, "CONDA_PREFIX") || try_python(search, env_value("CONDA_PREFIX")) ||
         try_root(search, "/usr/local/cuda", "NVIDIA's installer") ||
         try_pattern(search, "/usr/local", "cuda-*", "NVIDIA's installer") ||
         try_root(search, "/opt/cuda", "the system's packages") ||
         try_root(search, "/usr", "the system's packages") ||
         try_python(search, prefix_of(arena, path_find_program(arena, "python3"))) ||
         try_python(search, home ? path_join(arena, home, ".local") : NULL) ||
         try_python(search, "/usr/local");
}

const Toolkit *toolkit_search(Context *ctx, const char *home,
                              bool (*accept)(Context *, const Toolkit *, void *), void *data,
                              Strings *looked) {
  ToolkitSearch search = {.ctx = ctx, .accept = accept, .data = data, .looked = looked};
  if (home)
    try_root(&search, home, "--cuda-home");
  else if (!try_variable(&search, "CUDA_HOME") && !try_variable(&search, "CUDA_PATH") &&
           !try_path(&search))
    try_usual_places(&search);
  return search.found;
}

typedef struct WantedTool {
  const char *tool;
  unsigned version;
} WantedTool;

static bool is_wanted(Context *ctx, const Toolkit *toolkit, void *data) {
  const WantedTool *wanted = data;
  return toolkit->version >= wanted->version && toolkit_tool(ctx->arena, toolkit, wanted->tool);
}

const Toolkit *toolkit_try(Context *ctx, const char *home, const char *tool, unsigned version) {
  Strings looked = {0};
  return toolkit_search(ctx, home, is_wanted, &(WantedTool){tool, version}, &looked);
}

const Toolkit *toolkit_beside_cuweld(Context *ctx, const char *tool) {
  ToolkitSearch search = {
      .ctx = ctx, .accept = is_wanted, .data = &(WantedTool){tool, 0}, .looked = &(Strings){0}};
  try_beside_cuweld(&search);
  return search.found;
}

const Toolkit *toolkit_find(Context *ctx, const char *home, const char *tool) {
  Strings looked = {0};
  const Toolkit *toolkit = toolkit_search(ctx, home, is_wanted, &(WantedTool){tool, 0}, &looked);
  if (toolkit) return toolkit;
  Diagnostic *error =
      report(ctx, SEVERITY_ERROR, "no-toolkit", "found no CUDA toolkit with %s", tool);
  vec_each(place, &looked) report_detail(ctx, error, "looked at %s", *place);
  report_fix(
      ctx, error,
      "name a toolkit with --cuda-home DIR, or get one: pip install 'cuda-toolkit[nvcc,cccl]'");
  return NULL;
}

bool is_runtime_file(const char *path) {
  return str_listed(path_base(path), "libcudart.so libcudart.so.* libcudart_static.a");
}

const Toolkit *toolkit_of_libraries(Context *ctx, const char *folder) {
  Arena *arena = ctx->arena;
  Toolkit bare = {.library_folders = {&folder, 1, 1}};
  if (!toolkit_library(arena, &bare, "libcudart_static.a") &&
      !toolkit_library(arena, &bare, "libcudart.so"))
    return NULL;
  const char *real = path_real(arena, folder), *root = real ? path_folder(arena, real) : "/";
  if (real && str_equal(path_base(real), MULTIARCH)) root = path_folder(arena, root);
  Toolkit *toolkit = describe(ctx, true_root(arena, root), "the line");
  vec_each(own, &toolkit->library_folders) {
    if (path_same_file(*own, folder)) return toolkit;
  }
  return NULL;
}

bool toolkit_is_from_pip(const Toolkit *toolkit) {
  return fnmatch("*/nvidia/cu1[0-9]", toolkit->root, 0) == 0;
}

bool toolkit_has_major(const Toolkit *toolkit, unsigned major) {
  return !major || !toolkit->version || toolkit->version / 10 == major;
}

unsigned runtime_file_major(Context *ctx, const char *path) {
  const char *real = path_real(ctx->arena, path);
  const char *version = real ? str_after(path_base(real), "libcudart.so.") : NULL;
  if (version) return (unsigned)strtoul(version, NULL, 10);
  const Toolkit *toolkit = real ? toolkit_of_libraries(ctx, path_folder(ctx->arena, real)) : NULL;
  return toolkit ? toolkit->version / 10 : 0;
}

// Whether a program is for aarch64, while this machine is not. pip's aarch64 packages give a cross
// link its libraries, but their programs cannot run here.
static bool is_for_cross_target(const char *path) {
  Elf64_Ehdr header;
  int file = str_starts(MULTIARCH, "aarch64") ? -1 : open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  bool is_whole = read(file, &header, sizeof header) == sizeof header;
  close(file);
  return is_whole && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AARCH64;
}

const char *toolkit_tool(Arena *arena, const Toolkit *toolkit, const char *name) {
  const char *path = find_in(arena, &toolkit->tool_folders, name);
  return path && is_for_cross_target(path) ? NULL : path;
}

const char *toolkit_require_tool(Context *ctx, const Toolkit *toolkit, const char *name) {
  const char *path = toolkit_tool(ctx->arena, toolkit, name);
  if (!path)
    report_fix(ctx,
               report(ctx, SEVERITY_ERROR, "missing-tool", "the CUDA toolkit in %s has no %s",
                      toolkit->root, name),
               "install its nvcc package, or name a whole toolkit with --cuda-home DIR");
  return path;
}

const char *toolkit_library(Arena *arena, const Toolkit *toolkit, const char *file) {
  const char *path = find_in(arena, &toolkit->library_folders, file);
  if (path || !str_ends(file, ".so")) return path;
  vec_each(folder, &toolkit->library_folders) {
    const char *stem = path_glob_quote(arena, path_join(arena, *folder, file));
    Strings versions = path_glob(arena, str_format(arena, "%s.[0-9]*", stem));
    if (versions.count) return versions.items[0];
  }
  return NULL;
}

const char *toolkit_header(Arena *arena, const Toolkit *toolkit, const char *file) {
  return find_in(arena, &toolkit->include_folders, file);
}

const char *toolkit_version_text(Arena *arena, unsigned version) {
  return str_format(arena, "%u.%u", version / 10, version % 10);
}

unsigned toolkit_oldest_arch(const Toolkit *toolkit) { return toolkit->version >= 130 ? 75 : 0; }
