// Explains why NVIDIA's tools could not read some LTO-IR. They say little themselves: nvlink only
// "elfLink nvvm error". So once one has failed, the headers of its inputs are searched for the
// cause.
#include "device/private.h"

// This finds only bare LTO-IR. The planner has already checked LTO-IR that lies in a fatbin, by the
// header of its entry.
bool report_lto_for_newer_gpu(Context *ctx, const Module *module, Arch target) {
  if (module->lto_arch <= target.number) return false;
  const char *name = arch_name(ctx->arena, "sm_", target);
  Diagnostic *error = report(ctx, SEVERITY_ERROR, "missing-architecture",
                             "%s holds LTO-IR for sm_%u, which is a newer GPU than the link's %s",
                             module->name, module->lto_arch, name);
  report_detail(ctx, error, "LTO-IR serves only its own architecture and later ones");
  report_fix(ctx, error, "compile it for %s or older, or link for sm_%u", name, module->lto_arch);
  return true;
}

// Returns the latest version of LTO-IR's container format that a toolkit is known to read.
static unsigned latest_container(unsigned toolkit) {
  static const struct {
    unsigned toolkit, container;
  } releases[] = {{135, 67}, {131, 66}, {130, 65}, {0, 64}};
  size_t at = 0;
  while (releases[at].toolkit > toolkit) at++;
  return releases[at].container;
}

bool report_lto_of_newer_toolkit(Context *ctx, const Module *module, const FatbinEntry *entry,
                                 const Toolkit *toolkit) {
  if (entry->kind != CODE_LTO || !toolkit->version ||
      entry->minor <= latest_container(toolkit->version))
    return false;
  const char *version = toolkit_version_text(ctx->arena, toolkit->version);
  Diagnostic *error = report(ctx, SEVERITY_ERROR, "toolkit-too-old",
                             "%s holds LTO-IR from a newer CUDA than the toolkit, CUDA %s in %s",
                             module->name, version, toolkit->root);
  report_fix(ctx, error,
             "name a toolkit as new as its compiler with --cuda-home, or compile it with CUDA %s",
             version);
  return true;
}
