// Keeps the host stub of a __device__ function from hiding a library's function. nvcc gives a
// __device__ function with a C name, such as ntohl, a host function of that name which only calls
// exit. The linker prefers that *exit stub* to the library's function, so a program that calls the
// function ends in silence. The mend is to link a copy of the object in which the stub's name is
// undefined.
#include "link/private.h"

typedef struct ExitStub {
  const HostObject *object;
  const HostSymbol *symbol;
  size_t index;          // The stub's place in the object's symbol table
  bool is_called_within; // Other code of its own object calls it
} ExitStub;

typedef VEC(ExitStub) ExitStubs;

static bool has_device_code(const HostObject *object) {
  return object->device.modules.count || object->device.images.count;
}

// Whether the object's global symbols allow that it has an exit stub with a C name. Most objects
// fail this test, and are not read again.
static bool may_have_stubs(const HostObject *object) {
  bool exits = false, has_c_name = false;
  if (object->kind != FILE_OBJECT || object->has_lto || !has_device_code(object)) return false;
  vec_each(symbol, &object->symbols) {
    exits |= !symbol->defined && str_equal(symbol->name, "exit");
    has_c_name |= symbol->defined && symbol->function &&
                  !str_listed(symbol->name, "_Z* __device_stub_* " REGISTER_PREFIX "* main");
  }
  return exits && has_c_name;
}

// Adds the object's stubs that have a C name, and that the linker takes for that name.
static void add_stubs(const Selection *selection, const HostObject *object, ExitStubs *stubs) {
  Arena *arena = selection->ctx->arena, scratch = {.on_exhausted = arena->on_exhausted};
  Context quiet = {.arena = &scratch};
  ElfFile elf;
  ElfSymbols symbols = {0};
  if (elf_read(&quiet, object->name, object->bytes, &elf))
    elf_symbols(&quiet, &elf, SHT_SYMTAB, &symbols);
  vec_each(each, &symbols) {
    if (each->binding == STB_LOCAL || str_starts(each->name, "_Z") ||
        !is_exit_stub(&elf, &symbols, each))
      continue;
    const Symbol *resolved = selected_symbol(selection, each->name);
    if (resolved && resolved->definer == object)
      vec_push(arena, stubs,
               (ExitStub){object, object_definition(object, each->name), each_at,
                          is_used_beside_stubs(&elf, &symbols, each_at)});
  }
  arena_free(&scratch);
}

// Returns the first shared library or archive member that defines a function of this name, and has
// no device code of its own.
static TakenObject library_with(const Selection *selection, const char *name) {
  ObjectCatalog *catalog = selection->catalog;
  vec_each(input, &selection->inputs.list) {
    InputFile *file = (*input)->file;
    const HostObject *object = NULL;
    if (file && file->sniff.kind == FILE_SHARED && !file->sniff.has_cuda &&
        !file->sniff.has_modules)
      object = catalog_object(catalog, file);
    HostArchive *archive =
        file && file->sniff.kind == FILE_ARCHIVE ? catalog_archive(catalog, file) : NULL;
    for (const ArchiveIndexEntry *entry = archive ? catalog_index_entry(catalog, archive, name)
                                                  : NULL;
         entry; entry = entry->next) {
      const HostObject *member =
          catalog_member(catalog, archive, archive->archive.symbols.items[entry->place].member);
      // The list runs backwards, so the last one counts.
      if (member && !has_device_code(member)) object = member;
    }
    const HostSymbol *definition = object ? object_definition(object, name) : NULL;
    if (definition && definition->function) return (TakenObject){object, (*input)->place};
  }
  return (TakenObject){0};
}

// Returns the name of a loaded shared library that calls `name`, or NULL. The libraries are read
// again here, since a selection leaves out the references that ask for a version, as those to the C
// library do. They reach the output's function all the same.
static const char *library_that_calls(const Selection *selection, const char *name) {
  Context *quiet = context_aside(selection->ctx);
  Dependencies dependencies = dependencies_find(&selection->inputs);
  vec_each(library, &dependencies) {
    ElfSymbols symbols = {0};
    if (host_loads(selection, *library)) elf_symbols(quiet, &(*library)->elf, SHT_DYNSYM, &symbols);
    vec_each(symbol, &symbols) {
      if (!symbol->section && str_equal(symbol->name, name)) return (*library)->name;
    }
  }
  return NULL;
}

// Returns who would call the stub, in words, or NULL if nobody would. A shared library that exports
// a name of libc or libm gets the calls of every program that loads it.
static const char *caller_of(const Selection *selection, const ExitStub *stub,
                             const HostObject *library) {
  const HostObject *user = selected_symbol(selection, stub->symbol->name)->user;
  if (user && user->kind != FILE_SHARED) return user->name;
  if (stub->is_called_within) return stub->object->name;
  if (stub->symbol->hidden) return NULL;
  if (selection->line->shared && str_listed(path_base(library->name), "libc.so* libm.so*"))
    return str_format(selection->ctx->arena, "a program that loads %s", selection->line->output);
  return library_that_calls(selection, stub->symbol->name);
}

const Selection *uncover_library_functions(const Selection *selection, const Inputs *inputs) {
  ExitStubs stubs = {0};
  for (size_t i = 0; selection && i < selection->objects.count; i++)
    if (may_have_stubs(selection->objects.items[i]))
      add_stubs(selection, selection->objects.items[i], &stubs);
  if (!stubs.count) return selection;
  Arena *arena = selection->ctx->arena;
  const Selection *whole = selection->inputs.list.count < inputs->list.count
                               ? select_rest(selection, inputs)
                               : selection;
  LineEdits edits = {0};
  for (size_t i = 0; whole && i < stubs.count; i++) {
    const ExitStub *stub = &stubs.items[i];
    const char *name = stub->symbol->name;
    TakenObject library = library_with(whole, name);
    const char *caller = library.object ? caller_of(whole, stub, library.object) : NULL;
    if (!caller) continue;
    vec_push(arena, &edits.stubs,
             (StubChange){name, stub->object, stub->index, library.object, caller});
    vec_push(arena, &edits.taken, library);
    edits_describe(arena, &edits, "took the stub `%s` out of a copy of %s", name,
                   stub->object->name);
  }
  return edits.stubs.count ? select_edited(whole, &edits) : selection;
}

void note_uncovered_functions(const Selection *selection) {
  Context *ctx = selection->ctx;
  Diagnostic *note = NULL;
  vec_each(stub, &selection->edits.stubs) {
    if (stub_is_exported(stub)) continue;
    const char *library = path_base(stub->definer->name);
    if (note) {
      report_detail(ctx, note, "the same holds for `%s` of %s, whose calls reach %s", stub->name,
                    stub->holder->name, library);
      continue;
    }
    note = report(ctx, SEVERITY_NOTE, "link-mended",
                  "a call of `%s` from %s now reaches %s: the host stub of the __device__ function "
                  "of that name in %s would have ended the program",
                  stub->name, stub->caller, library, stub->holder->name);
    report_fix(ctx, note, "to link without cuweld, give the __device__ function another name");
  }
}
