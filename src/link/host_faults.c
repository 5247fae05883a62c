// Faults in the host side of CUDA objects, which the host linker would report in its own terms.
#include "link/passes.h"

#include "plan/faults.h"

static bool defines_wrapper(const HostObject *object) {
  vec_each(symbol, &object->symbols) {
    if (symbol->defined && str_starts(symbol->name, WRAPPER_PREFIX)) return true;
  }
  return false;
}

// Under -flto the fatbin is only assembler text inside the compiler's intermediate code.
bool check_host_lto(Link *link) {
  Context *ctx = link->ctx;
  bool ok = true;
  vec_each(each, &link->selection.objects) {
    const HostObject *object = *each;
    if (!object->has_lto || object->device.modules.count || !defines_wrapper(object)) continue;
    report_fix(ctx,
               report(ctx, SEVERITY_ERROR, "host-lto",
                      "%s was compiled with -dc and the host's -flto, which hides its device code",
                      object->name),
               "add -Xcompiler -fno-lto to its nvcc line; other files may keep -flto");
    ok = false;
  }
  return ok;
}

// A relative reference works only if the symbol is certain to stay inside the library.
static bool is_bound_locally(const Link *link, const ElfSymbol *symbol) {
  const Symbol *resolved = selected_symbol(&link->selection, symbol->name);
  if (symbol->binding == STB_LOCAL || ELF64_ST_VISIBILITY(symbol->other) != STV_DEFAULT ||
      str_starts(symbol->name, WRAPPER_PREFIX) || !resolved || resolved->hidden)
    return true;
  if (resolved->resolution <= RESOLUTION_SHARED) return false;
  const HostSymbol *definition =
      resolved->definer ? object_definition(resolved->definer, symbol->name) : NULL;
  return link->line.may_bind_local || !definition || definition->hidden;
}

static bool is_position_dependent(const Link *link, const ElfFile *elf, const ElfSymbols *symbols) {
  vec_each(section, &elf->sections) {
    const ElfSection *target = elf_section_at(elf, section->header.sh_info);
    for (size_t i = 0;
         target && target->header.sh_flags & SHF_ALLOC && i < elf_relocation_count(section); i++) {
      Elf64_Rela relocation = elf_relocation(section, i);
      uint64_t type = ELF64_R_TYPE(relocation.r_info), index = ELF64_R_SYM(relocation.r_info);
      if (type == R_X86_64_32 || type == R_X86_64_32S || type == R_X86_64_TPOFF32) return true;
      if (type == R_X86_64_PC32 && target->header.sh_flags & SHF_EXECINSTR &&
          index < symbols->count && !is_bound_locally(link, &symbols->items[index]))
        return true;
    }
  }
  return false;
}

bool check_position_independence(Link *link) {
  Context *ctx = link->ctx;
  bool ok = true;
  vec_each(each, &link->selection.objects) {
    const HostObject *object = *each;
    ElfFile elf;
    ElfSymbols symbols;
    if (!link->line.shared || object->kind != FILE_OBJECT || object->device.linked_ids.count ||
        (!object->device.modules.count && !object->device.images.count))
      continue;
    if (!elf_read(ctx, object->name, object->bytes, &elf) ||
        !elf_symbols(ctx, &elf, SHT_SYMTAB, &symbols))
      return false;
    if (!is_position_dependent(link, &elf, &symbols)) continue;
    report_fix(ctx,
               report(ctx, SEVERITY_ERROR, "not-pic",
                      "%s cannot go into a shared library, since it was compiled without -fPIC",
                      object->name),
               "add -Xcompiler -fPIC to its nvcc line");
    ok = false;
  }
  return ok;
}

// Since CUDA 13, nvcc hides a kernel's host stub.
bool check_hidden_kernels(Link *link) {
  Context *ctx = link->ctx;
  bool ok = true;
  vec_each(library, &link->plan.libraries) {
    if (!toolbox_read_symbols(&link->toolbox, &(*library)->modules, true)) return false;
    vec_each(module, &(*library)->modules) {
      for (size_t i = 0; (*module)->cubin && i < (*module)->cubin->symbols.count; i++) {
        const DeviceSymbol *kernel = (*module)->cubin->symbols.items[i];
        const Symbol *stub = kernel->defined && kernel->kind == DEVICE_KERNEL
                                 ? selected_symbol(&link->selection, kernel->name)
                                 : NULL;
        if (!stub || stub->resolution != RESOLUTION_UNDEFINED || !stub->user ||
            (link->line.shared && !stub->hidden))
          continue;
        report_fix(ctx,
                   report(ctx, SEVERITY_ERROR, "hidden-kernel",
                          "%s launches %s of %s, which nvcc hides from other files",
                          stub->user->name, symbol_text(ctx->arena, kernel), (*module)->name),
                   "compile both with `nvcc -device-entity-has-hidden-visibility=false`");
        ok = false;
      }
    }
  }
  return ok;
}
