// The object is runtime/register.c, compiled when cuweld was built, with this link's data added:
// the images, the record and the Unit of runtime/record.h.
#include "link/registration.h"

#include "runtime/record.h"

#include <string.h>

extern const uint8_t cuweld_runtime_register[], cuweld_runtime_register_end[];

typedef struct Builder {
  Arena *arena;
  const Plan *plan;
  const RegistrationOptions *options;
  OutObject object;
  OutSection *data, *strings, *zeros, *images, *wrappers, *copies;
  Map copied; // A Place for each fatbin in `copies`, by its digest
} Builder;

typedef struct Place {
  const OutSymbol *symbol;
  uint64_t offset;
} Place;

static uint64_t reserve(Builder *builder, size_t count, size_t size) {
  Buffer *data = &builder->data->data;
  buffer_grow(data, count * size);
  return data->size - count * size;
}

static void set_number(Builder *builder, uint64_t at, uint64_t number) {
  memcpy(builder->data->data.data + at, &number, sizeof number);
}

static void point(Builder *builder, uint64_t at, Place place) {
  object_point(&builder->object, builder->data, at, place.symbol, place.offset);
}

static Place in_data(const Builder *builder, uint64_t offset) {
  return (Place){builder->data->start, offset};
}

static Place at_symbol(Builder *builder, const char *name) {
  return (Place){object_symbol(&builder->object, name), 0};
}

static Place add_string(Builder *builder, const char *text) {
  return (Place){builder->strings->start, buffer_add_string(&builder->strings->data, text)};
}

static Place add_fatbin(OutSection *section, Span fatbin) {
  Buffer *data = &section->data;
  if (data->size) {
    buffer_align(data, 8);
    return (Place){section->start, buffer_add_span(data, fatbin)};
  }
  // Most links have one image, which may be large. With no capacity, the buffer copies it only to
  // add more.
  *data = (Buffer){data->arena, (uint8_t *)fatbin.data, fatbin.size, 0};
  return (Place){section->start, 0};
}

static Place add_wrapper(Builder *builder, OutSection *section, uint32_t version, Place fatbin) {
  uint64_t at =
      buffer_add(&section->data, &(Wrapper){WRAPPER_MAGIC, version, NULL, NULL}, sizeof(Wrapper));
  object_point(&builder->object, section, at + offsetof(Wrapper, fatbin), fatbin.symbol,
               fatbin.offset);
  return (Place){section->start, at};
}

static const char *wrapper_name(Arena *arena, const Module *module) {
  return str_format(arena, WRAPPER_PREFIX "%s", module->id);
}

// A hidden reference hides the definition too, so that two libraries that hold one module do not
// capture each other's. A module with no host object here is copied in.
static Place module_wrapper(Builder *builder, const Module *module) {
  if (module->id && module->origin != ORIGIN_LIBRARY) {
    OutSymbol *symbol = object_symbol(&builder->object, wrapper_name(builder->arena, module));
    symbol->visibility = STV_HIDDEN;
    symbol->binding = builder->options->weak_references ? STB_WEAK : STB_GLOBAL;
    return (Place){symbol, 0};
  }
  void **slot =
      map_slot(builder->arena, &builder->copied, digest_hex(builder->arena, module->digest));
  if (!*slot) {
    Place place = add_wrapper(builder, builder->data, WRAPPER_OF_MODULE,
                              add_fatbin(builder->copies, module->fatbin.bytes));
    *slot = arena_copy(builder->arena, &place, sizeof place);
  }
  return *(Place *)*slot;
}

// Bare LTO-IR is in no fatbin, so neither the driver nor a later link can be given it.
static Modules with_fatbins(Arena *arena, const Modules *modules) {
  Modules kept = {0};
  vec_each(module, modules) {
    if ((*module)->fatbin.bytes.size) vec_push(arena, &kept, *module);
  }
  return kept;
}

static Place add_wrapper_list(Builder *builder, const Modules *modules) {
  uint64_t list = reserve(builder, modules->count, sizeof(void *));
  for (size_t i = 0; i < modules->count; i++)
    point(builder, list + i * sizeof(void *), module_wrapper(builder, modules->items[i]));
  return in_data(builder, list);
}

static void add_images(Builder *builder, uint64_t unit) {
  const Plan *plan = builder->plan;
  uint64_t at = reserve(builder, plan->images.count, sizeof(UnitImage));
  point(builder, unit + offsetof(Unit, images), in_data(builder, at));
  set_number(builder, unit + offsetof(Unit, image_count), plan->images.count);
  vec_each(image, &plan->images) {
    Modules sources = with_fatbins(builder->arena, &image->modules);
    Place wrapper = add_wrapper(builder, builder->wrappers, WRAPPER_OF_IMAGE,
                                add_fatbin(builder->images, image->fatbin));
    object_point(&builder->object, builder->wrappers, wrapper.offset + offsetof(Wrapper, modules),
                 builder->data->start, reserve(builder, sources.count + 1, sizeof(void *)));
    point(builder, at + offsetof(UnitImage, wrapper), wrapper);
    point(builder, at + offsetof(UnitImage, sources), add_wrapper_list(builder, &sources));
    set_number(builder, at + offsetof(UnitImage, source_count), sources.count);
    at += sizeof(UnitImage);
  }
}

