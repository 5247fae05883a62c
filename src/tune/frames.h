// A whole program's machine code does not record the stack frames of its functions. Where a kernel
// recurses or calls through a pointer, those decide how deep it can go. ptxas prints them under -v.
#pragma once
#include "base/map.h"
#include "base/str.h"

typedef struct PrintedFrames {
  Strings names; // Each is a kernel's name, a space, and the name of itself or of a function
  Map sizes;     // By those names
} PrintedFrames;

PrintedFrames frames_of_log(Arena *arena, const char *log);
// Whether a function has a larger frame in `after`. Of kernels, only those in `kernels` count.
bool some_frame_grows(const PrintedFrames *before, const PrintedFrames *after,
                      const Strings *kernels);
