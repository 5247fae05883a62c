// A module is the relocatable device code of one source file: what a device link joins.
#pragma once
#include "base/digest.h"
#include "format/cubin.h"
#include "format/fatbin.h"

typedef enum ModuleOrigin {
  ORIGIN_LOOSE,
  ORIGIN_MEMBER,  // Of an archive
  ORIGIN_LIBRARY, // In a shared library
} ModuleOrigin;

typedef struct Module {
  const char *name; // For messages: "main.o" or "libphysics.a(step.o)"
  const char *id;   // nvcc's name for it, or NULL for device code with no host object
  Fatbin fatbin;    // `bytes` is empty for bare LTO-IR, whose one entry has architecture 0
  Digest digest;    // Of its device code

  // Set by module_read_symbols. NULL while its symbols are unknown, as they are for LTO-IR.
  const Cubin *cubin;
  // nvcc's patterns for the kernels that the module's own host code refers to.
  Strings host_kernels;

  // Set by whoever brings it to a link.
  ModuleOrigin origin;
  const void *file; // The same for all modules of one shared library; else NULL
  Strings why;      // The chain of reasons that it is in the link, nearest first
} Module;

typedef VEC(Module *) Modules;

#define WRAPPER_PREFIX "__fatbinwrap"
#define REGISTER_PREFIX "__cudaRegisterLinkedBinary"

// The device code in a host object.
typedef struct DeviceContents {
  Modules modules;    // From nvcc -dc. Several after ld -r
  Strings linked_ids; // The modules that it is the device link of
  Fatbins images;     // Device code that needs no link: compiled without -dc, or linked already
} DeviceContents;

// For an object (`symbols` being its symbol table), reads all three. A program or shared library
// may be stripped, so its modules have no id.
bool device_contents_read(Context *ctx, const ElfFile *elf, const ElfSymbols *symbols,
                          DeviceContents *contents);
// Adds the modules of a file that is a fatbin, a cubin, PTX or LTO-IR.
bool modules_of_device_file(Context *ctx, const char *name, Span bytes, Modules *modules);
Module *module_of_fatbin(Arena *arena, const char *id, Fatbin fatbin);

bool module_has(const Module *module, CodeKind kind);
bool module_is_debug(const Module *module);
// Whether it is the module of libcudadevrt.a, which serves dynamic parallelism.
bool module_is_device_runtime(const Module *module);
bool modules_are_twins(const Module *a, const Module *b); // Copies of one compilation
// The entry of this kind that best serves an image for `target`, or NULL.
const FatbinEntry *module_entry(const Module *module, CodeKind kind, Arch target);
// Unpacks and reads one cubin entry.
const Cubin *module_cubin(Context *ctx, const Module *module, const FatbinEntry *entry);
// Sets `cubin` from the module's newest cubin, if it has one.
bool module_read_symbols(Context *ctx, Module *module);
// "sm_80, sm_90, compute_90"
const char *module_targets_text(Arena *arena, const Module *module);
// The source file's name as an id spells it: "step.cu". The id itself if it has another form.
const char *module_id_source(Arena *arena, const char *id);
