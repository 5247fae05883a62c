// An entry's unpacked bytes, a chunk at a time: one cubin may be larger than the library that holds
// it. Any thread may use one, since nothing here reports.
#pragma once
#include "format/fatbin.h"

typedef struct CodeStream {
  const FatbinEntry *entry; // Its payload is from file_map
  uint64_t given;
  size_t taken;  // Of the payload
  uint8_t *room; // For a chunk; under LZ4, whose blocks unpack only whole, for all
  void *zstd;
  bool failed, is_short_of_memory;
} CodeStream;

CodeStream stream_open(const FatbinEntry *entry);
// Each chunk but the last has the same size. Empty at the end, and once `failed` is set.
Span stream_next(CodeStream *stream);
void stream_close(CodeStream *stream);
// About the most that a stream of this entry holds.
uint64_t stream_memory(const FatbinEntry *entry);
