// nvcc puts CUDA's libraries on a link by itself. Other drivers do not, so each is added here if it
// defines something that the line leaves undefined.
#pragma once
#include "device/toolbox.h"
#include "link/taken.h"

bool names_toolkit_library(const Input *input); // One that the linker does not find
// Gives the toolkit's file for each such library.
const LineEdits *find_toolkit_libraries(const Selection *selection, Toolbox *toolbox);
// Adds the first library that would define something that the link lacks. It may lack more once it
// has that one.
const LineEdits *next_missing_library(const Selection *selection, Toolbox *toolbox);
// Reports a library of CUDA's that the link lacks, and that could not be added.
bool check_cuda_libraries(const Selection *selection, Toolbox *toolbox);
// Says what a shared library has gained, and warns of a runtime of another major version.
void remark_on_libraries(const Selection *selection, Toolbox *toolbox);
// The archive that holds the device runtime, among the inputs. NULL if it is not there.
const Input *device_runtime_input(const Selection *selection);
// Adds that archive, if it is not there and can be found.
const LineEdits *add_device_runtime(const Selection *selection, Toolbox *toolbox);
// Puts the shared runtime in the static one's place, for the sake of `reason`.
bool use_shared_runtime(const Selection *selection, Toolbox *toolbox, const Library *reason,
                        LineEdits *edits);
// The input that supplies the CUDA runtime, or NULL.
const HostObject *runtime_object(const Selection *selection);
