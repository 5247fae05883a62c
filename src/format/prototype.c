// Reads the prototypes that a cubin records for its functions.
//
// A prototype is a string such as "#ib24l", which gives the result and then each parameter. `v` is
// no result, `i` and `l` are 4 and 8 bytes, and `b` with a number is an array of that many bytes. A
// bar ends the list. Two sections pair a symbol's index with the offset of such a string: the table
// of prototypes, and the call graph's list of the functions whose address is taken.
#include "format/private.h"

#include <stdlib.h>

static const char *text_of(const Cubin *cubin, const DeviceSymbol *function) {
  const ElfSection *table = elf_section_of_type(&cubin->elf, SHT_SYMTAB);
  const ElfSection *names = table ? elf_section_at(&cubin->elf, table->header.sh_link) : NULL;
  vec_each(section, &cubin->elf.sections) {
    bool is_graph = section->header.sh_type == SHT_CUDA_CALLGRAPH;
    if (!names || (!is_graph && section->header.sh_type != SHT_CUDA_PROTOTYPES)) continue;
    int32_t list = 0;
    for (Reader pairs = reader_at(section->data, 0); reader_left(&pairs) >= 8;) {
      uint32_t first = read_u32(&pairs), second = read_u32(&pairs);
      if (first == 0) list = (int32_t)second;
      if (first == function->index && (!is_graph || list == LIST_ADDRESS_TAKEN))
        return span_string(names->data, second);
    }
  }
  return NULL;
}

Prototype cubin_prototype(Arena *arena, const Cubin *cubin, const DeviceSymbol *function) {
  Prototype prototype = {0};
  const char *at = text_of(cubin, function);
  if (!at || *at++ != '#') return prototype;
  while (*at && *at != '|') {
    char letter = *at++, *end = NULL;
    PrototypeItem item = {letter == 'b', letter == 'i' ? 4 : letter == 'l' ? 8 : 0};
    if (item.is_array) {
      item.size = (unsigned)strtoul(at, &end, 10);
      at = end;
    }
    if (!item.size && (letter != 'v' || prototype.count)) return (Prototype){0};
    vec_push(arena, &prototype, item);
  }
  return prototype;
}
