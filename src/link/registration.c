// Writes the registration object, which takes the place of nvcc's device-link object. It is the
// code of runtime/, compiled when cuweld was built, with this link's data added: the images, the
// record, the entry points, and the *unit*. The unit is the structure from which that code
// registers everything at start-up. runtime/runtime.h defines it, and the structures that it points
// to.
#include "link/private.h"

#include "runtime/runtime.h"

#include <string.h>

// The object that is being written.
typedef struct RegistrationBuilder {
  Arena *arena;
  const Plan *plan;
  const RegistrationOptions *options;
  OutObject object;
  OutSection *data, *strings, *zeros, *images, *wrappers, *copies;
  OutSection *ids; // The section that lists the ids of the modules which are copied or linked here
  Map copied;      // For each fatbin in `copies`, the ObjectAddress of its wrapper
} RegistrationBuilder;

// An address that the linker will fill in.
typedef struct ObjectAddress {
  const OutSymbol *symbol;
  uint64_t offset;
} ObjectAddress;

// Adds room for `count` zeroed items to the data section, and returns its offset.
static uint64_t reserve(RegistrationBuilder *builder, size_t count, size_t size) {
  Buffer *data = &builder->data->data;
  buffer_grow(data, count * size);
  return data->size - count * size;
}

static void set_number(RegistrationBuilder *builder, uint64_t at, uint64_t number) {
  memcpy(builder->data->data.data + at, &number, sizeof number);
}

// Makes the pointer at offset `at` of the data section point to `place`.
static void point(RegistrationBuilder *builder, uint64_t at, ObjectAddress place) {
  object_point(&builder->object, builder->data, at, place.symbol, place.offset);
}

static ObjectAddress in_data(const RegistrationBuilder *builder, uint64_t offset) {
  return (ObjectAddress){builder->data->start, offset};
}

static ObjectAddress at_symbol(RegistrationBuilder *builder, const char *name) {
  return (ObjectAddress){object_symbol(&builder->object, name), 0};
}

static ObjectAddress add_string(RegistrationBuilder *builder, const char *text) {
  return (ObjectAddress){builder->strings->start, buffer_add_string(&builder->strings->data, text)};
}

static ObjectAddress add_constant(RegistrationBuilder *builder, Span bytes) {
  buffer_align(&builder->strings->data, 8);
  return (ObjectAddress){builder->strings->start, buffer_add_span(&builder->strings->data, bytes)};
}

static ObjectAddress add_fatbin(OutSection *section, Span fatbin) {
  Buffer *data = &section->data;
  if (data->size) {
    buffer_align(data, 8);
    return (ObjectAddress){section->start, buffer_add_span(data, fatbin)};
  }
  // Most links have one image, which may be large, so the section points to it and does not copy
  // it. With no capacity, the buffer makes a copy only if more is added.
  *data = (Buffer){data->arena, (uint8_t *)fatbin.data, fatbin.size, 0};
  return (ObjectAddress){section->start, 0};
}

static ObjectAddress add_wrapper(RegistrationBuilder *builder, OutSection *section,
                                 uint32_t version, ObjectAddress fatbin) {
  uint64_t at =
      buffer_add(&section->data, &(Wrapper){WRAPPER_MAGIC, version, NULL, NULL}, sizeof(Wrapper));
  object_point(&builder->object, section, at + offsetof(Wrapper, fatbin), fatbin.symbol,
               fatbin.offset);
  return (ObjectAddress){section->start, at};
}

static const char *wrapper_name(Arena *arena, const Module *module) {
  return str_format(arena, WRAPPER_PREFIX "%s", module->id);
}

// Returns the address of a module's wrapper. A reference to it is hidden unless the module is
// exported, and that hides the definition too. A module with no wrapper in this link is copied into
// the object, and gets one there.
static ObjectAddress module_wrapper(RegistrationBuilder *builder, const Module *module) {
  if (module->id && module->origin != ORIGIN_LIBRARY && !module->is_offloaded) {
    OutSymbol *symbol = object_symbol(&builder->object, wrapper_name(builder->arena, module));
    symbol->visibility =
        map_has(&builder->options->exported, module->id) ? STV_DEFAULT : STV_HIDDEN;
    return (ObjectAddress){symbol, 0};
  }
  void **slot =
      map_slot(builder->arena, &builder->copied,
               module->is_offloaded ? module->id : digest_hex(builder->arena, module->digest));
  if (!*slot) {
    if (module->is_offloaded) buffer_add_string(&builder->ids->data, module->id);
    ObjectAddress place = add_wrapper(builder, builder->data, WRAPPER_OF_MODULE,
                                      add_fatbin(builder->copies, module->fatbin.bytes));
    *slot = arena_copy(builder->arena, &place, sizeof place);
  }
  return *(ObjectAddress *)*slot;
}

