// Finds what a compile takes from this machine: nvcc, a host compiler for it, and the GPUs to build
// for. Asking these programs is slow, so their answers are cached.
#include "driver/private.h"

#include <stdlib.h>
#include <string.h>

bool find_nvcc(Driver *driver) {
  if (driver->nvcc) return true;
  driver->toolkit = toolkit_find(driver->ctx, driver->link.cuda_home, "nvcc");
  if (driver->toolkit) driver->nvcc = toolkit_tool(driver->ctx->arena, driver->toolkit, "nvcc");
  return driver->nvcc != NULL;
}

const char *remembered_output(Driver *driver, Digest key, const Strings *argv) {
  Context *ctx = driver->ctx;
  const char *program = path_find_program(ctx->arena, argv->items[0]);
  if (!program) return NULL;
  digest_add_text(&key, program);
  digest_add_file_stamp(&key, program);
  digest_add_strings(&key, argv);
  Span known;
  ProgramKind kind = program_kind(ctx->arena, program);
  bool is_stable =
      kind >= PROGRAM_C && kind <= PROGRAM_FORTRAN ? is_real_compiler(ctx->arena, program) : true;
  if (is_stable && cache_get(&driver->cache, key, &known)) return str_of_span(ctx->arena, known);
  Command command = {.argv = *argv};
  if (!commands_run(ctx, &command, 1) || !command_succeeded(&command)) return NULL;
  if (is_stable) cache_put(&driver->cache, key, span_of_text(command.output));
  return command.output;
}

// Tells whether the toolkit supports this host compiler. The toolkit's own header host_config.h is
// the judge, since it has an #error for every other.
static bool is_supported(Driver *driver, const char *compiler) {
  Arena *arena = driver->ctx->arena;
  const char *header = toolkit_header(arena, driver->toolkit, "crt/host_config.h");
  if (!header) return true;
  Digest key = cache_key("host compiler 1");
  digest_add_file_stamp(&key, header);
  Strings argv = {0};
  strings_add(arena, &argv, compiler, "-E", "-w", "-x", "c++", "-D__CUDACC__", header, "-o",
              "/dev/null");
  return remembered_output(driver, key, &argv) != NULL;
}

// Adds the g++ that belongs to the same GCC as `program`, if that is GCC's. For example,
// /opt/bin/x86_64-linux-gnu-gfortran-12 gives /opt/bin/x86_64-linux-gnu-g++-12.
static void add_sibling(Arena *arena, const char *program, Strings *candidates) {
  static const char *const tools[] = {"gfortran", "gcc", "g++"};
  const char *path = program ? path_find_program(arena, program) : NULL;
  for (size_t i = 0; path && i < countof(tools); i++) {
    const char *base = path_base(path), *tool = strstr(base, tools[i]);
    if (tool && (tool == base || tool[-1] == '-'))
      vec_push(arena, candidates,
               str_format(arena, "%.*sg++%s", (int)(tool - path), path, tool + strlen(tools[i])));
  }
}

// Adds a compiler's plain name, and then its names with a version, newest first.
static void add_versions(Arena *arena, const char *name, Strings *candidates) {
  enum { NEWEST = 30, OLDEST = 5 };
  vec_push(arena, candidates, name);
  for (int version = NEWEST; version >= OLDEST; version--)
    vec_push(arena, candidates, str_format(arena, "%s-%d", name, version));
}

static void report_no_host_compiler(Driver *driver, const Strings *refused) {
  Context *ctx = driver->ctx;
  Diagnostic *error = report(ctx, SEVERITY_ERROR, "missing-tool",
                             "found no C++ compiler that %s supports", driver->nvcc);
  vec_each(path, refused) report_detail(ctx, error, "it does not support %s", *path);
  report_fix(ctx, error,
             "install %s (on Debian: apt install g++-12), or name one with -Xnvcc -ccbin=PATH",
             refused->count ? "an older g++" : "g++");
}

const char *find_host_compiler(Driver *driver, const char *program, bool check_version) {
  Arena *arena = driver->ctx->arena;
  Strings candidates = {0}, refused = {0};
  add_sibling(arena, program, &candidates);
  add_versions(arena, "g++", &candidates);
  vec_push(arena, &candidates, "x86_64-conda-linux-gnu-g++");
  add_versions(arena, "clang++", &candidates);
  vec_each(name, &candidates) {
    const char *path = path_find_program(arena, *name);
    if (!path || strings_contain(&refused, path)) continue;
    if (!check_version || is_supported(driver, path)) return path;
    vec_push(arena, &refused, path);
  }
  report_no_host_compiler(driver, &refused);
  return NULL;
}

// Returns the cache key for the list of this machine's GPUs. Asking for that list starts the GPU's
// driver, which is slow, so the answer is kept for as long as the machine stays up and shows the
// same devices.
static Digest devices_key(Arena *arena) {
  Digest key = cache_key("gpus 1");
  Span boot = {0};
  file_read(arena, "/proc/sys/kernel/random/boot_id", &boot);
  digest_add(&key, boot);
  Strings devices = path_glob(arena, "/dev/nvidia[0-9]*");
  digest_add_strings(&key, &devices);
  const char *visible = getenv("CUDA_VISIBLE_DEVICES");
  digest_add_text(&key, visible ? visible : "all");
  return key;
}

Arches machine_arches(Driver *driver) {
  Arena *arena = driver->ctx->arena;
  const char *query = toolkit_tool(arena, driver->toolkit, "__nvcc_device_query");
  Arches arches = {0};
  if (!query) return arches;
  const char *answer = remembered_output(driver, devices_key(arena), &(Strings){&query, 1, 1});
  Strings words = str_split(arena, answer, ", \n");
  vec_each(word, &words) {
    Arch arch;
    if (arch_parse(*word, &arch)) arches_add(arena, &arches, arch);
  }
  return arches;
}

bool nvcc_lists_option(Driver *driver, const char *word) {
  Arena *arena = driver->ctx->arena;
  Strings argv = {0};
  strings_add(arena, &argv, driver->nvcc, "--help");
  Strings lines =
      str_split(arena, remembered_output(driver, cache_key("nvcc's help 1"), &argv), "\n");
  const char *name = str_of_span(arena, span_of(word, strcspn(word, "=")));
  vec_each(line, &lines) {
    Strings names = str_starts(*line, "--") ? str_split(arena, *line, " ()") : (Strings){0};
    if (strings_contain(&names, name)) return true;
  }
  return false;
}
