// What a link needs to know of a host object, an archive member or a shared library.
#pragma once
#include "elf/archive.h"
#include "elf/host_symbols.h"
#include "format/module.h"
#include "host/inputs.h"

typedef struct HostObject HostObject;

struct HostObject {
  const char *name; // For messages
  Span bytes;
  FileKind kind;
  bool is_member;
  bool has_lto; // Host code from -flto
  HostSymbols symbols;
  DeviceContents device;
  // A device link that `ld -r` merged with its modules, and whose symbols were then made local.
  bool has_local_link;
  // `nvcc -r` adds a module that repeats the code of the others. nvlink takes only that one, and
  // cuweld's links take only the others.
  Modules repeating;
  Map repeated;       // The ids of the others
  unsigned *compiler; // The CUDA that compiled it, as 131, once a link has asked. Else 0
  uint64_t offset;    // In its archive
  size_t number;      // In its catalog

  // These are set only in the copy that a Selection holds.
  const Input *input;
  const HostObject *needed_by; // For a member; NULL if the line itself asked for it
  const char *needed_for;      // The symbol, or NULL under --whole-archive
  bool device_only;            // Only device code needs it
};

typedef VEC(const HostObject *) HostObjects;

typedef struct IndexEntry {
  size_t place;                  // Among the archive's symbols
  const struct IndexEntry *next; // Another of the same name
} IndexEntry;

// An archive and those of its members that have been read.
typedef struct HostArchive {
  Archive archive;
  Map members;           // By offset
  HostObjects offloaded; // The members from clang's new offload driver, once `is_walked`
  bool is_walked;
  Map entries; // By name, once one has been asked for
} HostArchive;

// Each file is read once, however many times a link goes over its inputs.
typedef struct Catalog {
  Context *ctx;
  Map objects, archives; // By path
  size_t count;          // Of the objects and members that have been read
  bool leaves_offload;   // clang has linked the code of its new offload driver already
} Catalog;

// Each gives NULL after reporting an error.
const HostObject *catalog_object(Catalog *catalog, InputFile *file);
HostArchive *catalog_archive(Catalog *catalog, InputFile *file);
const HostObject *catalog_member(Catalog *catalog, HostArchive *archive, uint64_t offset);
bool catalog_all_members(Catalog *catalog, HostArchive *archive, HostObjects *members);
// The members from nvcc -dc, which the index names by their wrappers, and those from clang.
bool catalog_relocatable_members(Catalog *catalog, HostArchive *archive, HostObjects *members);
// Adds those members if the file is an archive, and else the file itself.
bool catalog_device_objects(Catalog *catalog, InputFile *file, HostObjects *objects);

// NULL if the archive's index lacks the name.
const IndexEntry *catalog_index_entry(Catalog *catalog, HostArchive *archive, const char *name);

const HostSymbol *object_definition(const HostObject *object, const char *name);
// A device link with nothing else in it, as nvcc -dlink or cuweld dlink writes.
bool object_is_only_device_link(const HostObject *object);
