// Registers the modules that come from clang's new offload driver. nvcc's objects have a
// constructor that calls the module's entry point, and a callback that registers its kernels and
// variables. clang's have neither, but only a row of data for each kernel and variable, so this
// file supplies both. It is linked only into files that have such objects.
#include "runtime.h"

#include <stddef.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the CUDA runtime's own names
void __cudaRegisterFunction(void **handle, void *host, const char *device, const char *name,
                            int thread_limit, void *thread, void *block, void *block_size,
                            void *grid_size, int *warp_size);
void __cudaRegisterVar(void **handle, void *host, const char *device, const char *name,
                       int external, size_t size, int constant, int global);
// NOLINTEND(bugprone-reserved-identifier)

#pragma GCC visibility push(hidden)

extern const OffloadTable cuweld_offload;
void cuweld_register(ModuleCallback callback, const Wrapper *wrapper, void *id,
                     void (*unused)(void *));

// Reads a row of either of clang's layouts.
static ShortRow read_row(const void *address) {
  const LongRow *row = address;
  if (row->zero) return *(const ShortRow *)address;
  return (ShortRow){row->address, row->name, row->size, row->flags, 0};
}

// Registers a module's kernels and plain variables. Rows of other kinds are passed over: texture
// and surface references ended with CUDA 11, and clang's own link passes over them too.
void cuweld_register_rows(void **handle, const OffloadModule *module) {
  for (uint64_t i = 0; i < module->row_count; i++) {
    if (!module->rows[i]) continue;
    ShortRow row = read_row(module->rows[i]);
    if (!row.size)
      __cudaRegisterFunction(handle, row.address, row.name, row.name, -1, NULL, NULL, NULL, NULL,
                             NULL);
    else if (!(row.flags & ROW_KIND))
      __cudaRegisterVar(handle, row.address, row.name, row.name, !!(row.flags & ROW_EXTERN),
                        row.size, !!(row.flags & ROW_CONSTANT), 0);
  }
}

// This constructor runs as early as that of clang's own link, so that any other constructor can
// launch these kernels.
__attribute__((constructor(101))) static void register_modules(void) {
  for (uint64_t i = 0; i < cuweld_offload.count; i++)
    cuweld_register(cuweld_offload.modules[i].callback, cuweld_offload.modules[i].wrapper, NULL,
                    NULL);
}

#pragma GCC visibility pop
