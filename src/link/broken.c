// Finds the ways in which one old link can be provably broken, though the plain linker takes it.
// With the overlaps of verdicts.c and the indirect calls of plan/join_needs.c, they are a closed
// list: cuweld changes a working device link for no other reason.
#include "link/private.h"

#include <string.h>

static Map modules_by_id(Arena *arena, const OldLink *old) {
  Map modules = {0};
  vec_each(module, &old->modules) map_put(arena, &modules, (*module)->id, *module);
  vec_each(module, &old->library_modules) map_put(arena, &modules, (*module)->id, *module);
  return modules;
}

// For a link that cuweld made, returns why it is stale, or NULL. Its record lists the digests of
// its modules.
static const char *changed_module(Arena *arena, const OldLink *old) {
  Map modules = modules_by_id(arena, old);
  vec_each(record, &old->records) {
    vec_each(recorded, &record->modules) {
      const Module *module = recorded->id ? map_get(&modules, recorded->id) : NULL;
      if (module && module->fatbin.entries.count && !digest_equal(module->digest, recorded->digest))
        return str_format(arena, "it is stale, since %s has changed", module->name);
    }
  }
  return NULL;
}

// Returns the request to link the old link's modules again, as nvcc did. From the output of `nvcc
// -r`, nvlink takes only the module that repeats the code of the others.
static RecheckRequest recheck_request(const Selection *selection, const OldLink *old, bool lto) {
  Arena *arena = selection->ctx->arena;
  const Input *runtime = device_runtime_input(selection);
  LinkOptions *options = arena_copy(arena, &old->recorded.options, sizeof *options);
  Strings order = old_link_order(arena, old, options->lto = lto);
  RecheckRequest request = {old->images.items, .options = options,
                            .device_runtime = runtime ? runtime->file->path : NULL};
  Map modules = modules_by_id(arena, old);
  vec_each(id, &order) {
    Module *module = map_get(&modules, *id);
    const HostObject *object = module_object(selection, *id);
    for (size_t i = 0; object && i < object->repeating.count; i++)
      if (str_equal(object->repeating.items[i]->id, *id)) module = object->repeating.items[i];
    if (!module || (object && map_has(&object->repeated, *id))) continue;
    vec_push(arena, &request.modules, module);
    if (!object || object->kind != FILE_OBJECT) continue;
    size_t held = object->device.modules.count + object->repeating.count;
    vec_push(arena, &request.objects,
             (ModuleHolder){object->bytes, held > 1 || object->device.linked_ids.count});
  }
  if (request.objects.count < request.modules.count) request.objects.count = 0;
  return request;
}

// Whether an object or an archive on the line seems to define the device symbol `name`. nvcc gives
// each device symbol a host symbol of the same name, which is what this looks for.
static bool line_defines(const Selection *selection, const char *name) {
  const Symbol *symbol = selected_symbol(selection, name);
  if (symbol && symbol->definer && symbol->definer->device.modules.count) return true;
  vec_each(input, &selection->inputs.list) {
    InputFile *file = (*input)->file;
    HostArchive *archive = file && file->sniff.kind == FILE_ARCHIVE && file->sniff.has_cuda
                               ? catalog_archive(selection->catalog, file)
                               : NULL;
    if (archive && catalog_index_entry(selection->catalog, archive, name)) return true;
  }
  return false;
}

// Whether an LTO link must have taken a loose fatbin. LTO leaves no trace of one in the image,
// except that linking again without it lacks a symbol which nothing on the line defines.
static bool shows_loose_code(const Selection *selection, const OldLink *old,
                             const Recheck *recheck) {
  vec_each(name, &recheck->undefined) {
    if (old->recorded.options.lto && !line_defines(selection, *name)) return true;
  }
  return false;
}

// Links the old link's modules again, and compares the result with its image. If that differs, it
// also tries with LTO, since under CUDA 12 with -lineinfo nothing in an image tells that LTO made
// it.
static Recheck link_again(Link *link, const Selection *selection, const OldLink *old) {
  RecheckRequest request = recheck_request(selection, old, old->recorded.options.lto);
  bool may_be_lto = false;
  choose_toolkit(selection, &link->tools.tool_runner);
  request.tool_runner = &link->tools.tool_runner;
  Recheck first = recheck_image(selection->ctx, &request);
  vec_each(module, &old->modules)
    may_be_lto |= module_has(*module, CODE_LTO) && !module_is_device_runtime(*module);
  if (first.outcome == RECHECK_OUTCOME_SAME || old->recorded.options.lto || !may_be_lto)
    return first;
  request = recheck_request(selection, old, true);
  request.tool_runner = &link->tools.tool_runner;
  Recheck second = recheck_image(selection->ctx, &request);
  return second.outcome == RECHECK_OUTCOME_SAME ? second : first;
}

