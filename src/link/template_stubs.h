// Host code launches a kernel by calling its stub. Since CUDA 13, and without -dc, nvcc makes the
// stub of a template kernel local, so another file that launches the kernel does not link. The
// kernel itself still shows whether the source gave it external linkage.
#pragma once
#include "host/select.h"

// Makes global each such stub that the link lacks, and takes the archive members that hold them.
const LineEdits *export_template_stubs(const Selection *selection);
// The one note of a link whose edits do so.
void note_template_stubs(const Selection *selection);
// After the linker has failed: reports the stubs that lie in shared libraries, and so stay local.
void explain_local_stubs(const Selection *selection);
