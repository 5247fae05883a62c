// Why a device link of nvcc's own failed, for the note that says that cuweld has made it.
#pragma once
#include "base/str.h"

// `log` is what nvlink said. The text continues "nvcc's own link ...".
const char *nvlink_failure_text(Arena *arena, const char *log);
