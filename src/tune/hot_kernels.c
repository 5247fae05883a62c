// Ranks the kernels of the first run by their share of its kernel time, and finds the images that
// hold each *hot* kernel, which is one with at least 1% of that time.
#include "tune/private.h"

#include <fnmatch.h>
#include <string.h>

static const double HOT_SHARE = 0.01;
enum { MOST_SEARCHED = 32 };

static unsigned gpu_of(const KernelTime *time, const GpuNumbers *gpus) {
  return gpus->items[time->device < gpus->count ? time->device : 0];
}

unsigned busiest_gpu(const TimedRun *run, const GpuNumbers *gpus) {
  unsigned busiest = gpus->items[0];
  uint64_t most = 0;
  vec_each(gpu, gpus) {
    uint64_t sum = 0;
    vec_each(time, &run->kernels) sum += gpu_of(time, gpus) == *gpu ? time->nanoseconds : 0;
    if (sum > most) {
      most = sum;
      busiest = *gpu;
    }
  }
  return busiest;
}

static int compare_times(const void *left, const void *right) {
  const SeenKernel *a = left, *b = right;
  return a->milliseconds != b->milliseconds ? (a->milliseconds < b->milliseconds ? 1 : -1)
                                            : strcmp(a->name, b->name);
}

SeenKernels kernels_seen(Arena *arena, const TimedRun *run, const GpuNumbers *gpus, unsigned gpu) {
  SeenKernels kernels = {arena_array(arena, SeenKernel, run->kernels.count), 0, run->kernels.count};
  Map by_name = {0};
  double total = 0;
  vec_each(time, &run->kernels) {
    if (gpu_of(time, gpus) != gpu) continue;
    void **slot = map_slot(arena, &by_name, time->name);
    SeenKernel *kernel = *slot = *slot ? *slot : &kernels.items[kernels.count++];
    kernel->name = time->name;
    kernel->launches += time->launches;
    if (time->shape > kernel->shape) kernel->shape = time->shape;
    kernel->milliseconds += (double)time->nanoseconds / 1e6;
    total += (double)time->nanoseconds / 1e6;
  }
  vec_each(kernel, &kernels) kernel->share = total > 0 ? kernel->milliseconds / total : 0;
  vec_sort(&kernels, compare_times);
  return kernels;
}

// Returns whether --only allows a file. A library is mapped under its real name, so `libx.so` also
// matches `libx.so.1.2`.
static bool is_chosen_file(const KernelChoice *choice, const HostFile *file) {
  vec_each(name, &choice->only) {
    const char *rest = str_after(path_base(file->path), *name);
    if (path_same_file(*name, file->path) ||
        (rest && (!*rest || (*rest == '.' && strstr(*name, ".so")))))
      return true;
  }
  return !choice->only.count;
}

// Reads the files that the run mapped, and lists their images. A file that cannot be read is no
// error: its kernels are simply not found, and so are left out of the search.
static bool read_files(Context *ctx, Rebuilder *rebuilder, const TimedRun *run, unsigned gpu,
                       TunableImages *images) {
  vec_each(path, &run->files) {
    if (is_toolkit_library(*path) || !path_is_binary(*path)) continue;
    Context *aside = context_aside(ctx);
    HostFile *file = host_file_read(aside, path_base(*path), *path, rebuilder->known);
    if (file && file->survey.fatbin_sections.count && images_find(aside, file, gpu, images))
      vec_push(ctx->arena, &rebuilder->files, file);
    vec_each(message, &aside->diagnostics) trace(ctx, "%s", (*message)->message);
  }
  return !context_interrupted(ctx);
}

// Reports an error if an --only option matches no file of the run that has device code.
static bool check_only(Context *ctx, const HostFiles *files, const KernelChoice *choice) {
  vec_each(name, &choice->only) {
    bool is_found = false;
    vec_each(file, files) is_found |= is_chosen_file(&(KernelChoice){.only = {name, 1, 1}}, *file);
    if (is_found) continue;
    Diagnostic *error =
        report(ctx, SEVERITY_ERROR, "usage",
               "--only %s names no file of the run whose kernels can be tuned", *name);
    vec_each(file, files) report_detail(ctx, error, "the run has device code in %s", (*file)->path);
    return false;
  }
  return true;
}

