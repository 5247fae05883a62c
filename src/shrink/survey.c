// Surveys one host file: finds its fatbins, and how far each may be touched. The CUDA runtime finds
// a fatbin through a *wrapper*, a small structure that points to it, and learns its size from its
// own header. So a fatbin that only wrappers point to may change and move. Any other is *pinned*,
// since whoever reads it may know its address, its size or its layout.
#include "shrink/private.h"

#include "runtime/runtime.h"

enum { FATBIN_HEADER_SIZE = 16 };

typedef struct MentionCollector {
  Context *ctx;
  FatbinSurvey *survey;
  bool *is_named_between; // For each fatbin section: something names a place outside its fatbins
} MentionCollector;

FoundFatbin *section_fatbin_at(const FatbinSection *holder, const uint8_t *place) {
  size_t low = 0, high = holder->fatbins.count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (holder->fatbins.items[middle].fatbin.bytes.data <= place)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? &holder->fatbins.items[low - 1] : NULL;
}

FatbinSection *survey_section(const FatbinSurvey *survey, const ElfSection *section) {
  vec_each(holder, &survey->fatbin_sections) {
    if (holder->section == section) return holder;
  }
  return NULL;
}

// Returns the version of the wrapper that starts at this offset, or 0 if there is none.
static uint32_t wrapper_version(Span section, uint64_t offset) {
  Reader reader = reader_at(section, offset);
  Wrapper wrapper;
  read_into(&reader, &wrapper, sizeof wrapper);
  return wrapper.magic == WRAPPER_MAGIC && wrapper.version <= WRAPPER_OF_IMAGE ? wrapper.version
                                                                               : 0;
}

// Returns the version of the wrapper whose pointer this mention is, or 0 if it is in no wrapper.
static uint32_t wrapper_around(const FatbinMention *mention) {
  uint64_t at = mention->word ? (uint64_t)(mention->word - mention->home->data.data) : 0;
  return at < offsetof(Wrapper, fatbin)
             ? 0
             : wrapper_version(mention->home->data, at - offsetof(Wrapper, fatbin));
}

// Takes in one mention. A wrapper's pointer to the start of a fatbin is kept, so that it can be
// mended, and any other mention pins the fatbin. A guess does so only if it names the fatbin's
// header or its first entry.
static void on_mention(void *data, const FatbinMention *mention) {
  const MentionCollector *collector = data;
  Arena *arena = collector->ctx->arena;
  FatbinSurvey *survey = collector->survey;
  const FatbinSection *holder = survey_section(survey, mention->section);
  if (!holder) {
    vec_push(arena, &survey->note_mentions, *mention);
    return;
  }
  const uint8_t *place = holder->section->data.data + mention->offset;
  FoundFatbin *found = section_fatbin_at(holder, place);
  if (!found || !lies_in(place, found->fatbin.bytes)) {
    collector->is_named_between[holder - survey->fatbin_sections.items] |= !mention->is_guess;
    return;
  }
  ptrdiff_t depth = place - found->fatbin.bytes.data;
  if (!depth && wrapper_around(mention)) {
    vec_push(arena, &found->wrappers, *mention);
    found->is_linked |= wrapper_around(mention) == WRAPPER_OF_IMAGE;
  } else {
    found->is_pinned |= !mention->is_guess || !depth || depth == FATBIN_HEADER_SIZE;
  }
}

static void note_section_left(Context *ctx, const FatbinSurvey *survey, const ElfSection *section,
                              const char *why) {
  report_detail(ctx,
                report(ctx, SEVERITY_NOTE, "left-as-it-is", "%s: the section %s is left as it is",
                       survey->elf.name, section->name),
                "%s", why);
}

static void add_fatbin_section(Context *ctx, FatbinSurvey *survey, const ElfSection *section) {
  Context *probe = context_aside(ctx);
  Fatbins fatbins = {0};
  if (!fatbins_read(probe, survey->elf.name, section->data, section->header.sh_offset, &fatbins)) {
    note_section_left(ctx, survey, section, probe->diagnostics.items[0]->message);
    return;
  }
  FatbinSection holder = {section, str_equal(section->name, "__nv_relfatbin"),
                          .window = section->data};
  vec_each(fatbin, &fatbins)
    vec_push(ctx->arena, &holder.fatbins, (FoundFatbin){.fatbin = *fatbin});
  if (fatbins.count) vec_push(ctx->arena, &survey->fatbin_sections, holder);
}

