// The functions of cuweld.h that hand out what a link has made, and that load and launch it on the
// GPU.
#include "jit/private.h"

static bool hand_out(Span bytes, const void **data, size_t *size) {
  *data = bytes.data;
  *size = bytes.size;
  return true;
}

static bool get_ltoir(cuweld_link *link, const char *name, const void **data, size_t *size) {
  Source *found = NULL;
  vec_each(source, &link->sources) {
    if (!name || str_equal((*source)->name, name)) found = *source;
  }
  if (!found)
    return fail(link->ctx, "unknown-name", "the link has no source%s%s", name ? " named " : "",
                name ? name : "");
  return link_compile_alone(link, found) && hand_out(found->output.code, data, size);
}

cuweld_status cuweld_link_ltoir(cuweld_link *link, const char *source, const void **data,
                                size_t *size) {
  CALL(link, CALL_ASK,
       NEEDS(link, data) && NEEDS(link, size) && get_ltoir(link, source, data, size));
}

int cuweld_link_was_cached(const cuweld_link *link) { return link && link->cached; }

cuweld_status cuweld_link_cubin(cuweld_link *link, const void **data, size_t *size) {
  CALL(link, CALL_USE,
       NEEDS(link, data) && NEEDS(link, size) && hand_out(link->output.code, data, size));
}

static bool get_lowered(cuweld_link *link, const char *name, const char **lowered) {
  *lowered = link_lowered_expression(link, name);
  const DeviceSymbol *symbol = *lowered ? NULL : link_find_symbol(link, name);
  if (symbol) *lowered = symbol->name;
  return *lowered != NULL;
}

cuweld_status cuweld_link_lowered_name(cuweld_link *link, const char *name, const char **lowered) {
  CALL(link, CALL_USE,
       NEEDS(link, name) && NEEDS(link, lowered) && get_lowered(link, name, lowered));
}

// Finds a kernel or variable, loads the cubin if that has not been done, and returns the lowered
// name. Returns NULL after reporting an error.
static const char *load_symbol(cuweld_link *link, const char *name, DeviceKind kind) {
  const DeviceSymbol *symbol = link_find_symbol(link, name);
  if (!symbol) return NULL;
  if (symbol->kind != kind) {
    report(link->ctx, SEVERITY_ERROR, "unknown-name", "`%s` is not a %s", name,
           kind == DEVICE_KERNEL ? "kernel" : "variable");
    return NULL;
  }
  return link_open_gpu(link) && gpu_load(link->gpu, link->output.code) ? symbol->name : NULL;
}

static bool get_kernel(cuweld_link *link, const char *name, void **function) {
  const char *symbol = load_symbol(link, name, DEVICE_KERNEL);
  return symbol && gpu_function(link->gpu, symbol, function);
}

cuweld_status cuweld_link_kernel(cuweld_link *link, const char *name, void **function) {
  CALL(link, CALL_USE,
       NEEDS(link, name) && NEEDS(link, function) && get_kernel(link, name, function));
}

static bool get_variable(cuweld_link *link, const char *name, void **address, size_t *size) {
  const char *symbol = load_symbol(link, name, DEVICE_VARIABLE);
  return symbol && gpu_variable(link->gpu, symbol, address, size);
}

cuweld_status cuweld_link_variable(cuweld_link *link, const char *name, void **address,
                                   size_t *size) {
  CALL(link, CALL_USE,
       NEEDS(link, name) && NEEDS(link, address) && get_variable(link, name, address, size));
}

static bool launch_by_name(cuweld_link *link, const char *name, const Launch *launch) {
  const char *symbol = load_symbol(link, name, DEVICE_KERNEL);
  return symbol && gpu_launch(link->gpu, symbol, launch);
}

cuweld_status cuweld_link_launch(cuweld_link *link, const char *name, const unsigned grid[3],
                                 const unsigned block[3], size_t shared_bytes, void *stream,
                                 void **arguments) {
  CALL(link, CALL_USE,
       NEEDS(link, name) && NEEDS(link, grid) && NEEDS(link, block) &&
           launch_by_name(link, name,
                          &(Launch){grid, block, shared_bytes, stream, arguments, NULL, false}));
}

// Sets a second or third extent that is 0 to 1, as a dim3 does for one that is left out.
static const unsigned *completed(unsigned extents[3]) {
  for (size_t i = 1; i < 3; i++) extents[i] += !extents[i];
  return extents;
}

static bool launch_as_described(cuweld_link *link, const char *name, const cuweld_launch *given) {
  cuweld_launch in;
  if (!call_read_struct(link, "cuweld_launch", given, &in, sizeof in)) return false;
  bool has_clusters = in.cluster[0] || in.cluster[1] || in.cluster[2];
  return launch_by_name(link, name,
                        &(Launch){completed(in.grid), completed(in.block), in.shared_bytes,
                                  in.stream, in.arguments,
                                  has_clusters ? completed(in.cluster) : NULL, in.cooperative});
}

cuweld_status cuweld_link_launch_with(cuweld_link *link, const char *name,
                                      const cuweld_launch *launch) {
  CALL(link, CALL_USE,
       NEEDS(link, name) && NEEDS(link, launch) && launch_as_described(link, name, launch));
}
