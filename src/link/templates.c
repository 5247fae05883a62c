// Finds the *templates*: the object files that cmake/Runtime.cmake compiled from runtime/ when
// cuweld was built. Thanks to them, no compiler has to run at link time.
#include "link/private.h"

extern const Template cuweld_templates[]; // An entry with no name ends it

static Span find_template(const Processor *processor, const char *name) {
  for (const Template *each = cuweld_templates; each->name; each++)
    if (str_equal(each->processor, processor->name) && str_equal(each->name, name))
      return span_of(each->start, (uintptr_t)each->end - (uintptr_t)each->start);
  return (Span){0};
}

bool has_templates(const Processor *processor) {
  return processor && find_template(processor, "alone").size;
}

bool add_template(Context *ctx, OutObject *object, const char *name) {
  return object_add_compiled(ctx, object, find_template(object->processor, name));
}
