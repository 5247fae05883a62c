// Writes the functions of cuweld_fft.cuh that call libmathdx. These adapters give libmathdx's FFTs
// the same data layout as cuFFT's complex ones.
//
// libmathdx's function works on an array of scalars, in which a real sample takes one place and any
// other element two. In half precision each scalar is a __half2 that holds two signals' values. The
// adapter copies the caller's items to such an array and back, which costs nothing once the
// function is inlined and both arrays are registers.
#include "fft/private.h"

static const char common[] =
    "\n#ifdef __CUDACC__\n"
    "// One side of an FFT: `length` items among `threads` threads, each of `width` scalars.\n"
    "template <int length, int threads, int width> struct cuweld_fft_side {\n"
    "  enum { items = (length + threads - 1) / threads };\n"
    "  static __device__ __forceinline__ bool holds(int i) {\n"
    "    return (i + 1) * threads <= length || threadIdx.x + i * threads < length;\n"
    "  }\n"
    "  template <class Scalar, class Get>\n"
    "  static __device__ __forceinline__ void load(Scalar *own, Get get) {\n"
    "#pragma unroll\n"
    "    for (int i = 0; i < items * width; i++)\n"
    "      if (holds(i / width)) own[i] = get(i / width, i % width);\n"
    "  }\n"
    "  template <class Scalar, class Put>\n"
    "  static __device__ __forceinline__ void store(const Scalar *own, Put put) {\n"
    "#pragma unroll\n"
    "    for (int i = 0; i < items; i++)\n"
    "      put(i, own[i * width], width == 2 ? own[i * width + width - 1] : Scalar());\n"
    "  }\n"
    "};\n"
    "#endif\n";

// The pieces of source text that differ between adapters: the end of the function's name, its data
// parameters, the type of libmathdx's scalars, and the statements that copy an item in and out.
typedef struct AdapterForm {
  const char *suffix, *parameters, *scalar, *get, *put;
} AdapterForm;

#define GET "return part ? data[i].y : data[i].x;"
#define PUT "data[i].x = x, data[i].y = y;"

static const AdapterForm forms[] = {
    [CUWELD_FFT_F32] = {"", "float2 *data", "float", GET, PUT},
    [CUWELD_FFT_F64] = {"", "double2 *data", "double", GET, PUT},
    [CUWELD_FFT_F16] = {"", "__half2 *data", "__half2",
                        "return part ? __high2half2(data[i]) : __low2half2(data[i]);",
                        "data[i] = __lows2half2(x, y);"},
};

// The second half-precision function, which transforms two signals in one call.
static const AdapterForm pair = {
    "_pair", "__half2 *first, __half2 *second", "__half2",
    "return part ? __highs2half2(first[i], second[i]) : __lows2half2(first[i], second[i]);",
    "first[i] = __lows2half2(x, y), second[i] = __highs2half2(x, y);"};

void adapter_add_shared(Buffer *out, const Ffts *ffts) {
  bool any = false, any_half = false;
  vec_each(fft, ffts) {
    any |= fft->symbol != NULL;
    any_half |= fft->symbol && fft_is_half(fft);
  }
  if (any_half) buffer_add_text(out, "\n#ifdef __CUDACC__\n#include <cuda_fp16.h>\n#endif\n");
  if (any) buffer_add_text(out, common);
}

// Returns the cuweld_fft_side type that describes the FFT's signal, or else its spectrum.
static const char *side(Arena *arena, const Fft *fft, bool is_signal) {
  bool is_real =
      is_signal && !fft_is_complex(fft) && fft->values[FFT_REAL_MODE] != CUWELD_FFT_FOLDED;
  return str_format(arena, "cuweld_fft_side<%u, %u, %d>",
                    is_signal ? fft_signal_items(fft) : fft_spectrum_size(fft),
                    fft->function.threads_per_fft, is_real ? 1 : 2);
}

// Writes one adapter. It starts with a barrier if it uses shared memory, so that one call can
// follow another on the same memory.
static void add_form(Buffer *out, const Fft *fft, const AdapterForm *form) {
  bool shares = fft->function.shared_bytes_per_fft;
  bool is_forward = fft->values[FFT_DIRECTION] == CUWELD_FFT_FORWARD;
  bool is_block = fft->values[FFT_EXECUTION] == CUWELD_FFT_BLOCK;
  buffer_format(out,
                "static __device__ __forceinline__ void %s%s(%s, void *shared%s) {\n"
                "  __align__(16) %s own[%u] = {};\n"
                "  %s::load(own, [=](int i, int part) { %s });\n%s"
                "  %s(own%s);\n"
                "  %s::store(own, [=](int i, %s x, %s y) { %s });\n}\n",
                fft->name, form->suffix, form->parameters, shares ? "" : " = 0", form->scalar,
                2 * fft->own_storage, side(out->arena, fft, is_forward), form->get,
                shares ? "  __syncthreads();\n" : "", fft->symbol, is_block ? ", shared" : "",
                side(out->arena, fft, !is_forward), form->scalar, form->scalar, form->put);
}

void adapter_add_function(Buffer *out, const Fft *fft) {
  buffer_format(out, "#ifdef __CUDACC__\nextern \"C\" __device__ void %s(void *%s);\n", fft->symbol,
                fft->values[FFT_EXECUTION] == CUWELD_FFT_BLOCK ? ", void *" : "");
  add_form(out, fft, &forms[fft->values[FFT_PRECISION]]);
  if (fft_is_half(fft)) add_form(out, fft, &pair);
  buffer_add_text(out, "#endif\n");
}
