// Answers the questions that several passes ask about a selection, such as which modules it has,
// and which libraries the output will load.
#include "link/private.h"

enum { REASONS_SHOWN = 16 };

void edits_keep_needed(Arena *arena, LineEdits *edits, const Input *input) {
  if (!input->state.as_needed || edits_replacement(edits, input)) return;
  Replacement kept = {.place = input->place};
  strings_add(arena, &kept.words, "--push-state", "--no-as-needed", input->spelling, "--pop-state");
  vec_push(arena, &edits->replacements, kept);
}

// Returns the chain of reasons that an object is in the link, nearest first.
static Strings reasons_for(const Selection *selection, const HostObject *object) {
  Arena *arena = selection->ctx->arena;
  Strings why = {0};
  for (; object && why.count < REASONS_SHOWN; object = object->needed_by) {
    const char *reason = "is on the line";
    if (object->needed_for)
      reason =
          str_format(arena, "defines `%s`, which %s needs", str_demangle(arena, object->needed_for),
                     object->needed_by ? object->needed_by->name : "the line");
    else if (object->is_member)
      reason = selection->is_alone ? "is a relocatable member" : "is under --whole-archive";
    vec_push(arena, &why, str_format(arena, "%s %s", object->name, reason));
  }
  return why;
}

Modules host_modules(const Selection *selection, const Map *ids, bool among) {
  Arena *arena = selection->ctx->arena;
  Modules modules = {0};
  Map seen = {0};
  vec_each(object, &selection->objects) {
    vec_each(each, &(*object)->device.modules) {
      Module *module = *each;
      // A module that is given twice counts once. Whether its object may be given twice is for the
      // host linker to judge.
      if (!map_add(arena, &seen, module_key(arena, module))) continue;
      module->origin =
          (*object)->is_member || module_is_device_runtime(module) ? ORIGIN_MEMBER : ORIGIN_LOOSE;
      if (!module->why.count) module->why = reasons_for(selection, *object);
      if ((ids && module->id && map_has(ids, module->id)) == among)
        vec_push(arena, &modules, module);
    }
  }
  return modules;
}

Strings host_undefined(const Selection *selection) {
  Strings names = {0};
  vec_each(name, &selection->needed) {
    const Symbol *symbol = selected_symbol(selection, *name);
    if (symbol->resolution == RESOLUTION_UNDEFINED && symbol->user &&
        symbol->user->kind != FILE_SHARED)
      vec_push(selection->ctx->arena, &names, *name);
  }
  return names;
}

// Whether the symbol is visible to other files, unless a version script or the like hides it.
static bool host_may_export(const Selection *selection, const char *name) {
  const Symbol *symbol = selected_symbol(selection, name);
  if (!symbol || !symbol->definer || !(selection->line->shared || selection->line->exports_all))
    return false;
  const HostSymbol *definition = object_definition(symbol->definer, name);
  return definition && !definition->hidden;
}

// A kernel or a device variable has a host symbol of the same name.
bool host_names(const Selection *selection, const char *name) {
  const Symbol *symbol = selected_symbol(selection, name);
  return symbol && (symbol->referred || host_may_export(selection, name));
}

bool line_needs(const Selection *selection, const Input *input) {
  if (!input->state.as_needed || edits_replacement(&selection->edits, input)) return true;
  vec_each(object, &selection->objects) {
    if ((*object)->input->file != input->file) continue;
    vec_each(definition, &(*object)->symbols) {
      const Symbol *symbol =
          definition->defined ? selected_symbol(selection, definition->name) : NULL;
      if (symbol && symbol->referred && symbol->definer == *object) return true;
    }
  }
  return false;
}

// A library that --as-needed drops from the line is loaded all the same if another one needs it.
bool host_loads(const Selection *selection, const Dependency *library) {
  if (line_needs(selection, library->input)) return true;
  vec_each(other, &selection->dependencies) {
    if (strings_contain(&(*other)->dynamic.needed, library->name) &&
        line_needs(selection, (*other)->input))
      return true;
  }
  return false;
}
