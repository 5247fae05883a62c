// The line that nvcc gives nvlink. It starts with the words of -Xnvlink, and has nvcc's inputs
// after -cpu-arch. A long one comes in an options file.
#pragma once
#include "base/context.h"
#include "format/arch.h"

typedef struct NvlinkLine {
  Strings inputs;      // All its files, -LFOLDER and -lNAME
  Strings nvccs_files; // One for each input of nvcc's line: that file, or its object
  const char *output;  // NULL for a virtual architecture
  Arch arch;
  bool has_siblings; // nvcc runs nvlink for other architectures too
  bool warnings_fail;
  Strings lenient; // The words without the output, and without what makes warnings fail
} NvlinkLine;

// `words` follow nvlink's name.
bool nvlink_line_read(Context *ctx, const Strings *words, NvlinkLine *line);
