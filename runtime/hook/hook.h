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
#define HOOK_ASAN_OPTION "verify_asan_link_order=0"
