// Reads the parameters of kernels from DWARF, through libdw. A cubin has DWARF if it was compiled
// with -G. A host file that was compiled with -g has it for each kernel's launch stub, which takes
// the same parameters as the kernel.
#include "format/private.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

enum { DEPTH_LIMIT = 32 };

static const char *text_of(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool find_type(Dwarf_Die *die, Dwarf_Die *type) {
  Dwarf_Attribute attribute;
  return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type);
}

static const char *type_suffix(int tag) {
  if (tag == DW_TAG_pointer_type) return "*";
  if (tag == DW_TAG_reference_type) return "&";
  if (tag == DW_TAG_const_type) return " const";
  if (tag == DW_TAG_volatile_type) return " volatile";
  if (tag == DW_TAG_array_type) return "[]";
  if (tag == DW_TAG_subroutine_type) return "(...)";
  return tag == DW_TAG_restrict_type ? "" : NULL;
}

// Returns the name of the type of `die`, spelt as the demangler would spell it.
static const char *type_name(Arena *arena, Dwarf_Die die) {
  const char *suffixes = "";
  for (int depth = 0; depth < DEPTH_LIMIT; depth++) {
    if (!find_type(&die, &die)) return str_format(arena, "void%s", suffixes);
    const char *suffix = type_suffix(dwarf_tag(&die)), *name = text_of(&die, DW_AT_name);
    if (!suffix) return str_format(arena, "%s%s", name ? name : "{unnamed type}", suffixes);
    suffixes = str_format(arena, "%s%s", suffix, suffixes);
  }
  return NULL;
}

static Parameter read_parameter(Arena *arena, Dwarf_Die *die) {
  const char *name = text_of(die, DW_AT_name);
  if (name && str_starts(name, "__cuda_")) name = NULL; // nvcc renames those of a host stub
  Parameter parameter = {.name = name ? str_copy(arena, name) : NULL,
                         .type = type_name(arena, *die)};
  Dwarf_Die type;
  if (!find_type(die, &type) || dwarf_peel_type(&type, &type) != 0) return parameter;
  int tag = dwarf_tag(&type), size = dwarf_bytesize(&type);
  parameter.size = tag == DW_TAG_pointer_type ? sizeof(uint64_t) : (uint64_t)(size > 0 ? size : 0);
  if (tag == DW_TAG_pointer_type || tag == DW_TAG_base_type || tag == DW_TAG_enumeration_type)
    parameter.alignment = parameter.size;
  else if ((name = text_of(&type, DW_AT_name)))
    parameter.alignment = type_alignment(name, parameter.size);
  return parameter;
}

static void read_parameters(Arena *arena, Dwarf_Die *parent, Parameters *parameters) {
  Dwarf_Die child;
  for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child)) {
    if (dwarf_tag(&child) == DW_TAG_formal_parameter)
      vec_push(arena, parameters, read_parameter(arena, &child));
  }
}

static void read_scope(Arena *arena, Dwarf_Die *scope, const Map *functions, int depth) {
  Dwarf_Die child;
  for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
    if (dwarf_tag(&child) == DW_TAG_namespace && depth < DEPTH_LIMIT)
      read_scope(arena, &child, functions, depth + 1);
    if (dwarf_tag(&child) != DW_TAG_subprogram || dwarf_hasattr(&child, DW_AT_declaration))
      continue;
    const char *name = text_of(&child, DW_AT_linkage_name);
    if (!name) name = text_of(&child, DW_AT_MIPS_linkage_name);
    if (!name) name = text_of(&child, DW_AT_name);
    Parameters *parameters = name ? map_get(functions, name) : NULL;
    if (parameters && !parameters->count) read_parameters(arena, &child, parameters);
  }
}

// In a host object, the offsets of DWARF's strings and tables are still in its relocations. This
// writes them into `copy`, which is a copy of the file.
static void relocate(const ElfFile *elf, const ElfSection *relocations, uint8_t *copy) {
  const ElfSection *target = elf_section_at(elf, relocations->header.sh_info);
  const Processor *processor = processor_of(elf->header.e_machine);
  if (!processor || !target || !str_starts(target->name, ".debug_")) return;
  for (size_t i = 0; i < elf_relocation_count(relocations); i++) {
    Elf64_Rela relocation = elf_relocation(relocations, i);
    uint32_t value = (uint32_t)relocation.r_addend;
    Span place;
    if (ELF64_R_TYPE(relocation.r_info) == processor->address32 &&
        span_slice(target->data, relocation.r_offset, sizeof value, &place))
      memcpy(copy + (place.data - elf->bytes.data), &value, sizeof value);
  }
}

static void read_units(Arena *arena, Dwarf *dwarf, const Map *functions) {
  Dwarf_Die root;
  for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0;)
    read_scope(arena, &root, functions, 0);
}

void debug_info_parameters(Context *ctx, const ElfFile *elf, const Map *functions) {
  const ElfSection *info = elf_section(elf, ".debug_info");
  bool host_object = elf->header.e_type == ET_REL && elf->header.e_machine != EM_CUDA;
  if (!info || (host_object && info->header.sh_flags & SHF_COMPRESSED)) return;
  // libelf writes to the file's bytes when it unpacks a section, so it is given a copy.
  Arena scratch = {.on_exhausted = ctx->arena->on_exhausted};
  uint8_t *copy = arena_copy(&scratch, elf->bytes.data, elf->bytes.size);
  if (host_object)
    vec_each(section, &elf->sections) relocate(elf, section, copy);
  Elf *handle = elf_memory((char *)copy, elf->bytes.size);
  Dwarf *dwarf = handle ? dwarf_begin_elf(handle, DWARF_C_READ, NULL) : NULL;
  if (dwarf) read_units(ctx->arena, dwarf, functions);
  dwarf_end(dwarf);
  elf_end(handle);
  arena_free(&scratch);
}
