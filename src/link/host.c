#include "link/host.h"

#include "base/file.h"

#include <string.h>

enum { REASONS_SHOWN = 16 };

void host_note_change(HostLink *host, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *change = str_vformat(host->ctx->arena, format, arguments);
  va_end(arguments);
  vec_push(host->ctx->arena, &host->changes, change);
  trace(host->ctx, "%s", change);
}

const char *host_temporary(HostLink *host, const char *name, Span bytes) {
  char *plain = str_format(host->ctx->arena, "%zu-%s", host->temporaries++, name);
  for (char *at = plain; *(at += strcspn(at, " :\n"));) *at = '_';
  return temp_write(host->ctx, plain, bytes);
}

void host_keep_needed(HostLink *host, Input *input) {
  if (!input->state.as_needed || input->edited) return;
  input->edited = true;
  input->state.as_needed = false;
  strings_add(host->ctx->arena, &input->replacement, "--push-state", "--no-as-needed",
              input->spelling, "--pop-state");
}

static Strings reasons_for(const HostLink *host, const HostObject *object) {
  Arena *arena = host->ctx->arena;
  Strings why = {0};
  for (; object && why.count < REASONS_SHOWN; object = object->needed_by) {
    const char *reason = "is on the line";
    if (object->needed_for)
      reason =
          str_format(arena, "defines `%s`, which %s needs", str_demangle(arena, object->needed_for),
                     object->needed_by ? object->needed_by->name : "the line");
    else if (object->is_member)
      reason = host->alone ? "is a relocatable member" : "is under --whole-archive";
    vec_push(arena, &why, str_format(arena, "%s %s", object->name, reason));
  }
  return why;
}

Modules host_modules(const HostLink *host, const Map *ids, bool among) {
  Arena *arena = host->ctx->arena;
  Modules modules = {0};
  Map seen = {0};
  vec_each(object, &host->selection.objects) {
    vec_each(each, &(*object)->device.modules) {
      Module *module = *each;
      // The host linker judges an object that is given twice.
      if (!map_add(arena, &seen, module_key(arena, module))) continue;
      module->origin =
          (*object)->is_member || module_is_device_runtime(module) ? ORIGIN_MEMBER : ORIGIN_LOOSE;
      if ((*object)->kind == FILE_SHARED) module->origin = ORIGIN_FOREIGN;
      if (!module->why.count) module->why = reasons_for(host, *object);
      if ((ids && module->id && map_has(ids, module->id)) == among)
        vec_push(arena, &modules, module);
    }
  }
  vec_each(module, &host->borrowed) {
    if (map_add(arena, &seen, module_key(arena, *module)) &&
        (ids && map_has(ids, (*module)->id)) == among)
      vec_push(arena, &modules, *module);
  }
  return modules;
}

Strings host_undefined(const HostLink *host) {
  Strings names = {0};
  vec_each(symbol, &host->selection.needed) {
    if ((*symbol)->resolution == RESOLUTION_UNDEFINED && (*symbol)->user &&
        (*symbol)->user->kind != FILE_SHARED)
      vec_push(host->ctx->arena, &names, (*symbol)->name);
  }
  return names;
}

static bool is_exported(const HostLink *host, const Symbol *symbol) {
  const HostSymbol *definition =
      symbol->definer ? object_definition(symbol->definer, symbol->name) : NULL;
  return (host->line.shared || host->line.exports_all) && definition && !definition->hidden;
}

// A kernel or a variable has the same name on the host.
static bool host_names(const void *data, const char *name) {
  const HostLink *host = data;
  const Symbol *symbol = selected_symbol(&host->selection, name);
  return symbol && (symbol->referred || is_exported(host, symbol));
}

HostReach host_reach(const HostLink *host) { return (HostReach){host_names, host}; }
