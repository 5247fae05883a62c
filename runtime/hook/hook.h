// What the hook and cuweld agree on.
#pragma once

// Each holds cuweld's path, and has the hook act on some programs. Where it is unset, they run as
// they are.
#define HOOK_VARIABLE "CUWELD_HOOK"             // Linkers
#define HOOK_NVCC_VARIABLE "CUWELD_HOOK_NVCC"   // nvcc, and ccache in front of it
#define HOOK_TOOLS_VARIABLE "CUWELD_HOOK_TOOLS" // ptxas and fatbinary, in a compile that keeps PTX
#define HOOK_NVLINK_VARIABLE "CUWELD_HOOK_NVLINK" // nvlink, under an nvcc that links
// The path of a program that cuweld has seen and is now running itself.
#define HOOK_SEEN_VARIABLE "CUWELD_HOOK_SEEN"
// cuweld's argv[0] when the hook starts it. The program's path follows, then its own argv.
#define HOOK_NAME "cuweld-hook"

// The folder in libexec that holds the hook, and the hook's path in it. AddressSanitizer refuses to
// start behind another library, unless that one's path holds "libasan.so". The dynamic linker
// completes the name for its own processor.
#define HOOK_FOLDER "cuweld-hook"
#define HOOK_FILE "ahead-of-libasan.so.d/../hook-$PLATFORM"
