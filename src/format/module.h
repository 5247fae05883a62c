// The `format` room reads and writes files, and decides nothing. Its formats nest: a host object
// (ELF) holds a fatbin, which holds one entry for each architecture and kind of code: a cubin
// (machine code, itself ELF), PTX (assembly text) or LTO-IR (opaque). A module is the fatbin that
// `nvcc -dc` made of one source file, and is what a device link joins.
#pragma once
#include "base/digest.h"
#include "base/map.h"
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
  Fatbin kept;      // PTX that its compile kept for -O alone: see kept_ptx.h

  // For bare LTO-IR, the 90 of the sm_90 that it was compiled for. Else, or if it does not say, 0.
  unsigned lto_arch;
  // GPUs that it has no code for, but for which the linker in use takes one of its cubins.
  Arches accepted;

  // For a module that cuweld compiled, whose entries record neither. Else NULL and 0.
  const struct Codegen *codegen;
  unsigned compiler; // 131 for CUDA 13.1

  // Set by module_read_symbols. NULL while its symbols are unknown, as they are for LTO-IR.
  const Cubin *cubin;
  // Set by module_read_all_symbols: the symbols of every architecture, and each entry's virtual
  // one.
  const Cubin *all;
  unsigned *virtual_arches;
  // nvcc's patterns for the kernels and variables that the module's own host code refers to.
  Strings host_patterns;
  Strings host_read_only; // See host_constants.h
  // From clang's new offload driver, so the link must do what nvcc's wrapper and constructor do.
  bool is_offloaded;
  Strings rows; // Then, the host symbols of what it has to register

  // Set by whoever brings it to a link.
  ModuleOrigin origin;
  const void *file; // The same for all modules of one shared library; else NULL
  // Which device link has it before any is joined. That is 0 for the modules that the build left to
  // cuweld, and each link of the build's and each library has another number.
  size_t party;
  // Function addresses and weak variables join only modules with the same number here. Each party
  // starts in a circle of its own.
  size_t circle;
  const Map *read_only; // For a library's module, the weak variables that its record calls const
  Strings why;          // The chain of reasons that it is in the link, nearest first
} Module;

typedef VEC(Module *) Modules;

#define WRAPPER_PREFIX "__fatbinwrap"
#define REGISTER_PREFIX "__cudaRegisterLinkedBinary"

// The device code in a host object.
typedef struct DeviceContents {
  Modules modules;    // From nvcc -dc. Several after ld -r
  Strings linked_ids; // The modules that it is the device link of
  Fatbins images;     // Device code that needs no link: compiled without -dc, or linked already

  // From clang's new offload driver, besides its modules.
  const char *offload_fault; // Why its CUDA code cannot be linked, or NULL
  bool has_offload_rows;     // It has kernels or variables
  bool has_other_offload;    // Code of OpenMP or HIP, or in a container that is not known
} DeviceContents;

// For an object (`symbols` being its symbol table), reads all three. A program or shared library
// may be stripped, so its modules have no id.
bool device_contents_read(Context *ctx, const ElfFile *elf, const ElfSymbols *symbols,
                          DeviceContents *contents);
// Adds what clang's new offload driver put in an object, which may be LLVM bitcode.
// device_contents_read does this too.
bool device_contents_read_offload(Context *ctx, const char *name, Span bytes,
                                  DeviceContents *contents);
bool device_contents_offloaded(const DeviceContents *contents); // Whether any module is such
// Adds the modules of a file that is a fatbin, a cubin, PTX or LTO-IR.
bool modules_of_device_file(Context *ctx, const char *name, Span bytes, Modules *modules);
Module *module_of_ltoir(Arena *arena, const char *name, Span bytes);
Module *module_of_fatbin(Arena *arena, const char *id, Fatbin fatbin);

bool module_has(const Module *module, CodeKind kind);
// The oldest toolkit that reads an entry, as 131 for CUDA 13.1. 0 where its header does not tell.
unsigned entry_toolkit(const FatbinEntry *entry);
unsigned module_toolkit(const Module *module); // The same, for all that is known of a module
// The major version of CUDA that compiled the first of these modules, or 0.
unsigned modules_major(Context *ctx, const Modules *modules);
// Whether this weak variable of the module's is known to be const, and its host code never names
// it.
bool module_calls_read_only(const Module *module, const char *variable);
bool module_is_debug(const Module *module);
bool module_is_from_clang(const Module *module); // By either of its offload drivers
// Whether it is the module of libcudadevrt.a, which serves dynamic parallelism.
bool module_is_device_runtime(const Module *module);
// Twins are copies of one compilation, as when two libraries were linked from the same object.
bool modules_are_twins(const Module *a, const Module *b);
const char *module_key(Arena *arena, const Module *module); // The same for twins, and for no others
// The entry of this kind that best serves an image for `target`, or NULL.
const FatbinEntry *module_entry(const Module *module, CodeKind kind, Arch target);
// The cubin that only some toolkits' linkers take for this GPU. NULL if the module has none, or has
// code that every linker takes.
const FatbinEntry *module_doubtful_cubin(const Module *module, unsigned gpu);
// The PTX that -O takes for `target`: the module's own, or what its compile kept. Or NULL.
const FatbinEntry *module_ptx_to_optimize(const Module *module, Arch target);
// Unpacks and reads one cubin entry.
const Cubin *module_cubin(Context *ctx, const Module *module, const FatbinEntry *entry);
const FatbinEntry *module_newest(const Module *module, CodeKind kind); // Or NULL
// Sets `cubin` from the module's newest cubin, if it has one.
bool module_read_symbols(Context *ctx, Module *module);
bool module_read_all_symbols(Context *ctx, Module *module); // Nothing while `cubin` is NULL
void modules_extend(Arena *arena, Modules *modules, const Modules *more);
// "a.o, b.o and 3 more"
const char *modules_text(Arena *arena, const Modules *modules);
// "sm_80, sm_90, compute_90"
const char *module_targets_text(Arena *arena, const Module *module);
// The source file's name as an id spells it: "step.cu". The id itself if it has another form.
const char *module_id_source(Arena *arena, const char *id);
// False for an id that nvcc makes of a path: that of a loose fatbin, or of the output of `nvcc -r`.
bool module_id_names_source(const char *id);