Staleness find_staleness(Link *link, const Selection *selection, const OldLink *old) {
  Context *ctx = selection->ctx;
  if (old->records.count) return (Staleness){.fault = changed_module(ctx->arena, old)};
  if (old->obstacle) return (Staleness){.unchecked = old->obstacle};
  if (old->images.count != 1)
    return (Staleness){.unchecked = "it was merged with other device links in the output of ld -r"};
  Modules modules = {0};
  modules_extend(ctx->arena, &modules, &old->modules);
  modules_extend(ctx->arena, &modules, &old->library_modules);
  RememberedLink seen = recall_link(ctx, &link->options, old->images.items, &modules);
  if (seen.took_loose) return (Staleness){.unchecked = TOOK_LOOSE_CODE, .took_loose = true};
  if (seen.is_current) return (Staleness){0};
  // What LTO makes of a module depends on its host object, which a shared library no longer holds.
  if (old->library_modules.count && old->recorded.options.lto)
    return (Staleness){.unchecked = "it took device code whose objects are not on this line"};
  Recheck recheck = link_again(link, selection, old);
  if (recheck.outcome == RECHECK_OUTCOME_SAME) return (Staleness){0};
  if (recheck.outcome == RECHECK_OUTCOME_NO_TOOLKIT)
    return (Staleness){.unchecked = "the toolkit that made it is absent"};
  if (!seen.was_seen && shows_loose_code(selection, old, &recheck))
    return (Staleness){.unchecked = TOOK_LOOSE_CODE, .took_loose = true};
  if (recheck.outcome == RECHECK_OUTCOME_FAILS)
    return (Staleness){.fault = "it is stale, since its modules no longer link by themselves"};
  if (old->recorded.options.lto && !seen.was_seen)
    return (Staleness){.fault = "its modules now link to other code, so it is stale or had options "
                                "that it does not record"};
  return (Staleness){.fault = "it is stale, since its modules now link to other code"};
}

// Whether the shared library would export `name` if it were linked without cuweld. A version script
// or the like may hide the name, and only the linker can tell. So in that case the plain link is
// run once, and `exported` keeps its symbols.
static bool plain_link_exports(const Link *link, const char *name, Map *exported) {
  Context *ctx = context_aside(link->ctx);
  if (!link->line.may_bind_local) return true;
  // The empty name marks that the plain link has been run.
  if (!map_add(ctx->arena, exported, "")) return map_has(exported, name);
  const char *path = temp_path(ctx, "plain.so");
  Strings words = {link->line.words.items, link->line.words.count, 0};
  Command command;
  Span bytes;
  ElfFile elf;
  ElfSymbols symbols = {0};
  strings_add(ctx->arena, &words, "-o", path);
  if (path && link_command(link, &words, &command) && commands_run(ctx, &command, 1) &&
      command_succeeded(&command) && file_read(ctx->arena, path, &bytes) &&
      elf_read(ctx, path, bytes, &elf))
    elf_symbols(ctx, &elf, SHT_DYNSYM, &symbols);
  vec_each(symbol, &symbols) {
    if (symbol->section) map_add(ctx->arena, exported, symbol->name);
  }
  return map_has(exported, name);
}

// Returns the strings in an object's read-only data. The names of the kernels that its host code
// registers are among them.
static Map strings_of(Context *ctx, const HostObject *object) {
  Map strings = {0};
  ElfFile elf = {0};
  elf_read(ctx, object->name, object->bytes, &elf);
  vec_each(section, &elf.sections) {
    for (Reader reader = reader_at(section->data, 0);
         str_starts(section->name, ".rodata") && reader_left(&reader) && !reader.failed;) {
      const char *text = read_string(&reader);
      // A string may follow other data with no NUL between them.
      if (*text) map_add(ctx->arena, &strings, strstr(text, "_Z") ? strstr(text, "_Z") : text);
      if (*text) map_add(ctx->arena, &strings, text);
    }
  }
  return strings;
}

// Whether `name` is a kernel of the module. LTO-IR shows no symbols, so there the object is
// searched for the second host function that nvcc gives each kernel, __device_stub_<name>.
static bool is_kernel_of(Context *ctx, const HostObject *object, Module *module, const char *name) {
  if (module_read_symbols(ctx, module) && module->cubin) {
    vec_each(symbol, &module->cubin->symbols) {
      if (is_users_kernel(*symbol) && str_equal((*symbol)->name, name)) return true;
    }
    return false;
  }
  const char *stub = str_starts(name, "_Z")
                         ? str_format(ctx->arena, "__device_stub_%s", name)
                         : str_format(ctx->arena, "__device_stub__Z%zu%s", strlen(name), name);
  vec_each(symbol, &object->symbols) {
    if (symbol->defined && strstr(symbol->name, stub)) return true;
  }
  return false;
}

// Returns the module's kernels that are not among those `held` by the image, and that host code
// outside its object can launch.
static Strings missing_kernels(const Selection *selection, Module *module, const Map *held) {
  Context *ctx = context_aside(selection->ctx);
  const HostObject *object = module_object(selection, module->id);
  Strings names = {0};
  Map strings = {0};
  for (size_t i = 0; object && i < object->symbols.count; i++) {
    const HostSymbol *stub = &object->symbols.items[i];
    if (!stub->defined || !stub->function || map_has(held, stub->name) ||
        !(selected_symbol(selection, stub->name)->referred ||
          (selection->line->shared && !stub->hidden)))
      continue;
    if (!strings.count) strings = strings_of(ctx, object);
    if (map_has(&strings, stub->name) && is_kernel_of(ctx, object, module, stub->name))
      vec_push(ctx->arena, &names, stub->name);
  }
  return names;
}

