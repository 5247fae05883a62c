// The user's files are never changed. What must not be linked as it is comes off the line, or gives
// way to a changed copy.
#include "link/passes.h"

#include "base/path.h"
#include "plan/prior.h"

#include <string.h>

static bool read_prior_links(Link *link, PriorLinks *links) {
  Context *ctx = link->ctx;
  vec_each(each, &link->selection.objects) {
    const HostObject *object = *each;
    PriorLink prior = {object->name, object->device.linked_ids, .images = object->device.images};
    ElfFile elf;
    if (!prior.ids.count) continue;
    if (!elf_read(ctx, object->name, object->bytes, &elf) ||
        !records_read(ctx, &elf, &prior.records))
      return false;
    vec_push(ctx->arena, links, prior);
  }
  return true;
}

static bool uses_libraries(Link *link) {
  Plan trial = link->plan;
  size_t reported = link->ctx->diagnostics.count;
  plan_images(link->ctx, &trial);
  diagnostics_truncate(link->ctx, reported);
  bool used = false;
  vec_each(library, &trial.libraries) used |= (*library)->used;
  return used;
}

// What else a link needs that an old one cannot give.
static const char *reason_beyond_contents(Link *link, const PriorLinks *links) {
  if (link->options->relink) return "--relink was given";
  if (link->plan.optimize) return "-O was given";
  const HostObject *runtime = runtime_object(link);
  vec_each(prior, links) {
    if (link->line.shared && (!prior->records.count || (runtime && runtime->is_member)))
      return "a shared library needs cuweld's own, to work beside other libraries";
  }
  return link->plan.libraries.count && uses_libraries(link)
             ? "device code is shared with a shared library"
             : NULL;
}

// A device link in an archive that nothing took yet must stay out too, since ours comes first.
static bool replace_prior_links(Link *link, const PriorLinks *links, const char *reason) {
  vec_each(prior, links)
    link_note_change(link, "replaced the device link in %s: %s", prior->name, reason);
  link->plan.lto |= prior_links_used_lto(links);
  link->additions.search_again = true;
  return select_line(&link->selection, &link->inputs, &link->catalog, true) &&
         select_again(&link->selection);
}

static bool read_all_symbols(Link *link, const PriorLinks *links) {
  size_t covered = 0;
  vec_each(prior, links) covered += prior->ids.count;
  bool assemble =
      links->count > 1 || covered != link->plan.modules.count || link->plan.libraries.count;
  bool ok = toolbox_read_symbols(&link->toolbox, &link->plan.modules, assemble);
  vec_each(library, &link->plan.libraries)
    ok = ok && toolbox_read_symbols(&link->toolbox, &(*library)->modules, true);
  return ok;
}

bool settle_prior_links(Link *link) {
  PriorLinks links = {0};
  if (!read_prior_links(link, &links)) return false;
  if (!links.count) return true;
  // Code that the old link lacks may need members that it lacks too.
  if (!take_device_members(link) || !read_all_symbols(link, &links)) return false;
  HostReach reach = link_host_reach(link);
  const char *reason = judge_prior_links(link->ctx, &link->plan, &links, &reach);
  if (error_count(link->ctx)) return false;
  if (!reason) reason = reason_beyond_contents(link, &links);
  if (reason) return replace_prior_links(link, &links, reason);
  vec_each(prior, &links) {
    link_note_change(link, "kept the device link in %s", prior->name);
    vec_each(id, &prior->ids) map_add(link->ctx->arena, &link->passed, *id);
  }
  return true;
}

static void overwrite_all(uint8_t *copy, const ElfFile *elf, const ElfSection *section,
                          const char *text, size_t size) {
  const uint8_t *at = section->data.data, *end = at + section->data.size;
  while (at < end && (at = memmem(at, (size_t)(end - at), text, size)))
    copy[at++ - elf->bytes.data] = 'x';
}

