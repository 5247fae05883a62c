/* libcuweld: compile and link CUDA device code at run time.
 *
 * Create a link, add to it, finish it, use the result, free it. If anything cannot be added, the
 * link has failed and all later calls say so: checking cuweld_link_finish is enough.
 *
 * A link copies what it is given, and owns what it hands out until it is freed. Use it from one
 * thread at a time; separate links may run on separate threads. */
#ifndef CUWELD_H
#define CUWELD_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CUWELD_API __attribute__((visibility("default")))

typedef enum cuweld_status {
  CUWELD_OK = 0,
  CUWELD_ERROR_USAGE = 1,   /* A bad argument, or a call out of order */
  CUWELD_ERROR_MEMORY = 2,  /* The link can then only be freed */
  CUWELD_ERROR_INPUT = 3,   /* An input is unreadable, damaged or of no use here */
  CUWELD_ERROR_LIBRARY = 4, /* One of NVIDIA's libraries is missing or too old */
  CUWELD_ERROR_COMPILE = 5,
  CUWELD_ERROR_LINK = 6,        /* Such as an undefined symbol */
  CUWELD_ERROR_UNSUPPORTED = 7, /* Neither cuFFT nor libmathdx has such an FFT */
  CUWELD_ERROR_NOT_FOUND = 8,   /* No source, kernel or variable has that name, or several do */
  CUWELD_ERROR_GPU = 9          /* There is no GPU, or the driver refused */
} cuweld_status;

typedef struct cuweld_link cuweld_link;

/* A zero field means the default: cuweld_options options = {sizeof options, .arch = "sm_90"}; */
typedef struct cuweld_options {
  size_t struct_size;
  const char *arch;      /* Such as "sm_90" or "90a". Default: the current device's */
  const char *cuda_home; /* Default: $CUWELD_CUDA_HOME, or a search */
  const char *cache_dir; /* Default: $CUWELD_CACHE_DIR, or the user's cache folder */
  size_t no_cache;       /* Nonzero: neither read nor write the cache */
} cuweld_options;

CUWELD_API const char *cuweld_version(void);

/* Starts a link. `options` may be NULL. Returns NULL only if memory is short, and every other
 * function accepts that NULL. */
CUWELD_API cuweld_link *cuweld_link_create(const cuweld_options *options);
CUWELD_API void cuweld_link_free(cuweld_link *link);
/* Returns the link's errors and warnings as lines of text, or "". The text is valid until the next
 * call on the link. */
CUWELD_API const char *cuweld_link_log(cuweld_link *link);

/* Adding to a link */

/* Adds CUDA source. `options` is a list of NVRTC's options that ends in NULL, or is NULL itself. */
CUWELD_API cuweld_status cuweld_link_add_source(cuweld_link *link, const char *name,
                                                const char *text, const char *const *options);
CUWELD_API cuweld_status cuweld_link_add_source_file(cuweld_link *link, const char *path,
                                                     const char *const *options);
/* Adds a header that every source of the link may include by this name. */
CUWELD_API cuweld_status cuweld_link_add_header(cuweld_link *link, const char *name,
                                                const char *text);
/* Instantiates a template kernel, such as "scale<float>", in the source that was added last. */
CUWELD_API cuweld_status cuweld_link_add_name(cuweld_link *link, const char *expression);
/* Adds LTO-IR, PTX, a cubin, a fatbin, a -dc object or an archive. The contents tell which. */
CUWELD_API cuweld_status cuweld_link_add_file(cuweld_link *link, const char *path);
CUWELD_API cuweld_status cuweld_link_add_data(cuweld_link *link, const char *name, const void *data,
                                              size_t size);
/* Takes the archive member that defines this kernel or variable, though nothing refers to it. */
CUWELD_API cuweld_status cuweld_link_require(cuweld_link *link, const char *name);
/* Adds one of nvJitLink's options, such as "-maxrregcount=64". */
CUWELD_API cuweld_status cuweld_link_add_option(cuweld_link *link, const char *option);

/* Results. A name is an expression from cuweld_link_add_name, a name as the source spells it, or a
 * lowered (mangled) name. */

/* Compiles the source of this name, or with NULL the last one, and links nothing. The resulting
 * LTO-IR is what cufftXtSetJITCallback takes. */
CUWELD_API cuweld_status cuweld_link_ltoir(cuweld_link *link, const char *source, const void **data,
                                           size_t *size);
