// To the host, a kernel is a stub that launches it. nvcc gives the stub the kernel's name, and
// clang puts __device_stub__ before it, so neither finds the other's. Both launch in the same way.
#pragma once
#include "link/taken.h"

// Makes each stub that the link lacks an alias of the other compiler's.
const LineEdits *alias_kernel_stubs(const Selection *selection);
