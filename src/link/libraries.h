// Shared libraries that cuweld linked carry a record, and their modules are still in them.
// foreign.h reads the others.
#pragma once
#include "device/toolbox.h"
#include "link/registration.h"
#include "link/taken.h"

// Their modules' symbols are not read yet. The foreign ones come last.
bool read_libraries(const Selection *selection, Libraries *libraries);
// The one that `library` was read from.
const Dependency *library_dependency(const Selection *selection, const Library *library);
// Those that have their modules, which a foreign one does once it is opened.
Libraries open_libraries(Arena *arena, const Libraries *libraries);
// Keeps each outer link that is needed at its place on the line, ahead of the libraries that it
// takes.
const LineEdits *keep_outer_links(const Selection *selection, const Libraries *libraries);
// Reports each library that the plan cannot use as it would. True if there is none.
bool check_library_uses(Context *ctx, const Selection *selection, Toolbox *toolbox,
                        const Plan *plan);
// Changes the line so that the output and the libraries that the plan uses call one CUDA runtime,
// and says what the registration object must do to that end. NULL after an error.
const LineEdits *bind_libraries(const Selection *selection, Toolbox *toolbox, const Plan *plan,
                                RegistrationOptions *registration);
