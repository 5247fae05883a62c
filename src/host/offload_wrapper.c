// Decides whether cuweld can take the place of clang-linker-wrapper.
//
// Under --offload-link, clang runs that program in place of the host linker. It links the device
// code of clang's new offload driver, and no other, and then runs the host linker. cuweld would be
// reached too late there, so it takes the wrapper's place wherever it can do all that the wrapper
// would.
#include "host/private.h"

#include <string.h>

// The wrapper's own options that change nothing in a link of cubins.
static const char harmless[] =
    "--host-triple=* --should-extract=* --wrapper-verbose --wrapper-jobs=* --opt-level=* "
    "--device-debug --device-compiler=* --ptxas-arg=* --pass-remarks* --cuda-path=* "
    "--linker-path=*";
// The linker's options that the wrapper reads too, and then passes on.
static const char shared[] = "L l o library library-path output sysroot";

static WrappedLink split_line(Arena *arena, const Strings *words) {
  WrappedLink link = {0};
  vec_push(arena, &link.argv, NULL);
  vec_each(word, words) {
    if (str_starts(*word, "--linker-path=")) link.argv.items[0] = strchr(*word, '=') + 1;
    if (str_starts(*word, "--cuda-path=")) link.cuda_path = strchr(*word, '=') + 1;
    if (!str_listed(*word, harmless) && !str_equal(*word, "--")) vec_push(arena, &link.argv, *word);
  }
  return link;
}

// Returns true if the line has offload code, and all of it is CUDA's cubins. The wrapper chooses
// archive members by rules of its own, so every member counts here.
static bool has_only_cubins(Context *ctx, const Strings *words) {
  LinkLine line;
  Inputs inputs;
  ObjectCatalog catalog = {.ctx = ctx};
  HostObjects objects = {0};
  bool any = false;
  if (!line_parse(ctx, FLAVOR_BFD, NULL, words, &line) || line.relocatable ||
      !inputs_find(ctx, &line, &inputs))
    return false;
  vec_each(input, &inputs.list) {
    InputFile *file = (*input)->file;
    if (file && file->sniff.has_cuda && !catalog_device_objects(&catalog, file, &objects))
      return false;
  }
  vec_each(object, &objects) {
    const DeviceContents *device = &(*object)->device;
    if (device->offload_fault || device->has_other_offload) {
      trace(ctx, "clang-linker-wrapper must link the offload code of %s", (*object)->name);
      return false;
    }
    any |= device_contents_offloaded(device);
  }
  return any;
}

// Returns true if no word is an option of the wrapper's own. Each release has different ones, and
// passes on to the linker whatever it does not know, so its --help-hidden is read.
static bool has_only_linkers_options(Context *ctx, Command wrapper, const Strings *words) {
  wrapper.argv.capacity = 0; // So that the caller's list stays as it is
  vec_push(ctx->arena, &wrapper.argv, "--help-hidden");
  if (!commands_run(ctx, &wrapper, 1) || !command_succeeded(&wrapper)) return false;
  LinkerHelp help = help_read(ctx->arena, wrapper.output);
  vec_each(word, words) {
    const char *start = *word + strspn(*word, "-");
    const char *name = str_of_span(ctx->arena, span_of(start, strcspn(start, "=")));
    if (start == *word || str_listed(name, shared) || !strings_contain(&help.names, name)) continue;
    trace(ctx, "clang-linker-wrapper must do this link, for its option %s", *word);
    return false;
  }
  return true;
}

WrappedLink offload_wrapper_read(Context *ctx, const Command *wrapper, const Strings *arguments) {
  Context *probe = context_aside(ctx);
  Strings words;
  if (!words_expand(probe, arguments, NULL, &words)) return (WrappedLink){0};
  WrappedLink link = split_line(ctx->arena, &words);
  Strings line = {link.argv.items + 1, link.argv.count - 1, 0};
  bool is_ours = link.argv.items[0] && has_only_cubins(probe, &line) &&
                 has_only_linkers_options(probe, *wrapper, &line);
  return is_ours ? link : (WrappedLink){0};
}
