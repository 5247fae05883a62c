// Recognises *exit stubs*. nvcc gives each __device__ function a host function of the same name,
// which only calls exit:
//
//     unsigned ntohl(unsigned) { int volatile ___ = 1; ::exit(___); }
//
// Such a stub can hide a real host function of that name from the linker. In an object that was
// compiled without -dc, nothing else shows that the device function exists, so a stub has to be
// recognised by its machine code.
#include "elf/private.h"

enum { LARGEST_STUB = 256, LARGEST_FORWARDER = 32, CALL_OPERAND = 4 };

static bool holds(const ElfSymbol *function, uint64_t section, uint64_t offset) {
  return function->type == STT_FUNC && function->section == section &&
         offset - function->value < function->size;
}

static Span code_of(const ElfFile *elf, const ElfSymbol *function, uint64_t largest) {
  const ElfSection *section = elf_section_at(elf, function->section);
  Span code = {0};
  if (section && function->type == STT_FUNC && function->size <= largest)
    span_slice(section->data, function->value, function->size, &code);
  return code;
}

// Returns the symbol that the function's last instruction calls, or NULL if that instruction has no
// relocation.
static const ElfSymbol *last_callee(const ElfFile *elf, const ElfSymbols *symbols,
                                    const ElfSymbol *function) {
  vec_each(section, &elf->sections) {
    if (section->header.sh_info != function->section) continue;
    for (size_t i = 0; i < elf_relocation_count(section); i++) {
      Elf64_Rela call = elf_relocation(section, i);
      if (call.r_offset + CALL_OPERAND == function->value + function->size &&
          ELF64_R_SYM(call.r_info) < symbols->count)
        return &symbols->items[ELF64_R_SYM(call.r_info)];
    }
  }
  return NULL;
}

static bool exits_with_one(const ElfFile *elf, const ElfSymbols *symbols,
                           const ElfSymbol *function) {
  const Processor *processor = processor_of(machine_of(elf->bytes));
  if (!processor || !processor->reloads_one(code_of(elf, function, LARGEST_STUB))) return false;
  const ElfSymbol *callee = last_callee(elf, symbols, function);
  return callee && str_equal(callee->name, "exit");
}

static void keep_call(void *last, AddressUse use) {
  if (use.calls) *(AddressUse *)last = use;
}

// GCC folds functions that have the same code, so all but one of an object's stubs may be only a
// call of that one. Within one section the call has no relocation, and is found by a scan.
static bool forwards_to_stub(const ElfFile *elf, const ElfSymbols *symbols,
                             const ElfSymbol *function) {
  const Processor *processor = processor_of(machine_of(elf->bytes));
  Span code = code_of(elf, function, LARGEST_FORWARDER);
  if (!processor || !code.size) return false;
  const ElfSymbol *callee = last_callee(elf, symbols, function);
  if (callee) return exits_with_one(elf, symbols, callee);
  AddressUse call = {0};
  processor->scan(&(CodeScan){code, function->value, .found = keep_call, .data = &call});
  if (!call.calls || call.place + CALL_OPERAND != function->value + function->size) return false;
  vec_each(other, symbols) {
    if (holds(other, function->section, call.address)) return exits_with_one(elf, symbols, other);
  }
  return false;
}

bool is_exit_stub(const ElfFile *elf, const ElfSymbols *symbols, const ElfSymbol *function) {
  return exits_with_one(elf, symbols, function) || forwards_to_stub(elf, symbols, function);
}

bool is_used_beside_stubs(const ElfFile *elf, const ElfSymbols *symbols, size_t index) {
  vec_each(section, &elf->sections) {
    const ElfSection *target = elf_section_at(elf, section->header.sh_info);
    if (!target || !(target->header.sh_flags & SHF_ALLOC)) continue;
    for (size_t i = 0; i < elf_relocation_count(section); i++) {
      Elf64_Rela use = elf_relocation(section, i);
      if (ELF64_R_SYM(use.r_info) != index) continue;
      bool is_in_stub = false;
      vec_each(user, symbols)
        is_in_stub |=
            holds(user, section->header.sh_info, use.r_offset) && is_exit_stub(elf, symbols, user);
      if (!is_in_stub) return true;
    }
  }
  return false;
}
