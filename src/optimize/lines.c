// Keeps source lines right through inlining, under -lineinfo. The .loc directive of inlined code
// names its function and the place that it was called from. That place refers to the latest .loc
// above with the same place, which may be inlined in turn. Passes delete and reorder code, so a
// lowered function keeps these chains of callers as pointers.
#include "optimize/private.h"

#include <inttypes.h>
#include <string.h>

enum { DEPTH_LIMIT = 256 }; // A longer chain of callers is cut off

static const char *place_key(Arena *arena, PtxPlace place) {
  return str_format(arena, "%" PRIu64 " %" PRIu64 " %" PRIu64, place.file, place.line,
                    place.column);
}

static void set_caller(PtxLocation *location, PtxLocation *caller) {
  if (!caller || caller->depth == DEPTH_LIMIT) {
    *location = (PtxLocation){.place = location->place};
    return;
  }
  location->caller = caller;
  location->inlined_at = caller->place;
  location->depth = caller->depth + 1;
}

void lines_lower(FunctionWork *work) {
  Builder builder = builder_open(work);
  Map latest = {0};
  PtxLocation *current = NULL;
  bool is_given = false; // The current block already has a location
  vec_each(statement, &work->body) {
    if (statement->kind == PTX_LOCATION) {
      current = statement->location;
      if (current->function_name.symbol)
        set_caller(current, map_get(&latest, place_key(work->arena, current->inlined_at)));
      map_put(work->arena, &latest, place_key(work->arena, current->place), current);
    }
    if (statement->kind == PTX_INSTRUCTION && current && !is_given)
      builder_add(&builder, line_statement(current));
    builder_add(&builder, *statement);
    is_given |= statement->kind == PTX_INSTRUCTION || statement->kind == PTX_LOCATION;
    is_given &= statement->kind != PTX_TARGET && !ptx_is(statement, PTX_BRA);
  }
  work->body = builder.body;
}

// Returns a label for the function's name in .debug_str, and adds the name there on the first call.
// Any suffix that merging gave the name is left off.
static PtxSymbol *debug_name(Program *program, PtxFunction *function) {
  if (function->debug_name) return function->debug_name;
  Arena *arena = program->ptx->arena;
  const char *name = function->symbol->name;
  PtxSymbol *label = function->debug_name = arena_new(arena, PtxSymbol);
  label->kind = PTX_LABEL;
  do label->name = str_format(arena, "$inlined%zu", ++program->renamed);
  while (map_has(&program->names, label->name));
  map_put(arena, &program->names, label->name, label);
  Buffer bytes = {.arena = arena};
  buffer_add_text(&bytes, ":");
  for (size_t i = 0, length = 1 + strcspn(name + 1, "$"); i < length; i++)
    buffer_format(&bytes, "\n.b8 %d", name[i]);
  buffer_add_text(&bytes, "\n.b8 0");
  PtxItem section = {.kind = PTX_ITEM_SECTION, .text = ".debug_str"};
  vec_push(arena, &section.contents, (PtxPiece){.symbol = label});
  vec_push(arena, &section.contents, (PtxPiece){.text = buffer_span(&bytes)});
  vec_push(arena, &program->header.items, section);
  return label;
}

// NOLINTNEXTLINE(misc-no-recursion): at most DEPTH_LIMIT deep
PtxLocation *line_inlined(Program *program, PtxFunction *callee, PtxLocation *location,
                          PtxLocation *site) {
  if (!site || location->copied_for == site) return site ? location->copy : location;
  PtxLocation *copy = arena_new(program->ptx->arena, PtxLocation);
  copy->place = location->place;
  copy->function_name =
      location->caller ? location->function_name : operand_of(debug_name(program, callee));
  set_caller(copy, location->caller ? line_inlined(program, callee, location->caller, site) : site);
  location->copied_for = site;
  return location->copy = copy;
}

PtxLocation *line_unknown(Program *program, const PtxLocation *inlined) {
  PtxLocation *location = arena_new(program->ptx->arena, PtxLocation);
  location->place.file = inlined->place.file;
  return location;
}

typedef struct LocationWriter {
  Arena *arena, *scratch;
  PtxStatements *out;
  Map latest; // By a place: the location that was last written with it
} LocationWriter;

// NOLINTNEXTLINE(misc-no-recursion): at most DEPTH_LIMIT deep
static void write_location(LocationWriter *writer, PtxLocation *location) {
  PtxLocation *caller = location->caller;
  if (caller && map_get(&writer->latest, place_key(writer->scratch, caller->place)) != caller)
    write_location(writer, caller);
  map_put(writer->scratch, &writer->latest, place_key(writer->scratch, location->place), location);
  vec_push(writer->arena, writer->out, line_statement(location));
}

void lines_raise(Arena *arena, Arena *scratch, const PtxStatements *body, PtxStatements *out) {
  LocationWriter writer = {arena, scratch, .out = out};
  PtxLocation *wanted = NULL, *written = NULL;
  vec_each(statement, body) {
    if (statement->kind == PTX_LOCATION) {
      wanted = statement->location;
      continue;
    }
    if (statement->kind == PTX_INSTRUCTION && wanted != written)
      write_location(&writer, written = wanted);
    vec_push(arena, out, *statement);
  }
}
