// Writes the object that takes the place of nvcc's device-link object.
#pragma once
#include "format/object_writer.h"
#include "plan/plan.h"

typedef struct RegistrationOptions {
  const char *soname; // Or NULL
  // Its references to the modules take no member out of an archive. A second object, from
  // registration_references, must then follow the archives.
  bool weak_references;
  Strings
      forwards;    // Runtime functions that the link wraps, so that a later file can take them over
  Strings exports; // Runtime functions that we offer to the libraries whose modules we claim
  Strings bound;   // Symbols that the output exports, but that no other file may take over
} RegistrationOptions;

bool registration_write(Context *ctx, const Plan *plan, const RegistrationOptions *options,
                        Span *object);
// An object that needs each of the plan's own modules, and holds nothing.
Span registration_references(Arena *arena, const Plan *plan);
