// Reports CUDA code from clang's new offload driver that cuweld cannot link. No undefined symbol
// would show its loss, since the host link succeeds without it.
#include "link/private.h"

static void report_offload(Context *ctx, Severity severity, const HostObject *object) {
  Diagnostic *diagnostic = report(ctx, severity, "offload-unlinkable",
                                  "cuweld cannot link the CUDA code that clang put in %s: %s",
                                  object->name, object->device.offload_fault);
  report_fix(ctx, diagnostic,
             "link with `clang++ --offload-link`, or compile it with --no-offload-new-driver and "
             "without -foffload-lto");
}

// clang makes a *row* in a table for each kernel and variable. An object with no rows has only
// device functions, and the device link will tell if one of those is needed.
bool check_offload(const Selection *selection) {
  bool ok = true;
  vec_each(object, &selection->objects) {
    const DeviceContents *device = &(*object)->device;
    if (!device->offload_fault) continue;
    report_offload(selection->ctx, device->has_offload_rows ? SEVERITY_ERROR : SEVERITY_WARNING,
                   *object);
    ok &= !device->has_offload_rows;
  }
  return ok;
}

bool note_unsearched_members(const Selection *selection) {
  vec_each(input, &selection->inputs.list) {
    InputFile *file = (*input)->file;
    HostObjects members = {0};
    if (!file || file->sniff.kind != FILE_ARCHIVE || !file->sniff.has_cuda) continue;
    HostArchive *archive = catalog_archive(selection->catalog, file);
    if (!archive || !catalog_relocatable_members(selection->catalog, archive, &members))
      return false;
    vec_each(member, &members) {
      if ((*member)->device.offload_fault && !selected_object(selection, *member))
        report_offload(selection->ctx, SEVERITY_NOTE, *member);
    }
  }
  return true;
}
