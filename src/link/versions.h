// The inputs choose the toolkit. Functions of the CUDA runtime change their parameters between
// major versions and keep their names, so a link across two succeeds and then misbehaves.
#pragma once
#include "device/toolbox.h"
#include "link/taken.h"

// Tells the toolbox which CUDA compiled the objects that are taken, and which one the line names.
void choose_toolkit(const Selection *selection, Toolbox *toolbox);
// A file of the toolkit that suits the inputs, or failing that of any. NULL if there is none.
const char *toolkit_file(const Selection *selection, Toolbox *toolbox, const char *file);
// If `runtime` is a libcudart of another major version than some object, warns and is true.
bool warn_of_other_runtime(const Selection *selection, Toolbox *toolbox, const char *runtime,
                           const char *outcome);
