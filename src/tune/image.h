// One fatbin of a finished file that a GPU loads, with all that it takes to make its code again. It
// is either one source file's whole program, or the result of a device link.
#pragma once
#include "tune/frames.h"
#include "tune/host_file.h"
#include "tune/launches.h"
#include "whole/target.h"

// Why a kernel cannot be tuned.
typedef struct Hindrance {
  const char *why; // NULL if it can
  const char *fix; // Or NULL
} Hindrance;

typedef struct TunableImage {
  const HostFile *file;
  const Piece *piece;
  const FatbinEntry *loaded; // The cubin that the GPU takes, or NULL if the driver compiles PTX
  Arch arch;                 // Of the new code
  Strings kernels;

  // The rest is set by image_prepare.
  bool is_prepared;
  Hindrance hindrance;
  const RunnableCode *original;
  PtxTexts texts;
  Map codegens; // By a kernel's name: the options of the file that defines it
  bool is_cooperative;
  // For a whole program: its kernels whose depth of calls has no bound, and then its frames.
  Strings unbounded;
  PrintedFrames frames;
  // A device link made it without LTO. It then has its plain link, and the names of all that has
  // other code than that gives.
  bool has_parts;
  Target target;
  Map optimized;
} TunableImage;

typedef VEC(TunableImage *) TunableImages;

typedef struct TunableKernel {
  Hindrance hindrance;
  unsigned registers, most_registers;
  Digest source;
  bool is_fixed[KNOB_COUNT]; // The build has set it, or it does not apply
} TunableKernel;

// What the images of all files are made again with.
typedef struct Rebuilder {
  Toolbox toolbox;
  HostFiles files;  // A linked image may hold modules of any of them
  const Map *known; // See host_file_read
} Rebuilder;

// Adds each image of the file that serves this GPU.
bool images_find(Context *ctx, const HostFile *file, unsigned gpu, TunableImages *images);
// Whether new code stands beside the image's other code, and not in the place of some.
bool image_adds_code(const TunableImage *image);
// False after an error, such as a missing toolkit. An image that cannot be tuned is no error.
bool image_prepare(Context *ctx, Rebuilder *rebuilder, TunableImage *image);
TunableKernel image_kernel(Arena *arena, const TunableImage *image, const char *name);
// A run of ptxas on the PTX of an image that has no parts.
ToolJob image_job(Arena *arena, const TunableImage *image);
unsigned image_most_registers(const TunableImage *image, const char *name);
