// --tuning, once the real linker has written its output.
#include "link/private.h"

#include "tune/tune.h"

// Adds an object's modules and images, each with the PTX that its compile kept. The linker drops
// that PTX, so it has to come from the objects.
static bool add_fatbins(Context *ctx, const HostObject *object, Modules *fatbins) {
  ElfFile elf;
  modules_extend(ctx->arena, fatbins, &object->device.modules);
  if (!object->device.images.count) return true;
  if (!elf_read(ctx, object->name, object->bytes, &elf)) return false;
  vec_each(image, &object->device.images) {
    Module *module = module_of_fatbin(ctx->arena, NULL, *image);
    if (!kept_ptx_read(ctx, &elf, module->digest, &module->kept)) return false;
    vec_push(ctx->arena, fatbins, module);
  }
  return true;
}

// Carries out --tuning, and does nothing without that option. Returns false after reporting an
// error.
bool tune_output(const Selection *selection, const LinkOptions *options, const char *draft) {
  Context *ctx = selection->ctx;
  TuningTarget target = {selection->line->output,
                         .path = options->tuning ? path_real(ctx->arena, draft) : NULL};
  if (!target.path || !path_is_file(target.path)) return true;
  vec_each(object, &selection->objects) {
    if ((*object)->kind == FILE_OBJECT && !add_fatbins(ctx, *object, &target.objects)) return false;
  }
  vec_each(library, &selection->dependencies) {
    if ((*library)->file->sniff.has_cuda || (*library)->file->sniff.has_modules)
      vec_push(ctx->arena, &target.libraries, (*library)->file->path);
  }
  return tuning_apply(ctx, options, &target);
}
