// The code of runtime/, as cmake/Runtime.cmake compiled it when cuweld was built.
#pragma once
#include "elf/object_writer.h"

typedef struct Template {
  const char *processor, *name;
  const uint8_t *start, *end;
} Template;

// False for NULL, and for a processor that had no compiler in that build.
bool has_templates(const Processor *processor);
bool add_template(Context *ctx, OutObject *object, const char *name);