// "def <id>" tells nvlink that a module is linked already.
static void add_entry_points(Builder *builder) {
  OutObject *object = &builder->object;
  const OutSymbol *function = object_symbol(object, "cuweld_register");
  OutSection *ids = object_add_section(object, "__nv_module_id", SHT_PROGBITS, SHF_ALLOC, 1);
  vec_each(module, &builder->plan->modules) {
    const char *id = (*module)->id;
    if (!id) continue;
    object_define_hidden(object, str_format(builder->arena, REGISTER_PREFIX "%s", id),
                         function->section, function->value, STT_FUNC);
    buffer_add_string(&ids->data, str_format(builder->arena, "def %s", id));
  }
}

// --wrap sends each call of a runtime function to a jump through its slot.
static void add_forwards(Builder *builder, uint64_t unit) {
  static const uint8_t jump[16] = {0xf3, 0x0f, 0x1e, 0xfa, 0xff, 0x25}; // endbr64; jmp *slot(%rip)
  enum { DISPLACEMENT = 6 };
  const Strings *names = &builder->options->forwards;
  if (!names->count) return;
  OutObject *object = &builder->object;
  OutSection *code = object_add_section(object, ".text.cuweld_forwards", SHT_PROGBITS,
                                        SHF_ALLOC | SHF_EXECINSTR, 16);
  uint64_t slot = reserve(builder, names->count, sizeof(void *));
  point(builder, unit + offsetof(Unit, slots), in_data(builder, slot));
  vec_each(name, names) {
    uint64_t at = buffer_add(&code->data, jump, sizeof jump);
    object_define_hidden(object, str_format(builder->arena, "__wrap_%s", *name), code, at,
                         STT_FUNC);
    object_relocate(object, code, at + DISPLACEMENT, R_X86_64_PC32, builder->data->start,
                    (int64_t)slot - 4);
    point(builder, slot, at_symbol(builder, str_format(builder->arena, "__real_%s", *name)));
    slot += sizeof(void *);
  }
}

static void add_exports(Builder *builder, uint64_t unit) {
  const Strings *names = &builder->options->exports;
  uint64_t at = reserve(builder, names->count, sizeof(UnitExport));
  point(builder, unit + offsetof(Unit, exports), in_data(builder, at));
  set_number(builder, unit + offsetof(Unit, export_count), names->count);
  vec_each(name, names) {
    // Weak, since the shared runtime that is loaded may be older than the one linked against.
    if (!map_has(&builder->object.globals, *name))
      object_symbol(&builder->object, *name)->binding = STB_WEAK;
    point(builder, at + offsetof(UnitExport, name), add_string(builder, *name));
    point(builder, at + offsetof(UnitExport, function), at_symbol(builder, *name));
    at += sizeof(UnitExport);
  }
}

static uint32_t claim_index(const Plan *plan, const Module *module) {
  uint32_t index = 0;
  while (plan->claims.items[index].library->modules.items[plan->claims.items[index].index] !=
         module)
    index++;
  return index;
}

// With no image there is no claim yet, and the name only has to link.
static void add_shadows(Builder *builder, uint64_t unit) {
  const Plan *plan = builder->plan;
  size_t count = plan->images.count ? plan->shadows.count : 0;
  uint64_t at = reserve(builder, count, sizeof(UnitShadow));
  point(builder, unit + offsetof(Unit, shadows), in_data(builder, at));
  set_number(builder, unit + offsetof(Unit, shadow_count), count);
  vec_each(shadow, &plan->shadows) {
    const DeviceSymbol *variable = shadow->variable;
    uint64_t *size = &builder->zeros->header.sh_size;
    const OutSymbol *host =
        object_define_hidden(&builder->object, variable->name, builder->zeros, *size, STT_OBJECT);
    *size += (variable->size + 64) / 64 * 64;
    if (!count) continue;
    UnitShadow row = {.size = variable->size,
                      .claim = claim_index(plan, shadow->module),
                      .constant = variable->space == SPACE_CONSTANT};
    memcpy(builder->data->data.data + at, &row, sizeof row);
    point(builder, at + offsetof(UnitShadow, address), (Place){host, 0});
    point(builder, at + offsetof(UnitShadow, name), add_string(builder, variable->name));
    at += sizeof row;
  }
}

static void record_libraries(Arena *arena, const Plan *plan, Record *record) {
  vec_each(each, &plan->libraries) {
    const Library *library = *each;
    if (!library->used || !plan->images.count) continue;
    vec_each(claim, &plan->claims) {
      if (claim->library == library)
        vec_push(arena, &record->claims,
                 (RecordedClaim){(uint32_t)record->libraries.count, claim->index,
                                 (uint32_t)plan_image_of(plan, claim->linked)});
    }
    vec_push(arena, &record->libraries, (RecordedLibrary){library->record.identity, library->name});
    digest_add_digest(&record->identity, library->record.identity);
  }
}

