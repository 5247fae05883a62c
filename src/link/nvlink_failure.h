// How a device link of nvcc's own has failed, as far as its run of nvlink shows.
#pragma once
#include "options/nvlink_line.h"

// `log` is what a failed nvlink said. The text continues "nvcc's own link ...".
const char *nvlink_failure_text(Arena *arena, const char *log);
// nvlink only warns of a module that lacks its architecture, even if they all do. This tells
// whether a run that succeeded had such objects alone, and so linked no kernel. It reports nothing.
bool nvlink_linked_nothing(Context *ctx, const NvlinkLine *line, const char *log);
