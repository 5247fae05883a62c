// Linked into a file that has objects from clang's new offload driver. They have no constructor,
// only a row for each kernel and variable, so this does for them what nvcc's objects do themselves.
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

static ShortRow read_row(const void *address) {
  const LongRow *row = address;
  if (row->zero) return *(const ShortRow *)address;
  return (ShortRow){row->address, row->name, row->size, row->flags, 0};
}

// Texture and surface references ended with CUDA 11, and clang's own link passes over them too.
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

// As early as under clang's own link, so that any other constructor can launch these kernels.
__attribute__((constructor(101))) static void register_modules(void) {
  for (uint64_t i = 0; i < cuweld_offload.count; i++)
    cuweld_register(cuweld_offload.modules[i].callback, cuweld_offload.modules[i].wrapper, NULL,
                    NULL);
}

#pragma GCC visibility pop
