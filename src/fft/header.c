// Writes cuweld_fft.cuh, the header through which a kernel calls the FFTs without cuFFTDx. It has
// each FFT's launch constants and a device function. The functions that call cuFFT are written
// here, and those that call libmathdx in adapter.c.
#include "fft/private.h"

#include <inttypes.h>

// From this version of cuFFT's Device API on, a function takes the thread's position in the block
// as arguments, where before it read threadIdx. A function's symbol spells its version and
// parameters, so a call in the wrong form cannot link.
enum { FIRST_API_WITH_PLACE = 600 };

static const char refusal[] =
    "this cuFFT describes its functions in a form that cuweld " CUWELD_VERSION " does not know";

// Returns false if an FFT relies on a function of cuFFT's whose record cuweld could not understand.
static bool can_call_all(const Ffts *ffts) {
  vec_each(fft, ffts) {
    if (fft->name && fft_suits_cufft(fft) && !fft_has_function(fft)) return false;
  }
  return true;
}

void header_warn_of_unknown(Context *ctx, const Ffts *ffts) {
  if (can_call_all(ffts)) return;
  report_fix(ctx,
             report(ctx, SEVERITY_WARNING, "unknown-fft-version", "%s cannot be used: %s",
                    FFT_HEADER_FILE, refusal),
             "pip install nvidia-libmathdx-cu13, call the FFTs through cuFFTDx, or use a cuFFT "
             "from 12.1 to 12.5");
}

void header_name_ffts(Arena *arena, Ffts *ffts) {
  Map first = {0};
  vec_each(fft, ffts) {
    fft->name = fft_default_name(arena, fft, false);
    Fft **other = (Fft **)map_slot(arena, &first, fft->name);
    if (*other) {
      (*other)->name = fft_default_name(arena, *other, true);
      fft->name = fft_default_name(arena, fft, true);
    }
    *other = fft;
  }
}

static const char preamble[] =
    "// Made by cuweld. Each function does one unnormalised FFT in place.\n"
    "//\n"
    "// For a block FFT, blockDim.x is NAME_threads_per_fft, threadIdx.y picks the block's FFT, "
    "and\n"
    "// every thread must call the function. `data` is the thread's own array of "
    "NAME_storage_size\n"
    "// items, whose item i < NAME_elements_per_thread is element threadIdx.x + i * blockDim.x,\n"
    "// if the signal has that element. A real signal is in the items' `x`. A folded one has two\n"
    "// samples in each item. The spectrum has NAME_spectrum_size elements, laid out in the same "
    "way.\n"
    "// `shared` is blockDim.y * NAME_shared_bytes_per_fft bytes, aligned to 16.\n"
    "#ifndef CUWELD_FFT_CUH\n"
    "#define CUWELD_FFT_CUH\n";

static const char declaration[] =
    "\n#ifdef __CUDACC__\n"
    "namespace cufftdx { namespace database { namespace detail {\n"
    "template <unsigned, unsigned long long, class Scalar, unsigned>\n"
    "__device__ void cufftdx_private_lto_function(Scalar *, void *, int);\n"
    "template <unsigned, unsigned long long, class Scalar, unsigned>\n"
    "__device__ void cufftdx_private_lto_function(Scalar *, void *, int, unsigned, unsigned, "
    "unsigned);\n"
    "} } }\n"
    "\n"
    "// Where the last step's butterflies do not divide among the threads, cuFFT leaves each "
    "result\n"
    "// with the thread that made it. This puts them in the order of the input, the real parts "
    "and\n"
    "// then the imaginary ones, since `shared` may have room for only one of the two.\n"
    "template <int size, int threads, int radix, class Scalar>\n"
    "static __device__ __forceinline__ void cuweld_fft_reorder(Scalar *data, void *shared) {\n"
    "  const int butterflies = size / radix, each = (butterflies + threads - 1) / threads;\n"
    "  Scalar *all = static_cast<Scalar *>(shared) + threadIdx.y * size + threadIdx.x;\n"
    "#pragma unroll\n"
    "  for (int part = 0; part < 2; part++) {\n"
    "    __syncthreads();\n"
    "#pragma unroll\n"
    "    for (int i = 0; i < each * radix; i++)\n"
    "      if (threadIdx.x + i % each * threads < butterflies)\n"
    "        all[i % each * threads + i / each * butterflies] = data[2 * i + part];\n"
    "    __syncthreads();\n"
    "#pragma unroll\n"
    "    for (int i = 0; i < size / threads; i++) data[2 * i + part] = all[i * threads];\n"
    "  }\n"
    "}\n"
    "#endif\n";