/* Compiles and links, or finds the result in the cache. Nothing can be added afterwards. */
CUWELD_API cuweld_status cuweld_link_finish(cuweld_link *link);
/* Returns nonzero if the finished link came from the cache, and ran neither NVRTC nor nvJitLink. */
CUWELD_API int cuweld_link_was_cached(const cuweld_link *link);
CUWELD_API cuweld_status cuweld_link_cubin(cuweld_link *link, const void **data, size_t *size);
CUWELD_API cuweld_status cuweld_link_lowered_name(cuweld_link *link, const char *name,
                                                  const char **lowered);

/* On the GPU. The first of these calls loads the cubin, and cuweld_link_free unloads it. */

/* Gets a kernel as a CUfunction in the calling thread's context. */
CUWELD_API cuweld_status cuweld_link_kernel(cuweld_link *link, const char *name, void **function);
/* Gets the device address of a __device__ or __constant__ variable. `size` may be NULL. */
CUWELD_API cuweld_status cuweld_link_variable(cuweld_link *link, const char *name, void **address,
                                              size_t *size);
/* Launches a kernel as cuLaunchKernel does, but also allows it more than 48 KiB of shared memory.
 * If the driver refuses, the log names the limit that the launch exceeds. */
CUWELD_API cuweld_status cuweld_link_launch(cuweld_link *link, const char *name,
                                            const unsigned grid[3], const unsigned block[3],
                                            size_t shared_bytes, void *stream, void **arguments);

/* A zero field means the default, which for a second or third extent is 1. */
typedef struct cuweld_launch {
  size_t struct_size;
  unsigned grid[3], block[3];
  unsigned cluster[3];  /* Blocks in a cluster. Default: the kernel's __cluster_dims__, or none */
  unsigned cooperative; /* Nonzero: all blocks run at once, so the grid can synchronise */
  size_t shared_bytes;
  void *stream;
  void **arguments;
} cuweld_launch;

/* Launches a kernel as cuweld_link_launch does, and can make cooperative and cluster launches too.
 * It allows a cluster of more than 8 blocks where the GPU does. */
CUWELD_API cuweld_status cuweld_link_launch_with(cuweld_link *link, const char *name,
                                                 const cuweld_launch *launch);

/* FFTs as device functions */

/* The default direction is a real transform's own; a complex one must be given a direction. */
enum { CUWELD_FFT_FORWARD = 1, CUWELD_FFT_INVERSE = 2 };
enum { CUWELD_FFT_C2C = 0, CUWELD_FFT_R2C = 1, CUWELD_FFT_C2R = 2 };
enum { CUWELD_FFT_F32 = 0, CUWELD_FFT_F64 = 1, CUWELD_FFT_F16 = 2 };
enum { CUWELD_FFT_BLOCK = 0, CUWELD_FFT_THREAD = 1 };
enum { CUWELD_FFT_NORMAL = 0, CUWELD_FFT_FOLDED = 1 };

/* Describes an FFT. A zero field means the default. */
typedef struct cuweld_fft {
  size_t struct_size;
  unsigned size;
  unsigned direction, type, precision, execution, real_mode;
  unsigned elements_per_thread; /* Default: the library's choice */
  unsigned ffts_per_block;      /* Default: the library's choice */
  const char *arch;             /* Default: the link's. A link that has none yet takes this one */
  const char *name;             /* Of the device function. Default: cuweld_fft_128_f32_forward */
} cuweld_fft;

/* LTO-IR, bare or in a fatbin. */
typedef struct cuweld_code {
  const void *data;
  size_t size;
} cuweld_code;

/* What a caller needs to use an FFT. Later versions may add fields at the end. */
typedef struct cuweld_fft_info {
  const char *function; /* Its name in cuweld_fft.cuh. NULL if the log says that it has none */
  const char *header;   /* A cuweld_fft.cuh with this FFT alone */
  const char *database; /* An lto_database.hpp.inc with this FFT alone, for cuFFTDx */
  const cuweld_code *code;
  size_t code_count;
  size_t shared_bytes; /* For a block */
  size_t shared_bytes_per_fft;
  unsigned block[3]; /* Threads per FFT, FFTs per block, 1 */
  unsigned elements_per_thread;
  unsigned storage_size; /* The length that a thread's array must have */
  /* The spectrum's length, which is size / 2 + 1 for a real transform, and a thread's share. */
  unsigned spectrum_size, spectrum_per_thread;
} cuweld_fft_info;

/* Adds the FFT's code. Sources may then include "cuweld_fft.cuh" or "lto_database.hpp.inc", which
 * hold every FFT of the link. `info` may be NULL. */
CUWELD_API cuweld_status cuweld_link_add_fft(cuweld_link *link, const cuweld_fft *fft,
                                             const cuweld_fft_info **info);

#ifdef __cplusplus
}
#endif

#endif