static Record make_record(const Builder *builder, const Modules *own) {
  const Plan *plan = builder->plan;
  Record record = {.forwards = builder->options->forwards};
  if (plan->missing.count) record.missing = strings_join(builder->arena, &plan->missing, ", ");
  digest_add_text(&record.identity, builder->options->soname ? builder->options->soname : "");
  vec_each(module, &plan->modules) digest_add_digest(&record.identity, (*module)->digest);
  vec_each(module, own) {
    uint32_t image = plan->images.count ? (uint32_t)plan_image_of(plan, *module) : RECORD_NO_IMAGE;
    vec_push(builder->arena, &record.modules,
             (RecordedModule){(*module)->digest, (*module)->id, image});
    digest_add_text(&record.identity, (*module)->id ? (*module)->id : "");
  }
  record_libraries(builder->arena, plan, &record);
  digest_add(&record.identity,
             span_of(record.claims.items, record.claims.count * sizeof(RecordedClaim)));
  return record;
}

static void add_unit(Builder *builder) {
  OutObject *object = &builder->object;
  Modules own = with_fatbins(builder->arena, &builder->plan->modules);
  Record record = make_record(builder, &own);
  uint64_t unit = reserve(builder, 1, sizeof(Unit));
  object_define_hidden(object, "cuweld_unit", builder->data, unit, STT_OBJECT);
  OutSection *note = object_add_section(object, RECORD_SECTION, SHT_NOTE, SHF_ALLOC, 4);
  size_t header = record_write(&record, &note->data);
  object_relocate(object, note, header + offsetof(RecordHeader, unit), R_X86_64_PC64,
                  builder->data->start, (int64_t)unit);
  point(builder, unit + offsetof(Unit, record), (Place){note->start, header});
  point(builder, unit + offsetof(Unit, open_image), at_symbol(builder, "cuweld_open_image"));
  point(builder, unit + offsetof(Unit, runtime), at_symbol(builder, "__cudaRegisterVar"));
  point(builder, unit + offsetof(Unit, wrappers), add_wrapper_list(builder, &own));
  point(builder, unit + offsetof(Unit, bindings),
        in_data(builder, reserve(builder, own.count, sizeof(UnitBinding))));
  add_images(builder, unit);
  add_forwards(builder, unit);
  add_exports(builder, unit);
  add_shadows(builder, unit);
}

bool registration_write(Context *ctx, const Plan *plan, const RegistrationOptions *options,
                        Span *bytes) {
  Builder builder = {ctx->arena, plan, .options = options};
  OutObject *object = &builder.object;
  Span runtime = span_of(cuweld_runtime_register,
                         (size_t)(cuweld_runtime_register_end - cuweld_runtime_register));
  if (!object_from_template(ctx, runtime, object)) return false;
  builder.data = object_add_section(object, ".data.cuweld", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8);
  builder.zeros = object_add_section(object, ".bss.cuweld", SHT_NOBITS, SHF_ALLOC | SHF_WRITE, 64);
  builder.strings = object_add_section(object, ".rodata.cuweld", SHT_PROGBITS, SHF_ALLOC, 1);
  // NVIDIA's tools look for these three by name.
  builder.images = object_add_section(object, ".nv_fatbin", SHT_PROGBITS, SHF_ALLOC, 8);
  builder.copies = object_add_section(object, "__nv_relfatbin", SHT_PROGBITS, SHF_ALLOC, 8);
  builder.wrappers =
      object_add_section(object, ".nvFatBinSegment", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8);
  add_unit(&builder);
  add_entry_points(&builder);
  vec_each(name, &options->bound) {
    OutSymbol *symbol = object_symbol(object, *name);
    symbol->binding = STB_WEAK;
    symbol->visibility = STV_PROTECTED;
  }
  // One program may hold several of these objects.
  vec_each(symbol, &object->symbols) {
    if (str_starts((*symbol)->name, "cuweld_")) (*symbol)->binding = STB_LOCAL;
  }
  *bytes = object_bytes(object);
  return true;
}

Span registration_references(Arena *arena, const Plan *plan) {
  OutObject object = object_empty(arena);
  // A linker reports an undefined symbol only if something refers to it.
  OutSection *list =
      object_add_section(&object, ".data.rel.ro.cuweld", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8);
  vec_each(module, &plan->modules) {
    if (!(*module)->id) continue;
    OutSymbol *wrapper = object_symbol(&object, wrapper_name(arena, *module));
    wrapper->visibility = STV_HIDDEN;
    object_point(&object, list, list->data.size, wrapper, 0);
    buffer_add_u64(&list->data, 0);
  }
  return object_bytes(&object);
}
