// Tells which processor an ELF file is for. All that cuweld knows of each processor is in a
// Processor, which processor_x86_64.c and processor_aarch64.c define. The code that goes into
// users' programs has what it needs in runtime/processor.h.
#include "elf/private.h"

Machine machine_of(Span bytes) {
  Elf32_Ehdr header; // The fields read here are at the same offsets in a 64-bit header
  Reader reader = reader_at(bytes, 0);
  read_into(&reader, &header, sizeof header);
  if (reader.failed || !span_starts(bytes, ELFMAG) || header.e_machine == EM_CUDA) return 0;
  Machine machine = header.e_machine;
  if (header.e_ident[EI_DATA] == ELFDATA2MSB)
    machine = __builtin_bswap16(header.e_machine) | MACHINE_BIG_ENDIAN;
  return header.e_ident[EI_CLASS] == ELFCLASS64 ? machine : machine | MACHINE_32_BIT;
}

const char *machine_name(Arena *arena, Machine machine) {
  static const struct {
    Machine machine;
    const char *name;
  } others[] = {{EM_PPC64, "ppc64le"},
                {EM_RISCV, "riscv64"},
                {EM_386 | MACHINE_32_BIT, "i386"},
                {EM_X86_64 | MACHINE_32_BIT, "x32"},
                {EM_ARM | MACHINE_32_BIT, "32-bit Arm"}};
  if (processor_of(machine)) return processor_of(machine)->name;
  for (size_t i = 0; i < countof(others); i++)
    if (others[i].machine == machine) return others[i].name;
  return str_format(arena, "ELF machine %u", machine & UINT16_MAX);
}

const Processor *processor_of(Machine machine) {
  if (machine == EM_X86_64) return &processor_x86_64;
  return machine == EM_AARCH64 ? &processor_aarch64 : NULL;
}

const Processor *processor_native(void) {
#if defined(__aarch64__)
  return &processor_aarch64;
#else
  return &processor_x86_64;
#endif
}
