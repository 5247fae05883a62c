// Tar archives and compressed files, through libarchive. Nothing is unpacked under its own name.
#pragma once
#include "base/context.h"

typedef struct TarFile {
  const char *name; // NULL for the contents of a compressed file that is no archive
  Span bytes;       // From packed_extract
} TarFile;

typedef struct Tar {
  const char *name; // For messages
  Span bytes;
  uint64_t *room;         // How much more may be unpacked: see packed.h
  struct archive *reader; // It is closed with the context
  bool failed;
} Tar;

bool tar_open(Context *ctx, const char *name, Span bytes, uint64_t *room, Tar *tar);
// Unpacks the next file with contents, which lasts as long as `ctx`. False at the end, and after
// reporting a fault, which sets `failed`.
bool tar_next(Context *ctx, Tar *tar, TarFile *file);
