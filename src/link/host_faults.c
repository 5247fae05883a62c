// Examines the host side of CUDA objects. Most of this file finds faults that the host linker would
// report only in its own terms, so that the message can name the cause and the fix. It also finds
// which modules' symbols the registration object has to export or define.
#include "link/private.h"

static bool defines_wrapper(const HostObject *object) {
  vec_each(symbol, &object->symbols) {
    if (symbol->defined && str_starts(symbol->name, WRAPPER_PREFIX)) return true;
  }
  return false;
}

static bool is_clangs(const HostObject *object) {
  vec_each(symbol, &object->symbols) {
    if (symbol->defined && str_starts(symbol->name, WRAPPER_PREFIX "__nv_")) return true;
  }
  return device_contents_offloaded(&object->device);
}

// Under -flto the fatbin is only assembler text inside the compiler's intermediate code. So the
// object then defines a wrapper, but shows no module.
bool check_host_lto(const Selection *selection) {
  Context *ctx = selection->ctx;
  bool ok = true;
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    if (!object->has_lto || object->device.modules.count || !defines_wrapper(object)) continue;
    report_fix(ctx,
               report(ctx, SEVERITY_ERROR, "host-lto",
                      "%s was compiled with -dc and the host's -flto, which hides its device code",
                      object->name),
               "add %s line; other files may keep -flto",
               is_clangs(object) ? "-fno-lto or --offload-new-driver to its clang"
                                 : "-Xcompiler -fno-lto to its nvcc");
    ok = false;
  }
  return ok;
}

// Whether a symbol is certain to resolve inside the shared library. Only then does a relative
// reference to it work.
static bool is_bound_locally(const Selection *selection, const ElfSymbol *symbol) {
  const Symbol *resolved = selected_symbol(selection, symbol->name);
  if (symbol->binding == STB_LOCAL || ELF64_ST_VISIBILITY(symbol->other) != STV_DEFAULT ||
      str_starts(symbol->name, WRAPPER_PREFIX) || !resolved || resolved->hidden)
    return true;
  if (resolved->resolution <= RESOLUTION_SHARED) return false;
  const HostSymbol *definition =
      resolved->definer ? object_definition(resolved->definer, symbol->name) : NULL;
  return selection->line->may_bind_local || !definition || definition->hidden;
}

static Range range_of(const Selection *selection, Elf64_Rela relocation) {
  return inputs_processor(&selection->inputs)->range(ELF64_R_TYPE(relocation.r_info));
}

// Whether an object has a relocation that cannot go into a shared library.
static bool is_position_dependent(const Selection *selection, const ElfFile *elf,
                                  const ElfSymbols *symbols) {
  vec_each(section, &elf->sections) {
    const ElfSection *target = elf_section_at(elf, section->header.sh_info);
    for (size_t i = 0;
         target && target->header.sh_flags & SHF_ALLOC && i < elf_relocation_count(section); i++) {
      Elf64_Rela relocation = elf_relocation(section, i);
      uint64_t index = ELF64_R_SYM(relocation.r_info);
      Range range = range_of(selection, relocation);
      if (range == RANGE_NOWHERE) return true;
      if (range == RANGE_SAME_FILE && target->header.sh_flags & SHF_EXECINSTR &&
          index < symbols->count && !is_bound_locally(selection, &symbols->items[index]))
        return true;
    }
  }
  return false;
}

// Whether the object's code refers to its wrapper by a relative address, as it does without -fPIC.
// In a shared library that works only if the wrapper is hidden.
static bool needs_hidden_wrapper(const Selection *selection, const HostObject *object) {
  Context *ctx = selection->ctx;
  ElfFile elf;
  ElfSymbols symbols;
  if (!elf_read(ctx, object->name, object->bytes, &elf) ||
      !elf_symbols(ctx, &elf, SHT_SYMTAB, &symbols))
    return true;
  vec_each(section, &elf.sections) {
    for (size_t i = 0; i < elf_relocation_count(section); i++) {
      Elf64_Rela relocation = elf_relocation(section, i);
      uint64_t index = ELF64_R_SYM(relocation.r_info);
      if (range_of(selection, relocation) == RANGE_SAME_FILE && index < symbols.count &&
          str_starts(symbols.items[index].name, WRAPPER_PREFIX))
        return true;
    }
  }
  return false;
}

