// What the link tells offload.c of the modules from clang's new offload driver.
#pragma once
#include "record.h"

// It holds an OffloadTable. Zeroing it turns off a device link that cannot come off the line.
#define OFFLOAD_TABLE_SECTION ".data.cuweld_offload"

typedef struct OffloadModule {
  const Wrapper *wrapper;
  ModuleCallback callback; // Calls cuweld_register_rows for this module
  // clang's rows for its kernels and variables. NULL for one whose object the host link left out.
  const void *const *rows;
  uint64_t row_count;
} OffloadModule;

typedef struct OffloadTable {
  uint64_t count;
  OffloadModule modules[];
} OffloadTable;

// A row of clang 19 and older.
typedef struct __attribute__((packed)) ShortRow {
  void *address;
  const char *name;
  uint64_t size; // 0 for a kernel
  uint32_t flags, data;
} ShortRow;

// A row of later ones.
typedef struct __attribute__((packed)) LongRow {
  uint64_t zero; // Which no ShortRow starts with
  uint16_t version, language;
  uint32_t flags;
  void *address;
  const char *name;
  uint64_t size, data;
  void *other_address;
} LongRow;

enum { OFFLOAD_CUDA = 2, LONG_ROW_VERSION = 1 };
// The low bits of a row's flags give its kind, which is 0 for a kernel or a plain variable.
enum { ROW_KIND = 0x7, ROW_MANAGED = 1, ROW_EXTERN = 0x8, ROW_CONSTANT = 0x10 };
