// Chooses one of libmathdx's implementations for an FFT. libmathdx makes a function for one
// architecture, and its LTO-IR links for every newer one too. So the oldest architecture's function
// serves all those that have enough shared memory for it.
#include "fft/private.h"

enum { LEAST_SHARED_BYTES = 64 << 10, MOST_ELEMENTS = 128 };

static bool knows_arch(const Mathdx *mathdx, unsigned arch) {
  MathdxFft probe = {2, MATHDX_C2C, MATHDX_F32, .is_block = true, .arch = arch};
  return mathdx_shape(mathdx, &probe, &(MathdxShape){0});
}

Arches mathdx_arches(Arena *arena, const Mathdx *mathdx) {
  Arches arches = {0};
  for (Arch arch = {FIRST_ARCH, 0}; arch.number <= LAST_ARCH; arch.number++)
    if (knows_arch(mathdx, arch.number)) vec_push(arena, &arches, arch);
  return arches;
}

// Describes an FFT in libmathdx's terms. An architecture that libmathdx does not know gets the
// function of the nearest older one.
static MathdxFft request_of(const Mathdx *mathdx, const Fft *fft, Arch arch, unsigned elements) {
  static const unsigned types[] = {MATHDX_C2C, MATHDX_R2C, MATHDX_C2R};
  static const unsigned precisions[] = {MATHDX_F32, MATHDX_F64, MATHDX_F16};
  const unsigned *values = fft->values;
  unsigned known = arch.number < LAST_ARCH ? arch.number : LAST_ARCH;
  while (known > FIRST_ARCH && !knows_arch(mathdx, known)) known--;
  return (MathdxFft){values[FFT_SIZE],
                     types[values[FFT_TYPE]],
                     precisions[values[FFT_PRECISION]],
                     .is_inverse = values[FFT_DIRECTION] == CUWELD_FFT_INVERSE,
                     .is_block = values[FFT_EXECUTION] == CUWELD_FFT_BLOCK,
                     .is_folded = values[FFT_REAL_MODE] == CUWELD_FFT_FOLDED,
                     .arch = known,
                     .elements_per_thread = elements};
}

bool mathdx_supports(void *mathdx, const Fft *fft, Arch arch) {
  MathdxFft request = request_of(mathdx, fft, arch, fft->values[FFT_ELEMENTS_PER_THREAD]);
  return mathdx_shape(mathdx, &request, &(MathdxShape){0});
}

// Whether `arch` has enough shared memory for a function of this shape. Every GPU has 64 KiB for a
// block. Beyond that, a GPU is known to have as much as libmathdx's own implementation for it uses.
static bool has_room(const Mathdx *mathdx, const Fft *fft, const MathdxShape *shape, Arch arch) {
  MathdxFft request = request_of(mathdx, fft, arch, shape->elements_per_thread);
  MathdxShape own;
  return shape->shared_bytes <= LEAST_SHARED_BYTES ||
         (mathdx_shape(mathdx, &request, &own) && own.shared_bytes >= shape->shared_bytes);
}

// Returns the implementation with this many elements a thread for the oldest architecture that has
// one. 0 leaves the number to libmathdx.
static MathdxChoice choice_with(Arena *arena, const Mathdx *mathdx, const Fft *fft,
                                const Arches *arches, unsigned elements) {
  MathdxChoice choice = {0};
  vec_each(arch, arches) {
    MathdxFft request = request_of(mathdx, fft, *arch, elements);
    MathdxShape shape;
    if (!choice.shape.threads && mathdx_shape(mathdx, &request, &shape) &&
        (uint64_t)shape.threads * fft->values[FFT_FFTS_PER_BLOCK] <= MOST_THREADS) {
      choice.fft = request;
      choice.shape = shape;
    } else if (!choice.shape.threads || !has_room(mathdx, fft, &choice.shape, *arch)) {
      vec_push(arena, &choice.lacking, *arch);
    }
  }
  return choice;
}

MathdxChoice mathdx_choose(Arena *arena, const Mathdx *mathdx, const Fft *fft, const Arches *arches,
                           unsigned preferred) {
  unsigned asked = fft->values[FFT_ELEMENTS_PER_THREAD];
  MathdxChoice best = choice_with(arena, mathdx, fft, arches, asked ? asked : preferred);
  for (unsigned elements = 0; !asked && best.lacking.count && elements <= MOST_ELEMENTS;
       elements++) {
    MathdxChoice other = choice_with(arena, mathdx, fft, arches, elements);
    if (other.lacking.count < best.lacking.count) best = other;
  }
  return best;
}

// Returns the symbol of libmathdx's function. It spells everything that decides the code, so a
// header cannot be linked with a different function from another run.
static const char *symbol_of(Arena *arena, const MathdxChoice *choice, Fft fft) {
  fft.values[FFT_ELEMENTS_PER_THREAD] = choice->shape.elements_per_thread;
  fft.values[FFT_FFTS_PER_BLOCK] = 0;
  return str_format(arena, "%s_shared%u_sm%u_from_libmathdx", fft_default_name(arena, &fft, true),
                    choice->shape.shared_bytes, choice->fft.arch);
}

void mathdx_adopt(Arena *arena, const MathdxChoice *choice, Fft *fft) {
  const MathdxShape *shape = &choice->shape;
  unsigned elements = (fft_signal_items(fft) - 1) / shape->threads + 1;
  fft->symbol = symbol_of(arena, choice, *fft);
  fft->own_storage = shape->storage_size;
  fft->function = (CufftFunction){.elements_per_thread = elements,
                                  .shared_bytes_per_fft = shape->shared_bytes,
                                  .threads_per_fft = shape->threads,
                                  .ffts_per_block = shape->ffts_per_block};
  unsigned spectrum = fft_spectrum_per_thread(fft);
  fft->function.storage_size = elements > spectrum ? elements : spectrum;
}