static void add_constants(Buffer *out, const Fft *fft) {
  const CufftFunction *function = &fft->function;
  const struct {
    const char *name;
    uint64_t value;
  } constants[] = {
      {"size", fft->values[FFT_SIZE]},
      {"elements_per_thread", function->elements_per_thread},
      {"spectrum_size", fft_spectrum_size(fft)},
      {"spectrum_per_thread", fft_spectrum_per_thread(fft)},
      {"storage_size", function->storage_size},
      {"threads_per_fft", function->threads_per_fft},
      {"ffts_per_block", fft_ffts_per_block(fft)},
      {"shared_bytes_per_fft", function->shared_bytes_per_fft},
      {"shared_bytes", (uint64_t)function->shared_bytes_per_fft * fft_ffts_per_block(fft)},
  };
  buffer_add_text(out, "\nenum {\n");
  for (size_t i = 0; i < countof(constants); i++)
    buffer_format(out, "  %s_%s = %" PRIu64 ",\n", fft->name, constants[i].name,
                  constants[i].value);
  buffer_add_text(out, "};\n");
}

static void add_reordering(Buffer *out, const Fft *fft) {
  unsigned size = fft->values[FFT_SIZE], threads = fft->function.threads_per_fft;
  if (fft->last_radix && size / fft->last_radix % threads)
    buffer_format(out, "  cuweld_fft_reorder<%u, %u, %u>(&data->x, shared);\n", size, threads,
                  fft->last_radix);
}

// Returns the arguments that tell cuFFT's function which FFT of the block this is, which thread of
// that FFT, and how many FFTs the block has.
static const char *place_arguments(const Fft *fft) {
  if (fft->api < FIRST_API_WITH_PLACE) return "";
  return fft->values[FFT_EXECUTION] == CUWELD_FFT_THREAD ? ", 0, 0, 1"
                                                         : ", threadIdx.y, threadIdx.x, blockDim.y";
}

// Writes the function that calls one of cuFFT's implementations. It starts with a barrier if it
// uses shared memory, so that one call can follow another on the same memory.
static void add_function(Buffer *out, const Fft *fft) {
  const char *scalar = fft_value_name(FFT_PRECISION, fft->values[FFT_PRECISION]);
  bool shares = fft->function.shared_bytes_per_fft;
  buffer_format(out,
                "#ifdef __CUDACC__\n"
                "static __device__ __forceinline__ void %s(%s2 *data, void *shared%s) {\n%s"
                "  cufftdx::database::detail::cufftdx_private_lto_function<%u, %" PRIu64
                "ULL, %s, 1>(\n      &data->x, shared, %d%s);\n",
                fft->name, scalar, shares ? "" : " = 0", shares ? "  __syncthreads();\n" : "",
                fft->api, fft->id, scalar,
                fft->values[FFT_DIRECTION] == CUWELD_FFT_FORWARD ? -1 : 1, place_arguments(fft));
  add_reordering(out, fft);
  buffer_add_text(out, "}\n#endif\n");
}

const char *header_text(Arena *arena, const Ffts *ffts) {
  if (!can_call_all(ffts)) return str_format(arena, "#error \"%s\"\n", refusal);
  Buffer out = {.arena = arena};
  buffer_add_text(&out, preamble);
  buffer_add_text(&out, declaration);
  adapter_add_shared(&out, ffts);
  vec_each(fft, ffts) {
    if (!fft_has_function(fft)) continue;
    add_constants(&out, fft);
    if (fft->symbol)
      adapter_add_function(&out, fft);
    else
      add_function(&out, fft);
  }
  buffer_add_text(&out, "\n#endif\n");
  return buffer_text(&out);
}
