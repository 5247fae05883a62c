// nvcc puts CUDA's libraries on a link by itself. Other drivers do not, so each is added here if it
// defines something that the line leaves undefined.
#pragma once
#include "link/host.h"

bool names_toolkit_library(const Input *input); // One that the linker does not find
// True if the line names a library of the toolkit that only cuweld can find.
bool find_toolkit_libraries(HostLink *host);
// `registers`: the link gets a registration object, which calls the runtime.
bool add_missing_libraries(HostLink *host, bool registers);
// Says what a shared library has gained, and warns of a runtime of another major version.
void remark_on_libraries(HostLink *host);
// The archive that holds the device runtime, added to the inputs if it is not there. NULL if none.
Input *device_runtime_input(HostLink *host);
bool use_shared_runtime(HostLink *host, const Library *reason);
// The input that supplies the CUDA runtime, or NULL.
const HostObject *runtime_object(const HostLink *host);
