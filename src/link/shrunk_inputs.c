// Recognises the inputs that `cuweld shrink --final` has left with no code for a later device link,
// and warns of them.
#include "link/private.h"

bool library_is_final(Context *ctx, const ElfFile *elf, const Record *record) {
  DeviceContents contents;
  Map held = {0};
  if (!elf_has_final_module(elf) || !device_contents_read(context_aside(ctx), elf, NULL, &contents))
    return false;
  vec_each(module, &contents.modules)
    map_add(ctx->arena, &held, digest_hex(ctx->arena, (*module)->digest));
  vec_each(module, &record->modules) {
    if (!map_has(&held, digest_hex(ctx->arena, module->digest))) return true;
  }
  return false;
}

static void report_final(Context *ctx, const char *name) {
  report_fix(ctx,
             report(ctx, SEVERITY_WARNING, "shrunk-for-good",
                    "%s was shrunk with --final, so no other device code can call its device "
                    "functions or share its variables",
                    name),
             "if any has to, link against a copy that was shrunk without --final");
}

static bool is_final_object(Context *ctx, const HostObject *object) {
  ElfFile elf;
  return object->kind == FILE_OBJECT && object->device.modules.count &&
         elf_read(context_aside(ctx), object->name, object->bytes, &elf) &&
         elf_has_final_module(&elf);
}

void report_final_files(const Selection *selection, const Plan *plan, bool is_whole) {
  Context *ctx = selection->ctx;
  vec_each(each, &selection->dependencies) {
    const Dependency *library = *each;
    Records records = {0};
    if (library->file->sniff.has_cuda && (plan->modules.count || !is_whole))
      records_read(context_aside(ctx), &library->elf, &records);
    vec_each(record, &records) {
      if (library_is_final(ctx, &library->elf, record)) report_final(ctx, library->file->path);
    }
  }
  vec_each(object, &selection->objects) {
    if (!is_whole && is_final_object(ctx, *object)) report_final(ctx, (*object)->name);
  }
}
