// What the host side of a file tells of its device code. All of it survives `strip`.
#pragma once
#include "elf/elf.h"
#include "format/fatbin.h"

// Whether a wrapper in a program or shared library marks this fatbin as a device link's image.
bool host_marks_linked(const ElfFile *elf, const Fatbin *image);
// Those of an object's `images` that are a device link's. After `ld -r` it may hold others too.
Fatbins host_linked_images(Arena *arena, const ElfFile *elf, const ElfSymbols *symbols,
                           const Fatbins *images);
// The ids of the -dc modules of a program or shared library, in the order of their fatbins.
Strings host_module_ids(Arena *arena, const ElfFile *elf);
// The ids of the modules that a device link in the file has taken, from wherever they are.
Strings host_linked_ids(Arena *arena, const ElfFile *elf);
// Whether a device link has given the file its modules' registration functions.
bool host_has_registration(Arena *arena, const ElfFile *elf);
// Adds nvcc's glob patterns for the kernels and variables that host code refers to.
void host_patterns(Arena *arena, const ElfFile *elf, Strings *patterns);
// Adds the fatbins that lie anywhere in `bytes`, a part of the file that starts at `offset`.
void host_embedded_fatbins(Context *ctx, const char *name, Span bytes, uint64_t offset,
                           Fatbins *fatbins);

// `kernels` maps mangled names to NULL. Sets each to the name or the address of some host function
// or variable that refers to the kernel, other than those that nvcc makes for every kernel. Finds
// them only in an x86-64 or aarch64 program or shared library.
bool host_kernel_users(Context *ctx, const ElfFile *elf, Map *kernels);
