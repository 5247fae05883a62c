// Shared libraries that cuweld linked carry a record, and their modules are still in them.
#pragma once
#include "device/backend.h"
#include "link/host.h"
#include "link/registration.h"

// Their modules come with their symbols read.
bool read_libraries(const HostLink *host, Backend *backend, Libraries *libraries);
void keep_library_needed(HostLink *host, const Library *library);
// Changes the line so that the output and the libraries that the plan uses call one CUDA runtime,
// and says what the registration object must do to that end.
bool bind_libraries(HostLink *host, const Plan *plan, RegistrationOptions *registration);
