// Writes PTX with empty definitions. They take the place of the symbols of a module that has no
// code for one of the link's architectures, because nvlink wants a definition even for code that it
// then drops.
#include "device/private.h"

#include <inttypes.h>

// Returns the PTX version to declare, as 78 for 7.8. The text must name `arch` itself as its
// target, since an older target could lower the image's virtual architecture. PTX 7.8 knows the
// older GPUs. For the others this takes the toolkit's own version: 9.1 for CUDA 13.1, but one less
// from CUDA 12.6 to 12.9.
static unsigned ptx_version(Arch arch, unsigned toolkit) {
  if (arch.number <= 90 && arch.number != 88) return 78;
  if (!toolkit) return 88;
  return toolkit - 40 - (toolkit >= 126 && toolkit <= 129);
}

static void add_item(Buffer *text, PrototypeItem item, size_t index) {
  if (item.is_array)
    buffer_format(text, ".param .align 8 .b8 p%zu[%u]", index, item.size);
  else
    buffer_format(text, ".param .b%u p%zu", 8 * item.size, index);
}

static void add_function(Buffer *text, const EmptyDefinition *definition) {
  const Prototype *prototype = &definition->prototype;
  buffer_add_text(text, ".visible .func ");
  if (prototype->items[0].size) {
    buffer_add_text(text, "(");
    add_item(text, prototype->items[0], 0);
    buffer_add_text(text, ") ");
  }
  buffer_format(text, "%s(", definition->symbol.name);
  for (size_t i = 1; i < prototype->count; i++) {
    if (i > 1) buffer_add_text(text, ", ");
    add_item(text, prototype->items[i], i);
  }
  buffer_add_text(text, ") { trap; }\n");
}

static void add_variable(Buffer *text, const DeviceSymbol *symbol) {
  buffer_format(text, ".visible %s%s .align 16 .b8 %s[%" PRIu64 "];\n",
                symbol->space == SPACE_CONSTANT ? ".const" : ".global",
                symbol->is_managed ? " .attribute(.managed)" : "", symbol->name,
                symbol->size ? symbol->size : 1);
}

Span empty_definitions_text(Arena *arena, const EmptyDefinitions *definitions, Arch arch,
                            unsigned toolkit) {
  Buffer text = {.arena = arena};
  unsigned version = ptx_version(arch, toolkit);
  buffer_format(&text, ".version %u.%u\n.target sm_%u\n.address_size 64\n", version / 10,
                version % 10, arch.number);
  vec_each(definition, definitions) {
    if (definition->symbol.kind == DEVICE_VARIABLE)
      add_variable(&text, &definition->symbol);
    else if (definition->symbol.kind == DEVICE_KERNEL)
      buffer_format(&text, ".visible .entry %s() { trap; }\n", definition->symbol.name);
    else
      add_function(&text, definition);
  }
  return buffer_span(&text);
}