// Returns the modules that have a fatbin. Bare LTO-IR has none, so neither the driver nor a later
// link can be given it.
static Modules with_fatbins(Arena *arena, const Modules *modules) {
  Modules kept = {0};
  vec_each(module, modules) {
    if ((*module)->fatbin.bytes.size) vec_push(arena, &kept, *module);
  }
  return kept;
}

static Modules without_libraries(Arena *arena, const Modules *modules) {
  Modules kept = {0};
  vec_each(module, modules) {
    if (!is_listed_by_library(*module)) vec_push(arena, &kept, *module);
  }
  return kept;
}

static ObjectAddress add_wrapper_list(RegistrationBuilder *builder, const Modules *modules) {
  uint64_t list = reserve(builder, modules->count, sizeof(void *));
  for (size_t i = 0; i < modules->count; i++)
    point(builder, list + i * sizeof(void *), module_wrapper(builder, modules->items[i]));
  return in_data(builder, list);
}

static void add_images(RegistrationBuilder *builder, uint64_t unit) {
  const Plan *plan = builder->plan;
  uint64_t at = reserve(builder, plan->images.count, sizeof(UnitImage));
  point(builder, unit + offsetof(Unit, images), in_data(builder, at));
  set_number(builder, unit + offsetof(Unit, image_count), plan->images.count);
  vec_each(image, &plan->images) {
    Modules all = with_fatbins(builder->arena, &image->modules),
            sources = without_libraries(builder->arena, &all);
    ObjectAddress wrapper = add_wrapper(builder, builder->wrappers, WRAPPER_OF_IMAGE,
                                        add_fatbin(builder->images, image->fatbin));
    object_point(&builder->object, builder->wrappers, wrapper.offset + offsetof(Wrapper, modules),
                 builder->data->start, reserve(builder, all.count + 1, sizeof(void *)));
    point(builder, at + offsetof(UnitImage, wrapper), wrapper);
    point(builder, at + offsetof(UnitImage, sources), add_wrapper_list(builder, &sources));
    set_number(builder, at + offsetof(UnitImage, source_count), sources.count);
    at += sizeof(UnitImage);
  }
}

// Defines the modules' entry points. It also writes "def <id>" for each, which tells nvlink that
// the module is linked already.
static void add_entry_points(RegistrationBuilder *builder) {
  OutObject *object = &builder->object;
  const OutSymbol *function = object_symbol(object, "cuweld_register");
  vec_each(module, &builder->plan->modules) {
    const char *id = (*module)->id;
    if (!id) continue;
    OutSymbol *entry =
        object_define_hidden(object, str_format(builder->arena, REGISTER_PREFIX "%s", id),
                             function->section, function->value, STT_FUNC);
    // Two libraries that hold one module must not capture each other's calls.
    if (map_has(&builder->options->exported, id)) entry->visibility = STV_PROTECTED;
    buffer_add_string(&builder->ids->data, str_format(builder->arena, "def %s", id));
  }
  // A claimed foreign library's modules call these entry points in place of those of their own
  // link.
  const OutSymbol *foreign = map_get(&object->globals, "cuweld_register_foreign");
  vec_each(claim, &builder->plan->sharing.claims) {
    if (!claim->library->is_foreign) continue;
    const char *id = claim->library->modules.items[claim->index]->id;
    object_define_hidden(object, str_format(builder->arena, REGISTER_PREFIX "%s", id),
                         foreign->section, foreign->value, STT_FUNC)
        ->visibility = STV_DEFAULT;
  }
  // A module with nothing to register calls cuweld_start, which does nothing the second time.
  const OutSymbol *start = object_symbol(object, "cuweld_start");
  vec_each(id, &builder->options->idle_ids) {
    object_define_hidden(object, str_format(builder->arena, REGISTER_PREFIX "%s", *id),
                         start->section, start->value, STT_FUNC);
    buffer_add_string(&builder->ids->data, str_format(builder->arena, "def %s", *id));
  }
}