const char *dropped_kernel(const Link *link, const Selection *selection, const OldLink *old) {
  Context *ctx = context_aside(selection->ctx);
  ImageOutline held = {0};
  Map exported = {0};
  vec_each(word, &old->recorded.options.nvlink) {
    if (str_listed(*word, "-kernels-used* --kernels-used*")) return NULL; // The build chose them
  }
  vec_each(image, &old->images) {
    if (!old->recorded.drops_kernels || !outline_add_fatbin(ctx, image, true, &held)) return NULL;
  }
  vec_each(module, &old->modules) {
    if (module_is_device_runtime(*module) ||
        !module_serves_any(*module, &old->recorded.options.arches))
      continue;
    Strings names = missing_kernels(selection, *module, &held.kernels);
    vec_each(name, &names) {
      bool is_launched = selected_symbol(selection, *name)->referred;
      if (is_launched || plain_link_exports(link, *name, &exported))
        return str_format(ctx->arena, "it has dropped kernel `%s` of %s, which %s",
                          device_symbol_title(ctx->arena, *name), (*module)->name,
                          is_launched ? "host code launches" : "the library exports");
    }
  }
  return NULL;
}

// Whether the old link took a module's cubin that only some toolkits' linkers accept for its GPU.
// It did if its image has anything in it, since the caller has found no module with other code for
// that GPU.
static bool took_doubtful_code(Context *ctx, const OldLink *old, const Module *module) {
  ImageOutline held = {0};
  bool is_in_doubt = false;
  vec_each(arch, &old->recorded.options.arches)
    is_in_doubt |= module_doubtful_cubin(module, arch->number) != NULL;
  for (size_t i = 0; is_in_doubt && i < old->images.count; i++)
    outline_add_fatbin(context_aside(ctx), &old->images.items[i], true, &held);
  return held.kernels.count || held.variables.count;
}

// A module with nothing but PTX is built for no GPU, and the driver links it at load. So only
// modules with machine code or LTO-IR can show this fault.
const char *lack_of_gpus(Context *ctx, const OldLink *old) {
  Arena *arena = ctx->arena;
  const Arches *arches = &old->recorded.options.arches;
  const Module *built = NULL;
  vec_each(module, &old->modules) {
    if (module_is_device_runtime(*module)) continue;
    if (module_serves_any(*module, arches) || took_doubtful_code(ctx, old, *module)) return NULL;
    if (module_has(*module, CODE_CUBIN) || module_has(*module, CODE_LTO)) built = *module;
  }
  if (!built) return NULL;
  return str_format(
      arena,
      "it has no code for any GPU that its modules were built for: it is for %s, and %s has %s",
      arches->count ? arches_text(arena, arches) : "none", built->name,
      module_targets_text(arena, built));
}

// Whether the image's headers allow that it misleads CUB. This is asked first, since reading every
// module takes time.
static bool may_mislead_cub(Context *ctx, const OldLink *old) {
  vec_each(image, &old->images) {
    vec_each(entry, &image->entries) {
      Cubin cubin;
      if (entry->kind == CODE_CUBIN && entry_read_header(ctx, image, entry, &cubin) &&
          (cubin.virtual_arch != entry->arch.number || old->recorded.options.lto))
        return true;
    }
  }
  return false;
}

// A link of cuweld's is not checked. It has kept older code apart from CUB where that could be
// done, and has warned where it could not.
const char *misled_cub(Context *job, const OldLink *old) {
  Context *ctx = context_aside(job);
  if (old->records.count || !may_mislead_cub(ctx, old)) return NULL;
  vec_each(module, &old->modules) module_read_symbols(ctx, *module);
  Image image = {old->modules, old->recorded.options.arches, .options = &old->recorded.options,
                 .strategy = old->recorded.options.lto ? STRATEGY_LTO : STRATEGY_PLAIN};
  return misleads_cub(ctx, &image)
             ? "it gives CUB a virtual architecture that CUB was not compiled for"
             : NULL;
}

// nvcc's registration code registers an image only once each of its modules has called it, so one
// captured call leaves all the library's kernels unregistered.
const char *captured_entry(const Selection *selection, const OldLink *old) {
  Context *ctx = context_aside(selection->ctx);
  if (old->records.count || selection->line->may_bind_local) return NULL;
  vec_each(library, &selection->dependencies) {
    if (!has_nvccs_link(ctx->arena, *library) || !host_loads(selection, *library)) continue;
    Map ids = open_entries(ctx, &(*library)->elf);
    vec_each(module, &old->modules) {
      if (map_has(&ids, (*module)->id))
        return str_format(ctx->arena,
                          "it would get the call by which %s registers its own copy of %s, and "
                          "that library's kernels would stay unregistered",
                          (*library)->file->path, (*module)->name);
    }
  }
  return NULL;
}
