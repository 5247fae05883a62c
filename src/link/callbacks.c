// Warns of a cuFFT callback that can never be called. A callback given to cufftXtSetCallback is a
// device function that cuFFT's kernels call by its address. That works only inside one image, and
// so only with the static cuFFT and -dc.
#include "link/private.h"

static bool is_cuffts(const HostObject *object) {
  return str_listed(path_base(object->input->file->path),
                    "libcufft.so libcufft.so.* libcufft_static.a libcufft_static_nocallback.a");
}

// Whether the module may define a callback. Any function whose address is taken may be one.
static bool may_hold_callback(Context *ctx, Module *module) {
  if (module_is_device_runtime(module)) return false;
  if (!module_read_symbols(ctx, module) || !module->cubin) return true;
  vec_each(symbol, &module->cubin->symbols) {
    if ((*symbol)->kind == DEVICE_FUNCTION && (*symbol)->address_taken) return true;
  }
  return false;
}

void warn_of_dead_callbacks(const Selection *selection, bool has_libraries) {
  Context *ctx = selection->ctx;
  const Symbol *setter = selected_symbol(selection, "cufftXtSetCallback");
  if (!setter || !setter->user || setter->user->kind == FILE_SHARED || is_cuffts(setter->user) ||
      !setter->definer || !is_cuffts(setter->definer))
    return;
  const char *cufft = path_base(setter->definer->input->file->path), *whole = NULL;
  if (!str_equal(cufft, "libcufft_static.a")) {
    report_fix(
        ctx,
        report(ctx, SEVERITY_WARNING, "dead-callback",
               "%s uses cufftXtSetCallback, but %s never calls such a callback", setter->user->name,
               cufft),
        "compile the callback with -dc and link -lcufft_static, or use cufftXtSetJITCallback");
    return;
  }
  vec_each(each, &selection->objects) {
    const HostObject *object = *each;
    if (is_cuffts(object)) continue;
    vec_each(module, &object->device.modules) {
      if (may_hold_callback(ctx, *module)) return;
    }
    if (object->device.images.count && !object->device.linked_ids.count &&
        (!whole || object == setter->user))
      whole = object->name;
  }
  if (whole && !has_libraries)
    report_fix(ctx,
               report(ctx, SEVERITY_WARNING, "dead-callback",
                      "%s uses cufftXtSetCallback, but cuFFT cannot call a function of %s, which "
                      "was compiled without -dc",
                      setter->user->name, whole),
               "compile the callback's file with `nvcc -dc`");
}