// Adds up the fatbins in a section of ordinary data, which are never changed.
static void count_elsewhere(Context *ctx, FatbinSurvey *survey, const ElfSection *section) {
  Arena scratch = {.on_exhausted = ctx->arena->on_exhausted};
  Context quiet = {.arena = &scratch};
  Fatbins fatbins = {0};
  host_embedded_fatbins(&quiet, survey->elf.name, section->data, 0, &fatbins);
  vec_each(fatbin, &fatbins) survey->elsewhere += fatbin->bytes.size;
  arena_free(&scratch);
}

static void find_fatbin_sections(Context *ctx, FatbinSurvey *survey) {
  vec_each(section, &survey->elf.sections) {
    if (section->header.sh_type != SHT_PROGBITS || section->header.sh_flags & SHF_EXECINSTR ||
        !(section->header.sh_flags & SHF_ALLOC))
      continue;
    (str_listed(section->name, ".nv_fatbin __nv_relfatbin") ? add_fatbin_section : count_elsewhere)(
        ctx, survey, section);
    file_release(section->data);
  }
}

static void pin_all(FatbinSection *holder) {
  vec_each(found, &holder->fatbins) found->is_pinned = true;
}

// Notes what one symbol shows: a module or a device link in the file, the bounds of a fatbin
// section, or a place inside a fatbin. The last pins that fatbin, since something knows its layout.
static void read_symbol(Context *ctx, FatbinSurvey *survey, const ElfSymbol *symbol) {
  const char *id = str_after(symbol->name, WRAPPER_PREFIX),
             *linked = str_after(symbol->name, REGISTER_PREFIX);
  if (survey->is_object && symbol->section && id) vec_push(ctx->arena, &survey->module_ids, id);
  if (survey->is_object && symbol->section && linked)
    vec_push(ctx->arena, &survey->linked_ids, linked);
  survey->leaves_link |= !survey->is_object && linked && !symbol->section;
  FatbinSection *holder = survey_section(survey, elf_section_at(&survey->elf, symbol->section));
  if (!holder) return;
  if (str_listed(symbol->name, "__start_* __stop_*")) holder->has_bounds = true;
  uint64_t offset = symbol->value - (survey->is_object ? 0 : holder->section->header.sh_addr);
  const uint8_t *place =
      offset < holder->section->data.size ? holder->section->data.data + offset : NULL;
  FoundFatbin *found = place ? section_fatbin_at(holder, place) : NULL;
  if (found && place != found->fatbin.bytes.data && lies_in(place, found->fatbin.bytes))
    found->is_pinned = true;
}

static bool read_symbols(Context *ctx, FatbinSurvey *survey, uint32_t table) {
  ElfSymbols symbols;
  if (!elf_symbols(ctx, &survey->elf, table, &symbols)) return false;
  vec_each(symbol, &symbols) read_symbol(ctx, survey, symbol);
  return true;
}

static bool find_mentions(Context *ctx, FatbinSurvey *survey) {
  MentionCollector collector = {ctx, survey,
                                arena_array(ctx->arena, bool, survey->fatbin_sections.count)};
  MentionListener listener = {.on_mention = on_mention, .data = &collector};
  vec_each(section, &survey->elf.sections) {
    bool is_note = section->header.sh_type == SHT_NOTE && section->header.sh_flags & SHF_ALLOC;
    if (survey_section(survey, section) || (is_note && !survey->is_object))
      vec_push(ctx->arena, &listener.sections, section);
  }
  if (!mentions_find(ctx, &survey->elf, &listener)) return false;
  vec_each(holder, &survey->fatbin_sections) {
    // Code that names a section's start may walk to its end, so all of that section is pinned. The
    // bounds alone show nothing, since mold gives them to every section.
    const FoundFatbin *first = holder->fatbins.items;
    bool is_walked = first->is_pinned || first->fatbin.bytes.data != holder->section->data.data;
    if (collector.is_named_between[holder_at] || (holder->has_bounds && is_walked)) pin_all(holder);
  }
  return true;
}

