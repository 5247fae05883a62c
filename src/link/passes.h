// The passes of a link, in the order that link.c runs them.
#pragma once
#include "link/link.h"
#include "link/nvlink.h"

// runtimes.c: the libraries that CUDA code needs and the line lacks.
// True if the line names a library of the toolkit that only cuweld can find.
bool find_toolkit_libraries(Link *link);
bool add_missing_libraries(Link *link);
// The archive that holds the device runtime, added to the inputs if it is not there. NULL if none.
Input *device_runtime_input(Link *link);
bool use_shared_runtime(Link *link, const Library *reason);
// The input that supplies the CUDA runtime, or NULL.
const HostObject *runtime_object(const Link *link);

// libraries.c: shared libraries that cuweld linked.
bool read_libraries(Link *link);
bool bind_libraries(Link *link);

// replace.c: inputs that must not reach the real linker as they are.
bool settle_prior_links(Link *link);
bool replace_inputs(Link *link);

// host_faults.c
bool check_host_lto(Link *link);
bool check_position_independence(Link *link);
bool check_hidden_kernels(Link *link);

// members.c
// Takes the archive members that only device code needs, and collects the modules.
bool take_device_members(Link *link);
// True if the plan lacked the device runtime and now has it. Clears `ok` if it cannot be had.
bool take_device_runtime(Link *link, bool *ok);
// The relocatable modules of the line's archives that the link has not taken.
bool untaken_modules(Link *link, Modules *modules);

// device.c
bool link_device_code(Link *link);

// failure.c
// Reports why the images could not be built. Returns false.
bool report_link_failure(Link *link, const NvlinkFindings *findings);
void report_link_warnings(Link *link, const NvlinkFindings *findings);
