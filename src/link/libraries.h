// Shared libraries that cuweld linked carry a record, and their modules are still in them.
#pragma once
#include "device/toolbox.h"
#include "link/registration.h"
#include "link/taken.h"

// Their modules' symbols are not read yet.
bool read_libraries(const Selection *selection, Libraries *libraries);
// The one that `library` was read from.
const Dependency *library_dependency(const Selection *selection, const Library *library);
// Changes the line so that the output and the libraries that the plan uses call one CUDA runtime,
// and says what the registration object must do to that end. NULL after an error.
const LineEdits *bind_libraries(const Selection *selection, Toolbox *toolbox, const Plan *plan,
                                RegistrationOptions *registration);