// Returns whether the file has more wrappers of linked images than were seen to point to a fatbin.
static bool has_unseen_image(const FatbinSurvey *survey) {
  size_t all = 0, seen = 0;
  vec_each(section, &survey->elf.sections) {
    for (size_t at = 0; str_equal(section->name, ".nvFatBinSegment") && at < section->data.size;
         at += 8)
      all += wrapper_version(section->data, at) == WRAPPER_OF_IMAGE;
  }
  each_fatbin(holder, found, survey) vec_each(wrapper, &found->wrappers) seen +=
      wrapper_around(wrapper) == WRAPPER_OF_IMAGE;
  return all > seen;
}

// Tells a program from a shared library. Not every linker sets DF_1_PIE in a position-independent
// program, so a file with an interpreter and no soname counts as one too.
static bool is_program(const ElfFile *elf) {
  const ElfSection *dynamic = elf_section_of_type(elf, SHT_DYNAMIC);
  bool has_soname = false;
  for (Reader rows = reader_at(dynamic ? dynamic->data : (Span){0}, 0);
       reader_left(&rows) >= sizeof(Elf64_Dyn);) {
    uint64_t tag = read_u64(&rows), value = read_u64(&rows);
    if (tag == DT_FLAGS_1 && value & DF_1_PIE) return true;
    has_soname |= tag == DT_SONAME;
  }
  return elf->header.e_type == ET_EXEC || (elf_section(elf, ".interp") && !has_soname);
}

// Says why nothing in the file may change, or returns NULL.
static const char *obstacle(Arena *arena, const ElfFile *elf) {
  const Elf64_Ehdr *header = &elf->header;
  if (!processor_of(header->e_machine))
    return str_format(arena, "it is for %s, a processor that cuweld does not know",
                      machine_name(arena, header->e_machine));
  if (header->e_type != ET_REL && header->e_type != ET_DYN && header->e_type != ET_EXEC)
    return "it is no object, program or shared library";
  if (!elf->sections.count) return "it has no section table";
  if (header->e_shentsize != sizeof(Elf64_Shdr) ||
      (header->e_phnum && header->e_phentsize != sizeof(Elf64_Phdr)))
    return "its tables have rows of an unknown size";
  vec_each(section, &elf->sections) {
    if (header->e_type != ET_REL && elf_relocation_count(section) &&
        !(section->header.sh_flags & SHF_ALLOC))
      return "it was linked with --emit-relocs, for a tool that would move its code";
  }
  return NULL;
}

bool survey_read(Context *ctx, const char *name, Span bytes, FatbinSurvey *survey) {
  *survey = (FatbinSurvey){0};
  if (!elf_read(ctx, name, bytes, &survey->elf)) return false;
  const char *why = obstacle(ctx->arena, &survey->elf);
  if (why) {
    if (span_contains(bytes, FATBIN_MAGIC))
      report(ctx, SEVERITY_NOTE, "left-as-it-is", "%s is left as it is: %s", name, why);
    return true;
  }
  survey->is_object = survey->elf.header.e_type == ET_REL;
  survey->is_program = is_program(&survey->elf);
  find_fatbin_sections(ctx, survey);
  if (survey->fatbin_sections.count &&
      !(records_read(ctx, &survey->elf, &survey->records) &&
        read_symbols(ctx, survey, SHT_SYMTAB) && read_symbols(ctx, survey, SHT_DYNSYM) &&
        find_mentions(ctx, survey)))
    return false;
  each_fatbin(holder, found, survey) {
    found->is_pinned |= !found->wrappers.count;
    const Fatbin *fatbin = &found->fatbin;
    if (fatbin->mark) found->mark = fatbin->mark->bytes;
    if (fatbin->unknown || fatbin->has_oddities || !shrink_mark_is_known(fatbin))
      found->reason = REASON_UNKNOWN;
    if (fatbin->others.count && fatbin->others.items[0].kind == CODE_TILE)
      found->reason = REASON_TILE;
    if (found->is_pinned) found->reason = REASON_NAMED;
  }
  survey->has_unseen_image = has_unseen_image(survey);
  file_release(bytes);
  return true;
}