// The device runtime is never exported, since each file must use its own.
Map exported_modules(const Selection *selection) {
  Arena *arena = selection->ctx->arena;
  Map ids = {0};
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    if (!object->device.modules.count || object->kind != FILE_OBJECT ||
        !(selection->line->shared || selection->is_alone) ||
        needs_hidden_wrapper(selection, object))
      continue;
    vec_each(module, &object->device.modules) {
      if (!module_is_device_runtime(*module) && !(*module)->is_offloaded)
        map_add(arena, &ids, (*module)->id);
    }
  }
  return ids;
}

Strings repeating_ids(const Selection *selection, const Plan *plan) {
  Strings ids = {0};
  vec_each(object, &selection->objects) {
    bool is_linked = false;
    for (size_t i = 0; (*object)->repeating.count && i < plan->modules.count; i++)
      is_linked |=
          plan->modules.items[i]->id && map_has(&(*object)->repeated, plan->modules.items[i]->id);
    for (size_t i = 0; is_linked && i < (*object)->repeating.count; i++)
      vec_push(selection->ctx->arena, &ids, (*object)->repeating.items[i]->id);
  }
  return ids;
}

bool check_position_independence(const Selection *selection) {
  Context *ctx = selection->ctx;
  bool ok = true;
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    ElfFile elf;
    ElfSymbols symbols;
    if (!selection->line->shared || object->kind != FILE_OBJECT ||
        object->device.linked_ids.count ||
        (!object->device.modules.count && !object->device.images.count))
      continue;
    if (!elf_read(ctx, object->name, object->bytes, &elf) ||
        !elf_symbols(ctx, &elf, SHT_SYMTAB, &symbols))
      return false;
    if (!is_position_dependent(selection, &elf, &symbols)) continue;
    report_fix(ctx,
               report(ctx, SEVERITY_ERROR, "not-pic",
                      "%s cannot go into a shared library, since it was compiled without -fPIC",
                      object->name),
               is_clangs(object) ? "add -fPIC to its clang line"
                                 : "add -Xcompiler -fPIC to its nvcc line");
    ok = false;
  }
  return ok;
}

// Since CUDA 13, nvcc hides a kernel's host stub by default.
bool check_hidden_kernels(const Selection *selection, const Libraries *libraries) {
  Context *ctx = selection->ctx;
  bool ok = true;
  vec_each(library, libraries) {
    vec_each(module, &(*library)->modules) {
      for (size_t i = 0; (*module)->cubin && i < (*module)->cubin->symbols.count; i++) {
        const DeviceSymbol *kernel = (*module)->cubin->symbols.items[i];
        const Symbol *stub = kernel->defined && kernel->kind == DEVICE_KERNEL
                                 ? selected_symbol(selection, kernel->name)
                                 : NULL;
        if (!stub || stub->resolution != RESOLUTION_UNDEFINED || !stub->user ||
            (selection->line->shared && !stub->hidden))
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

static Strings cuda_objects_under_lto(const Selection *selection) {
  Strings names = {0};
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    for (size_t i = 0;
         object->has_lto && !object->device.modules.count && i < object->symbols.count; i++)
      if (str_equal(object->symbols.items[i].name, "__cudaRegisterFatBinary"))
        vec_push(selection->ctx->arena, &names, object->name);
  }
  return names;
}

void explain_lto_clash(const Selection *selection, const char *log) {
  Context *ctx = selection->ctx;
  Strings names = cuda_objects_under_lto(selection);
  if (!names.count || !span_contains(span_of_text(log), "fatbinData")) return;
  Diagnostic *error = report(ctx, SEVERITY_ERROR, "host-lto",
                             "the host's -flto cannot join these CUDA objects, since each calls "
                             "its device code `fatbinData`");
  report_detail(ctx, error, "%s", strings_join(ctx->arena, &names, ", "));
  report_fix(ctx, error, "add -Xcompiler -fno-lto to their nvcc lines; other files may keep -flto");
}
