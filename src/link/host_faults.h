// Faults in the host side of CUDA objects, which the host linker would report in its own terms.
#pragma once
#include "link/host.h"

// Each reports all the faults of its kind, and is false if there is one.
bool check_host_lto(const HostLink *host);
bool check_position_independence(const HostLink *host);
bool check_hidden_kernels(const HostLink *host, const Libraries *libraries);

// The ids of the modules whose wrappers and entry points other files must see, as they do under
// nvcc.
Map exported_modules(const HostLink *host);

// Whether GCC's LTO may merge the assembler text of two CUDA objects, which then defines a label
// twice. That depends on how it divides the program, so only the linker's `log` tells.
bool may_clash_under_lto(const HostLink *host);
void explain_lto_clash(const HostLink *host, const char *log);