// A device link that `ld -r` merged with other code cannot come off the line. Its entry points
// become references to ours, and its record stops being one.
static void disable_device_link(uint8_t *copy, const ElfFile *elf, const ElfSymbols *symbols) {
  const ElfSection *table = elf_section_of_type(elf, SHT_SYMTAB);
  for (size_t i = 0; i < symbols->count; i++) {
    const ElfSymbol *symbol = &symbols->items[i];
    bool entry = symbol->section && str_starts(symbol->name, REGISTER_PREFIX);
    if (symbol->binding == STB_LOCAL ||
        !(entry || (!symbol->section && str_starts(symbol->name, WRAPPER_PREFIX))))
      continue;
    uint8_t *place = copy + table->header.sh_offset + i * sizeof(Elf64_Sym);
    Elf64_Sym raw;
    memcpy(&raw, place, sizeof raw);
    raw = (Elf64_Sym){.st_name = raw.st_name,
                      .st_info = ELF64_ST_INFO(STB_WEAK, STT_NOTYPE),
                      .st_other = STV_HIDDEN};
    memcpy(place, &raw, sizeof raw);
  }
  const ElfSection *note = elf_section(elf, ".note.cuweld");
  if (note) overwrite_all(copy, elf, note, "cuweld", sizeof "cuweld");
}

// GCC's LTO merges the assembler text of nvcc's objects, which then defines a label twice. An
// object from -ffat-lto-objects also has ordinary code, which is linked once the other is out of
// sight.
static void hide_host_lto(uint8_t *copy, const ElfFile *elf) {
  const ElfSection *names = elf_section_at(elf, elf->header.e_shstrndx);
  if (names) overwrite_all(copy, elf, names, "lto_", strlen("lto_"));
}

static bool is_replaced_link(const Link *link, const HostObject *object) {
  return link->selection.replace_links && object->device.linked_ids.count;
}

static bool needs_change(const Link *link, const HostObject *object) {
  return is_replaced_link(link, object) || (object->has_lto && object->device.modules.count) ||
         file_kind_is_device_code(object->kind);
}

// Adds what stands for the object on the line, if anything does.
static bool add_stand_in(Link *link, const HostObject *object, Strings *words) {
  Context *ctx = link->ctx;
  if (file_kind_is_device_code(object->kind) ||
      (is_replaced_link(link, object) && object_is_only_device_link(object)))
    return true;
  Span bytes = object->bytes;
  ElfFile elf;
  ElfSymbols symbols;
  if (needs_change(link, object)) {
    if (!elf_read(ctx, object->name, bytes, &elf) || !elf_symbols(ctx, &elf, SHT_SYMTAB, &symbols))
      return false;
    uint8_t *copy = arena_copy(ctx->arena, bytes.data, bytes.size);
    if (is_replaced_link(link, object)) disable_device_link(copy, &elf, &symbols);
    if (object->has_lto) hide_host_lto(copy, &elf);
    bytes.data = copy;
  }
  const char *path =
      link_temporary(link, str_format(ctx->arena, "%.200s.o", path_base(object->name)), bytes);
  if (path) vec_push(ctx->arena, words, path);
  return path != NULL;
}

// A whole archive is replaced by its members. In another, a changed member goes ahead of the
// archive, which then has no cause to give its own.
static bool replace_input(Link *link, Input *input) {
  bool keeps_archive = input->file->sniff.kind == FILE_ARCHIVE && !input->state.whole_archive;
  input->edited = true;
  input->replacement = (Strings){0};
  vec_each(object, &link->selection.objects) {
    if ((*object)->input == input && (!keeps_archive || needs_change(link, *object)) &&
        !add_stand_in(link, *object, &input->replacement))
      return false;
  }
  if (keeps_archive)
    vec_push(link->ctx->arena, &input->replacement,
             path_as_word(link->ctx->arena, input->file->path));
  return true;
}

bool replace_inputs(Link *link) {
  Map replaced = {0};
  vec_each(each, &link->selection.objects) {
    Input *input = (*each)->input;
    if (needs_change(link, *each) && map_add(link->ctx->arena, &replaced, input->file->path) &&
        !replace_input(link, input))
      return false;
  }
  // The line may name such a file a second time.
  vec_each(each, &link->inputs.list) {
    Input *input = *each;
    if (input->file && map_has(&replaced, input->file->path) &&
        input->file->sniff.kind != FILE_ARCHIVE)
      input->edited = true;
  }
  return true;
}
