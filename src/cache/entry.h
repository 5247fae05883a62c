// An entry is the file XX/REST, from its key in hexadecimal: this header, then the value.
#pragma once
#include "base/digest.h"

#define ENTRY_MAGIC "cuweld cache"
enum { ENTRY_VERSION = 1, LARGEST_ENTRY = 1 << 30 };

typedef struct EntryHeader {
  char magic[sizeof ENTRY_MAGIC - 1];
  uint32_t version;
  Digest key, checksum;
} EntryHeader;
