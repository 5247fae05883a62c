// What the passes of a link share.
#include "link/link.h"

#include "base/file.h"

#include <string.h>

#include <string.h>

enum { REASONS_SHOWN = 16 };

bool link_open(Context *ctx, const LinkOptions *options, Flavor flavor, const Strings *arguments,
               Link *link) {
  *link = (Link){ctx, options, .catalog = {.ctx = ctx}, .toolbox = toolbox_open(ctx, options)};
  if (!line_parse(ctx, flavor, arguments, &link->line)) return false;
  link->plan = (Plan){link->line.output,
                      link->line.shared,
                      .requested = options->arches,
                      .lto = options->lto,
                      .optimize = options->optimize || options->strategy,
                      .forced = options->strategy};
  return true;
}

void link_note_change(Link *link, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *change = str_vformat(link->ctx->arena, format, arguments);
  va_end(arguments);
  vec_push(link->ctx->arena, &link->plan.changes, change);
  trace(link->ctx, "%s", change);
}

const char *link_temporary(Link *link, const char *name, Span bytes) {
  char *plain = str_format(link->ctx->arena, "%zu-%s", link->temporaries++, name);
  for (char *at = plain; *(at += strcspn(at, " :\n"));) *at = '_';
  return temp_write(link->ctx, plain, bytes);
}

static Strings reasons_for(const Link *link, const HostObject *object) {
  Arena *arena = link->ctx->arena;
  Strings why = {0};
  for (; object && why.count < REASONS_SHOWN; object = object->needed_by) {
    const char *reason = "is on the line";
    if (object->needed_for)
      reason =
          str_format(arena, "defines `%s`, which %s needs", str_demangle(arena, object->needed_for),
                     object->needed_by ? object->needed_by->name : "the line");
    else if (object->is_member)
      reason = link->alone ? "is a relocatable member" : "is under --whole-archive";
    vec_push(arena, &why, str_format(arena, "%s %s", object->name, reason));
  }
  return why;
}

void link_collect_modules(Link *link) {
  Arena *arena = link->ctx->arena;
  Map seen = {0};
  link->plan.modules = link->plan.passed = (Modules){0};
  vec_each(object, &link->selection.objects) {
    vec_each(each, &(*object)->device.modules) {
      Module *module = *each;
      // The host linker judges an object that is given twice.
      if (!map_add(arena, &seen,
                   str_format(arena, "%s %s", digest_hex(arena, module->digest),
                              module->id ? module->id : "")))
        continue;
      module->origin =
          (*object)->is_member || module_is_device_runtime(module) ? ORIGIN_MEMBER : ORIGIN_LOOSE;
      if (!module->why.count) module->why = reasons_for(link, *object);
      Modules *list = module->id && map_has(&link->passed, module->id) ? &link->plan.passed
                                                                       : &link->plan.modules;
      vec_push(arena, list, module);
    }
  }
}

static bool is_exported(const Link *link, const Symbol *symbol) {
  const HostSymbol *definition =
      symbol->definer ? object_definition(symbol->definer, symbol->name) : NULL;
  return (link->line.shared || link->line.exports_all) && definition && !definition->hidden;
}

// A kernel or a variable has the same name on the host.
static bool host_names(const void *data, const char *name) {
  const Link *link = data;
  const Symbol *symbol = selected_symbol(&link->selection, name);
  return symbol && (symbol->referred || is_exported(link, symbol));
}

HostReach link_host_reach(const Link *link) {
  return (HostReach){&link->plan.modules, host_names, link};
}