// Adds the table through which a library calls its static CUDA runtime. --wrap sends each call of a
// runtime function to a jump through that function's slot.
static void add_forwards(RegistrationBuilder *builder, uint64_t unit) {
  const Strings *names = &builder->options->forwards;
  if (!names->count) return;
  OutObject *object = &builder->object;
  OutSection *code = object_add_section(object, ".text.cuweld_forwards", SHT_PROGBITS,
                                        SHF_ALLOC | SHF_EXECINSTR, 16);
  uint64_t slot = reserve(builder, names->count, sizeof(void *));
  point(builder, unit + offsetof(Unit, slots), in_data(builder, slot));
  vec_each(name, names) {
    uint64_t at = object_add_thunk(object, code, &object->processor->jump_through,
                                   builder->data->start, slot, NULL);
    object_define_hidden(object, str_format(builder->arena, "__wrap_%s", *name), code, at,
                         STT_FUNC);
    point(builder, slot, at_symbol(builder, str_format(builder->arena, "__real_%s", *name)));
    slot += sizeof(void *);
  }
}

// Adds the list of the CUDA runtime's functions with which other libraries can fill their tables.
static void add_exports(RegistrationBuilder *builder, uint64_t unit) {
  const Strings *names = &builder->options->exports;
  uint64_t at = reserve(builder, names->count, sizeof(UnitExport));
  point(builder, unit + offsetof(Unit, exports), in_data(builder, at));
  set_number(builder, unit + offsetof(Unit, export_count), names->count);
  vec_each(name, names) {
    // The reference is weak, since the shared runtime that is loaded may be older than the one that
    // was linked against.
    if (!map_has(&builder->object.globals, *name))
      object_symbol(&builder->object, *name)->binding = STB_WEAK;
    point(builder, at + offsetof(UnitExport, name), add_string(builder, *name));
    point(builder, at + offsetof(UnitExport, function), at_symbol(builder, *name));
    at += sizeof(UnitExport);
  }
}

static uint32_t claim_index(const Plan *plan, const Module *module) {
  uint32_t index = 0;
  while (plan->sharing.claims.items[index]
             .library->modules.items[plan->sharing.claims.items[index].index] != module)
    index++;
  return index;
}

// Defines a host symbol for each ShadowSymbol, and lists it to be registered. An incomplete library
// has no image and no claims yet, so its symbols only have to link.
static void add_shadows(RegistrationBuilder *builder, uint64_t unit) {
  const Plan *plan = builder->plan;
  size_t count = plan->images.count ? plan->sharing.shadows.count : 0;
  uint64_t at = reserve(builder, count, sizeof(UnitShadow));
  point(builder, unit + offsetof(Unit, shadows), in_data(builder, at));
  set_number(builder, unit + offsetof(Unit, shadow_count), count);
  vec_each(shadow, &plan->sharing.shadows) {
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
    point(builder, at + offsetof(UnitShadow, address), (ObjectAddress){host, 0});
    point(builder, at + offsetof(UnitShadow, name), add_string(builder, variable->name));
    at += sizeof row;
  }
}

static void record_libraries(Arena *arena, const Plan *plan, Record *record) {
  const Plan *firm = firm_plan(plan);
  for (uint32_t i = 0; plan->images.count && i < plan->sharing.uses.count; i++) {
    const Library *library = plan->sharing.uses.items[i].library;
    bool *is_firm = arena_array(arena, bool, library->modules.count);
    vec_each(claim, &firm->sharing.claims) {
      if (claim->library == library) is_firm[claim->index] = true;
    }
    vec_each(claim, &plan->sharing.claims) {
      if (claim->library == library)
        vec_push(arena, &record->claims,
                 (RecordedClaim){i, claim->index, (uint32_t)plan_image_of(plan, claim->linked),
                                 !is_firm[claim->index]});
    }
    vec_push(arena, &record->libraries,
             (RecordedLibrary){library->record.identity, library->name, library->is_foreign,
                               !plan_uses(firm, library)});
    digest_add_digest(&record->identity, library->record.identity);
  }
}

