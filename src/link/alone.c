// `cuweld dlink` cannot see the host objects, so it takes every relocatable member, as nvcc does.
#include "link/passes.h"

#include "base/file.h"

static bool take_alone(Link *link, Input *input) {
  HostObjects objects = {0};
  if (input->file->sniff.kind == FILE_SHARED) return true;
  if (input->file->sniff.kind != FILE_ARCHIVE) {
    HostObject *object = catalog_object(&link->catalog, input->file);
    return object && select_object(&link->selection, object, input);
  }
  HostArchive *archive = catalog_archive(&link->catalog, input->file);
  if (!archive || !catalog_relocatable_members(&link->catalog, archive, &objects)) return false;
  vec_each(object, &objects) {
    const Modules *modules = &(*object)->device.modules;
    if (!(modules->count && module_is_device_runtime(modules->items[0])))
      select_object(&link->selection, *object, input);
  }
  return true;
}

// A Makefile passes nvcc -dlink its whole list of libraries, some of which only the compiler finds.
static bool check_alone_inputs(Link *link) {
  static const char *const compilers[] = {"-lstdc++", "-lgcc",      "-lgcc_s",  "-lgfortran",
                                          "-lgomp",   "-lquadmath", "-latomic", "-lcuda"};
  Context *ctx = link->ctx;
  bool ok = true;
  vec_each(item, &link->line.items) {
    InputFile *file = item->kind == ITEM_FILE ? inputs_open(&link->inputs, item->text) : NULL;
    bool names_inputs = false;
    vec_each(input, &link->inputs.list)
      names_inputs |= file && file->sniff.kind == FILE_OTHER && (*input)->item == item;
    if (file && file->sniff.kind == FILE_OTHER && !names_inputs)
      ok = fail(ctx, "unsupported-input", "%s is not an object, an archive or device code",
                item->text);
  }
  vec_each(each, &link->inputs.list) {
    Input *input = *each;
    if (input->kind != INPUT_MISSING || !str_starts(input->spelling, "-l")) continue;
    input->kind = INPUT_IGNORED;
    if (!inputs_search(&link->inputs, input->spelling + 2, false) &&
        !str_among(input->spelling, compilers, countof(compilers)))
      report(ctx, SEVERITY_WARNING, "unreadable-input",
             "cannot find %s, so any device code in it is left out", input->spelling);
  }
  return inputs_report_missing(&link->inputs) && ok;
}

bool link_alone(Context *ctx, const LinkOptions *options, const Strings *arguments, Link *link,
                Span *object) {
  Strings words = {0};
  vec_push(ctx->arena, &words, "-Bstatic"); // Only archives hold relocatable device code
  strings_extend(ctx->arena, &words, arguments);
  if (!link_open(ctx, options, FLAVOR_BFD, &words, link)) return false;
  link->alone = link->has_cuda = true;
  if (!inputs_find(ctx, &link->line, &link->inputs)) return false;
  find_toolkit_libraries(link);
  if (!check_alone_inputs(link)) return false;
  link->selection = (Selection){ctx, &link->inputs, &link->catalog, .replace_links = true};
  vec_each(input, &link->inputs.list) {
    if ((*input)->file && !take_alone(link, *input)) return false;
  }
  if (!check_host_lto(link) || !link_device_code(link) || !files_unchanged(ctx)) return false;
  if (plan_needs_registration(&link->plan))
    return registration_write(ctx, &link->plan, &link->registration, object);
  OutObject empty = object_empty(ctx->arena);
  *object = object_bytes(&empty);
  return true;
}