static bool passes_filter(Arena *arena, const char *pattern, const char *name) {
  if (!pattern) return true;
  const char *anywhere = str_format(arena, "*%s*", pattern),
             *title = device_symbol_title(arena, name);
  return strstr(title, pattern) || !fnmatch(anywhere, title, 0) || !fnmatch(anywhere, name, 0);
}

// Adds an image that holds the kernel to the search, or records why the kernel cannot be tuned
// there. The first image that can be tuned supplies the kernel's limits.
static void add_image(Arena *arena, SeenKernel *kernel, TunableImage *image) {
  TunableKernel tunable = image_kernel(arena, image, kernel->name);
  if (tunable.obstacle.why) {
    if (!kernel->images.count) kernel->obstacle = tunable.obstacle;
    return;
  }
  if (!kernel->images.count) {
    kernel->file = image->file;
    kernel->obstacle = (TuningObstacle){0};
    kernel->source = tunable.source;
    kernel->searched =
        (SearchedKernel){tunable.registers, .most_registers = tunable.most_registers};
    memcpy(kernel->searched.is_fixed, tunable.is_fixed, sizeof tunable.is_fixed);
  }
  vec_push(arena, &kernel->images, image);
}

// Finds and prepares the images that hold a hot kernel. Several files may each have a copy of a
// template's kernel. The timer cannot tell those apart, so all get the same variant. Returns false
// after an error.
static bool examine(Context *ctx, Rebuilder *rebuilder, const TunableImages *images,
                    const KernelChoice *choice, SeenKernel *kernel) {
  kernel->left_out = "in a library of NVIDIA's, or made at run time";
  vec_each(image, images) {
    if (!strings_contain(&(*image)->kernels, kernel->name)) continue;
    bool is_chosen = is_chosen_file(choice, (*image)->file);
    if (kernel->left_out) {
      kernel->file = (*image)->file;
      kernel->left_out = is_chosen ? NULL : "left out by --only";
    }
    if (!is_chosen) continue;
    if (!image_prepare(ctx, rebuilder, *image)) return false;
    add_image(ctx->arena, kernel, *image);
  }
  kernel->searched.code = kernel_code_digest(kernel, NULL);
  return true;
}

bool kernels_locate(Context *ctx, Rebuilder *rebuilder, const TimedRun *run, unsigned gpu,
                    const KernelChoice *choice, SeenKernels *kernels) {
  TunableImages images = {0};
  size_t searched = 0;
  if (!read_files(ctx, rebuilder, run, gpu, &images) || !check_only(ctx, &rebuilder->files, choice))
    return false;
  vec_each(kernel, kernels) {
    if (!passes_filter(ctx->arena, choice->filter, kernel->name))
      kernel->left_out = "left out by --filter";
    else if (kernel->share < HOT_SHARE || searched == MOST_SEARCHED)
      kernel->left_out = "too small a share";
    else if (!examine(ctx, rebuilder, &images, choice, kernel))
      return false;
    searched += kernel->images.count > 0;
  }
  return true;
}

// Adds a kernel's registers and machine code to a digest. Relocatable code has the functions that
// the kernel calls in other sections, so their sizes are added too.
static void add_code(Digest *digest, const RunnableCode *code, const char *name) {
  const Kernel *kernel = map_get(&code->kernel_names, name);
  const CallNode *node = map_get(&code->nodes, name);
  Arena scratch = {0};
  digest_add_number(digest, (uint64_t)kernel->amounts[RESOURCE_REGISTERS]);
  digest_add(digest, runnable_bytes(code, name));
  CallNodes reached =
      node ? call_tree_reach(&scratch, &code->tree, (size_t)(node - code->tree.items))
           : (CallNodes){0};
  vec_each(index, &reached) {
    const char *callee = code->tree.items[*index].name;
    if (callee) digest_add_number(digest, runnable_bytes(code, callee).size);
  }
  arena_free(&scratch);
}

Digest kernel_code_digest(const SeenKernel *kernel, const Remakes *remakes) {
  Digest digest = {0};
  vec_each(image, &kernel->images) add_code(&digest, code_among(remakes, *image), kernel->name);
  return digest;
}