// Returns the modules' weak variables that are const, for the record. Only the host objects tell
// that, and a later link no longer has those. Where a module shows no symbols, any read-only symbol
// of its object may be a device variable.
static Strings read_only_variables(Arena *arena, const Modules *modules) {
  Strings names = {0};
  Map seen = {0};
  vec_each(each, modules) {
    const Module *module = *each;
    Strings candidates = module->cubin ? (Strings){0} : module->host_read_only;
    for (size_t i = 0; module->cubin && i < module->cubin->symbols.count; i++) {
      const DeviceSymbol *symbol = module->cubin->symbols.items[i];
      if (symbol->kind == DEVICE_VARIABLE && symbol->binding == STB_WEAK)
        vec_push(arena, &candidates, symbol->name);
    }
    vec_each(name, &candidates) {
      if (!map_has(&seen, *name) && module_calls_read_only(module, *name) &&
          map_add(arena, &seen, *name))
        vec_push(arena, &names, *name);
    }
  }
  return names;
}

static Record make_record(const RegistrationBuilder *builder, const Modules *own) {
  const Plan *plan = builder->plan;
  Record record = {.stands_apart = builder->options->stands_apart,
                   .joins = builder->options->joins,
                   .is_extended = true,
                   .loose_claims_matter = plan->sharing.loose_claims_matter,
                   .forwards = builder->options->forwards};
  if (!builder->options->is_program) record.read_only = read_only_variables(builder->arena, own);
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

// Adds the record as a note. The start-up code reads a second copy, since tools such as patchelf
// move notes, and so nothing may point into one.
static void add_record(RegistrationBuilder *builder, uint64_t unit, const Record *record) {
  OutObject *object = &builder->object;
  OutSection *note = object_add_section(object, RECORD_SECTION, SHT_NOTE, SHF_ALLOC, 4);
  size_t header = record_write(record, &note->data);
  point(builder, unit + offsetof(Unit, record),
        add_constant(builder, span_of(note->data.data + header, note->data.size - header)));
}

static bool add_summary(Context *ctx, RegistrationBuilder *builder, uint64_t unit,
                        const Modules *own) {
  if (!builder->options->summary) return true;
  SummaryRequest request = *builder->options->summary;
  Span bytes;
  request.modules = *own;
  request.stands_apart = builder->options->stands_apart;
  request.joins = builder->options->joins;
  if (!summary_write(ctx, &request, &bytes)) return false;
  point(builder, unit + offsetof(Unit, summary), add_constant(builder, bytes));
  return true;
}

// Adds a Unit with the fields that the output's own unit and a proxy both have, and returns its
// offset.
static uint64_t start_unit(RegistrationBuilder *builder, size_t module_count, uint32_t flags) {
  uint64_t unit = reserve(builder, 1, sizeof(Unit));
  memcpy(builder->data->data.data + unit + offsetof(Unit, flags), &flags, sizeof flags);
  point(builder, unit + offsetof(Unit, callbacks),
        in_data(builder, reserve(builder, module_count, sizeof(ModuleCallback))));
  point(builder, unit + offsetof(Unit, bindings),
        in_data(builder, reserve(builder, module_count, sizeof(UnitBinding))));
  return unit;
}

// Adds a *proxy*, and makes the pointer at `slot` point to it. A proxy is a unit that describes a
// foreign library, which has none of its own.
static bool add_proxy(Context *ctx, RegistrationBuilder *builder, uint64_t slot,
                      const LibraryUse *use) {
  const Library *library = use->library;
  uint64_t unit = start_unit(builder, library->modules.count, UNIT_PROXY);
  Buffer note = {.arena = builder->arena};
  size_t header = record_write(&library->record, &note);
  Span summary;
  if (!summary_write(ctx,
                     &(SummaryRequest){&(Plan){.is_possible = true}, library->modules,
                                       path_base(library->name), .is_proxy = true},
                     &summary))
    return false;
  point(builder, slot, in_data(builder, unit));
  point(builder, unit + offsetof(Unit, record),
        add_constant(builder, span_of(note.data + header, note.size - header)));
  point(builder, unit + offsetof(Unit, summary), add_constant(builder, summary));
  point(builder, unit + offsetof(Unit, wrappers),
        in_data(builder, reserve(builder, library->modules.count, sizeof(void *))));
  point(builder, unit + offsetof(Unit, images),
        in_data(builder, reserve(builder, 1, sizeof(UnitImage))));
  set_number(builder, unit + offsetof(Unit, image_count), 1);
  if (!use->shares_state) return true;
  point(builder, unit + offsetof(Unit, runtime), at_symbol(builder, "__cudaRegisterVar"));
  return true;
}

static bool add_proxies(Context *ctx, RegistrationBuilder *builder, uint64_t unit) {
  const Plan *plan = builder->plan;
  uint64_t slot = reserve(builder, plan->sharing.uses.count + 1, sizeof(void *));
  point(builder, unit + offsetof(Unit, proxies), in_data(builder, slot));
  vec_each(use, &plan->sharing.uses) {
    if (!use->library->is_foreign || !plan->images.count) continue;
    if (!add_proxy(ctx, builder, slot, use)) return false;
    slot += sizeof(void *);
  }
  if (builder->options->summary)
    point(builder, unit + offsetof(Unit, proxy_entry),
          at_symbol(builder, "cuweld_register_foreign"));
  return true;
}

// Adds what a file with the build's images needs in order to register as nvcc's code does: for each
// image, how many modules to wait for, and room to hold their calls until then.
static void add_awaited(RegistrationBuilder *builder, const Record *record) {
  size_t count = builder->options->keeps_images ? record->modules.count : 0;
  uint32_t *awaited = arena_array(builder->arena, uint32_t, builder->plan->images.count + 1);
  for (size_t i = 0; i < count; i++)
    awaited[record->modules.items[i].image] += !!record->modules.items[i].id;
  uint64_t at = reserve(builder, count ? builder->plan->images.count : 0, sizeof(uint64_t));
  if (count)
    memcpy(builder->data->data.data + at, awaited, builder->plan->images.count * sizeof *awaited);
  object_define_hidden(&builder->object, "cuweld_awaited", builder->data, at, STT_OBJECT);
  object_define_hidden(&builder->object, "cuweld_calls", builder->data,
                       reserve(builder, count, sizeof(ModuleCall)), STT_OBJECT);
}

static bool add_unit(Context *ctx, RegistrationBuilder *builder) {
  const Plan *plan = builder->plan;
  const RegistrationOptions *options = builder->options;
  Modules own = with_fatbins(builder->arena, &plan->modules);
  Record record = make_record(builder, &own);
  uint64_t unit = start_unit(builder, own.count,
                             UNIT_EXPORTS * (!options->is_program && options->exported.count) |
                                 UNIT_KEEPS_IMAGES * options->keeps_images);
  object_define_hidden(&builder->object, "cuweld_unit", builder->data, unit, STT_OBJECT);
  add_awaited(builder, &record);
  add_record(builder, unit, &record);
  point(builder, unit + offsetof(Unit, open_image), at_symbol(builder, "cuweld_open_image"));
  point(builder, unit + offsetof(Unit, close_image), at_symbol(builder, "cuweld_close_image"));
  point(builder, unit + offsetof(Unit, register_again),
        at_symbol(builder, "cuweld_register_again"));
  point(builder, unit + offsetof(Unit, register_shadow),
        at_symbol(builder, "cuweld_register_shadow"));
  point(builder, unit + offsetof(Unit, release), at_symbol(builder, "cuweld_release"));
  point(builder, unit + offsetof(Unit, shadow_bindings),
        in_data(builder, reserve(builder, plan->sharing.shadows.count, sizeof(UnitBinding))));
  point(builder, unit + offsetof(Unit, runtime), at_symbol(builder, "__cudaRegisterVar"));
  point(builder, unit + offsetof(Unit, wrappers), add_wrapper_list(builder, &own));
  add_images(builder, unit);
  add_forwards(builder, unit);
  add_exports(builder, unit);
  add_shadows(builder, unit);
  return add_proxies(ctx, builder, unit) && add_summary(ctx, builder, unit, &own);
}

// Adds a list of pointers to the *rows* in which clang describes a module's kernels and variables.
// The references are weak, since the host link may leave out a member whose device code is needed.
// They are hidden, so that a shared library registers its own rows.
static ObjectAddress add_rows(RegistrationBuilder *builder, const Module *module) {
  uint64_t list = reserve(builder, module->rows.count, sizeof(void *));
  vec_each(name, &module->rows) {
    OutSymbol *row = object_symbol(&builder->object, *name);
    row->binding = STB_WEAK;
    row->visibility = STV_HIDDEN;
    point(builder, list + name_at * sizeof(void *), (ObjectAddress){row, 0});
  }
  return in_data(builder, list);
}

static void add_offloaded_module(RegistrationBuilder *builder, OutSection *table, OutSection *code,
                                 const Module *module) {
  OutObject *object = &builder->object;
  uint64_t at = buffer_add(&table->data, &(OffloadModule){.row_count = module->rows.count},
                           sizeof(OffloadModule));
  ObjectAddress wrapper = module_wrapper(builder, module), rows = add_rows(builder, module);
  uint64_t callback = object_add_thunk(object, code, &object->processor->with_second, table->start,
                                       at, object_symbol(object, "cuweld_register_rows"));
  object_point(object, table, at + offsetof(OffloadModule, wrapper), wrapper.symbol,
               wrapper.offset);
  object_point(object, table, at + offsetof(OffloadModule, callback), code->start, callback);
  object_point(object, table, at + offsetof(OffloadModule, rows), rows.symbol, rows.offset);
}

// Adds the table of the modules from clang's new offload driver. Those have no constructor of their
// own, so that of runtime/offload.c registers them.
static bool add_offloaded(Context *ctx, RegistrationBuilder *builder) {
  OutObject *object = &builder->object;
  Modules modules = {0};
  vec_each(module, &builder->plan->modules) {
    if ((*module)->is_offloaded) vec_push(ctx->arena, &modules, *module);
  }
  if (!modules.count) return true;
  if (!add_template(ctx, object, "offload")) return false;
  OutSection *table =
      object_add_section(object, OFFLOAD_TABLE_SECTION, SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8);
  OutSection *code = object_add_section(object, ".text.cuweld_offload", SHT_PROGBITS,
                                        SHF_ALLOC | SHF_EXECINSTR, 16);
  object_define_hidden(object, "cuweld_offload", table, 0, STT_OBJECT);
  buffer_add_u64(&table->data, modules.count);
  vec_each(module, &modules) add_offloaded_module(builder, table, code, *module);
  return true;
}

// Chooses the smallest start-up code that this output needs. Only a file with a summary can be
// linked at load, and only a library can be claimed.
static const char *template_for(const RegistrationOptions *options) {
  if (options->summary) return "join";
  return options->is_program ? "alone" : "share";
}

bool registration_write(Context *ctx, const Plan *plan, const RegistrationOptions *options,
                        Span *bytes) {
  RegistrationBuilder builder = {ctx->arena, plan, options,
                                 .object = object_start(ctx->arena, options->processor)};
  OutObject *object = &builder.object;
  if (!add_template(ctx, object, template_for(options))) return false;
  builder.data = object_add_section(object, ".data.cuweld", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8);
  builder.zeros = object_add_section(object, ".bss.cuweld", SHT_NOBITS, SHF_ALLOC | SHF_WRITE, 64);
  builder.strings = object_add_section(object, ".rodata.cuweld", SHT_PROGBITS, SHF_ALLOC, 8);
  // NVIDIA's tools look for these four by name.
  builder.images = object_add_section(object, ".nv_fatbin", SHT_PROGBITS, SHF_ALLOC, 8);
  builder.copies = object_add_section(object, "__nv_relfatbin", SHT_PROGBITS, SHF_ALLOC, 8);
  builder.wrappers =
      object_add_section(object, ".nvFatBinSegment", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8);
  builder.ids = object_add_section(object, "__nv_module_id", SHT_PROGBITS, SHF_ALLOC, 1);
  if (!add_unit(ctx, &builder) || !add_offloaded(ctx, &builder)) return false;
  add_entry_points(&builder);
  if (options->stated)
    buffer_add_string(
        &object_add_section(object, OPTIONS_SECTION, SHT_PROGBITS, SHF_EXCLUDE, 1)->data,
        options->stated);
  vec_each(name, &options->bound) {
    OutSymbol *symbol = object_symbol(object, *name);
    symbol->binding = STB_WEAK;
    symbol->visibility = STV_PROTECTED;
  }
  // The runtime's symbols become local, since one program may hold several of these objects.
  vec_each(symbol, &object->symbols) {
    if (str_starts((*symbol)->name, "cuweld_") && (*symbol)->section)
      (*symbol)->binding = STB_LOCAL;
  }
  *bytes = object_bytes(object);
  return true;
}
