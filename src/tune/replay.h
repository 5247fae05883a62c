// Makes a finished file's device link again, from the modules that the file still holds.
#pragma once
#include "tune/host_file.h"
#include "tune/launches.h"
#include "whole/target.h"

typedef struct Replay {
  const HostFile *file;
  const HostFiles *others; // Their modules serve where the file's own do not
  const Fatbin *image;
  Arch arch;
  const LinkOptions *recorded; // As far as the image tells
  // The image's code. If it has none for the GPU, this becomes the plain link's.
  const RunnableCode *original;

  const char *problem, *fix; // Why the link cannot be made again, or NULL
  Target target;             // Ready for build_in_rounds
  Map optimized;             // The kernels and functions whose code is not the plain link's
} Replay;

// False after an error, such as a missing toolkit.
bool replay_link(Context *ctx, Toolbox *toolbox, Replay *replay);
