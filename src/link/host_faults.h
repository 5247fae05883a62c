// Faults in the host side of CUDA objects, which the host linker would report in its own terms.
#pragma once
#include "link/taken.h"

// Each reports all the faults of its kind, and is false if there is one.
bool check_host_lto(const Selection *selection);
bool check_position_independence(const Selection *selection);
bool check_hidden_kernels(const Selection *selection, const Libraries *libraries);

// The ids of the modules whose wrappers and entry points other files must see, as they do under
// nvcc.
Map exported_modules(const Selection *selection);

// The ids of the modules that only repeat the code of the plan's own, after `nvcc -r`.
Strings repeating_ids(const Selection *selection, const Plan *plan);

// GCC's LTO may merge the assembler text of two CUDA objects, which then defines a label twice.
// That depends on how it divides the program, so only the linker's `log` tells.
void explain_lto_clash(const Selection *selection, const char *log);
