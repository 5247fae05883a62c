// Writes the object that takes the place of nvcc's device-link object.
#pragma once
#include "elf/object_writer.h"
#include "link/summary.h"

typedef struct RegistrationOptions {
  const Processor *processor;
  const char *soname;       // Or NULL
  Map exported;             // The ids of the modules whose wrappers and entry points are not hidden
  bool is_program;          // So no other file was linked against it
  bool stands_apart, joins; // As in a Record
  // The images are those of the build's own device links. The file then registers and unregisters
  // them at the same moments as nvcc's code.
  bool keeps_images;
  Span marks;                    // An old device link's MARKS_SECTION, or empty for the processor's
  const SummaryRequest *summary; // Or NULL, for a file that cannot join a link at load
  const char *stated;            // For OPTIONS_SECTION, or NULL
  Strings
      forwards;    // Runtime functions that the link wraps, so that a later file can take them over
  Strings exports; // Runtime functions that we offer to the libraries whose modules we claim
  Strings idle_ids; // Of modules that have nothing to register
  Strings bound;    // Symbols that the output exports, but that no other file may take over
} RegistrationOptions;

bool registration_write(Context *ctx, const Plan *plan, const RegistrationOptions *options,
                        Span *object);
