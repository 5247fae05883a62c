// Carries out --guard-fpe, for programs that trap floating-point exceptions. CUDA's libraries raise
// such exceptions in their own code. CUDA starts up at the first call, and loads or compiles a
// kernel at its first use, so any call may raise one. Every call is therefore wrapped in code that
// masks the traps.
#include "link/private.h"

#include <ctype.h>
#include <string.h>

static const char *const function_prefixes[] = {"cuda",      "cu",           "cublas",   "cufft",
                                                "curand",    "cusolver",     "cusparse", "nvrtc",
                                                "nvJitLink", "nvPTXCompiler"};
static const char *const libraries[] = {
    "libcudart",    "libcuda",          "libcublas",   "libcublasLt", "libcufft",
    "libcufftw",    "libcurand",        "libcusolver", "libcusparse", "libnvrtc",
    "libnvJitLink", "libnvptxcompiler", "libcudadevrt"};

// Whether a name is one of those prefixes followed by a capital letter, as cudaMalloc is.
static bool is_named_like_cuda(const char *name) {
  name += strspn(name, "_");
  for (size_t i = 0; i < countof(function_prefixes); i++) {
    const char *rest = str_after(name, function_prefixes[i]);
    if (rest && isupper((unsigned char)*rest)) return true;
  }
  return false;
}

// Whether the object is one of CUDA's libraries or a member of one. Their names vary, as in
// libcublas.so.13, libnvrtc.alt.so and libcufft_static_nocallback.a.
static bool is_from_cuda(const HostObject *object) {
  if (!object->input || !object->input->file) return false;
  for (size_t i = 0; i < countof(libraries); i++) {
    const char *rest = str_after(path_base(object->input->file->path), libraries[i]);
    if (rest && (*rest == '.' || str_starts(rest, "_static"))) return true;
  }
  return false;
}

static bool needs_guard(const Selection *selection, const HostSymbol *reference) {
  const LinkLine *line = selection->line;
  const char *name = reference->name;
  if (reference->defined || reference->weak || !is_named_like_cuda(name) ||
      str_starts(name, REGISTER_PREFIX) || strings_contain(&line->wrapped, name))
    return false;
  // __cudaRegisterVar only notes a variable down, and its address is what tells the copies of the
  // runtime apart.
  if (str_equal(name, "__cudaRegisterVar")) return false;
  const Symbol *symbol = selected_symbol(selection, name);
  // A shared library may leave the function to be found at run time. In a program, the linker will
  // report it as undefined.
  if (!symbol || !symbol->definer) return line->shared && !line->no_undefined;
  return is_from_cuda(symbol->definer);
}

static Strings guarded_functions(const Selection *selection) {
  Strings names = {0};
  vec_each(object, &selection->objects) {
    if ((*object)->kind == FILE_SHARED || is_from_cuda(*object)) continue;
    vec_each(symbol, &(*object)->symbols) {
      if (needs_guard(selection, symbol))
        strings_add_once(selection->ctx->arena, &names, symbol->name);
    }
  }
  strings_sort(&names);
  return names;
}

static void add_wrapper(OutObject *object, OutSection *code, const char *name) {
  const Thunk *thunk = &object->processor->guarded;
  uint64_t start = object_add_thunk(
      object, code, thunk, object_symbol(object, str_format(object->arena, "__real_%s", name)), 0,
      object_symbol(object, "cuweld_guard_call"));
  object_define_hidden(object, str_format(object->arena, "__wrap_%s", name), code, start, STT_FUNC)
      ->size = thunk->code.size;
}

const LineEdits *guard_cuda_calls(const Selection *selection) {
  Context *ctx = selection->ctx;
  LineEdits *edits = arena_new(ctx->arena, LineEdits);
  Strings names = guarded_functions(selection);
  if (!names.count) return edits;
  OutObject object = object_start(ctx->arena, inputs_processor(&selection->inputs));
  if (!add_template(ctx, &object, "guard")) return NULL;
  OutSection *code = object_add_section(&object, ".text.cuweld_guard", SHT_PROGBITS,
                                        SHF_ALLOC | SHF_EXECINSTR, 16);
  vec_each(name, &names) {
    add_wrapper(&object, code, *name);
    vec_push(ctx->arena, &edits->options, str_format(ctx->arena, "--wrap=%s", *name));
  }
  const char *path = temp_write(ctx, "fpe-guard.o", object_bytes(&object));
  if (!path) return NULL;
  vec_push(ctx->arena, &edits->head, path);
  trace(ctx, "guarding %zu functions against floating-point traps", names.count);
  return edits;
}
