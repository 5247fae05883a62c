// The names that the hook (hook.c) and cuweld agree on.
#pragma once

// Each of these variables holds cuweld's path, and has the hook start that cuweld in the place of
// some programs. Where a variable is unset, its programs run as they are.
#define HOOK_VARIABLE "CUWELD_HOOK"             // Linkers
#define HOOK_NVCC_VARIABLE "CUWELD_HOOK_NVCC"   // nvcc, and ccache in front of it
#define HOOK_TOOLS_VARIABLE "CUWELD_HOOK_TOOLS" // ptxas and fatbinary, in a compile that keeps PTX
#define HOOK_NVLINK_VARIABLE "CUWELD_HOOK_NVLINK" // nvlink, under an nvcc that links
// The path of a program that cuweld has already seen and is now running itself. The hook lets that
// program run, or the two would start each other for ever.
#define HOOK_SEEN_VARIABLE "CUWELD_HOOK_SEEN"
// cuweld's argv[0] when the hook starts it. The stopped program's path follows, and then that
// program's own argv.
#define HOOK_NAME "cuweld-hook"

// The folder in libexec that holds the hook, and the hook's path in that folder. The path takes a
// detour because AddressSanitizer refuses to start behind another library, unless that library's
// path holds "libasan.so". The dynamic linker replaces $PLATFORM with the name of its own
// processor.
#define HOOK_FOLDER "cuweld-hook"
#define HOOK_FILE "ahead-of-libasan.so.d/../hook-$PLATFORM"
