// What the files of the `host` room share, and no other room may call.
#pragma once
#include "host/host.h"

// ---- help.c ----

// Whether the word after this option is its value, unless it has one after '='.
bool help_takes_value(const LinkerHelp *help, const char *name);
// The first name that starts with `start`, as GNU ld reads an abbreviation, or NULL. That linker
// refuses one that could mean two options.
const char *help_complete(const LinkerHelp *help, const char *start);

// ---- script.c ----

typedef enum ScriptStepKind {
  SCRIPT_INPUT, // A file, or -lNAME
  SCRIPT_GROUP_START,
  SCRIPT_GROUP_END,
  SCRIPT_FOLDER,    // SEARCH_DIR
  SCRIPT_UNDEFINED, // EXTERN and ENTRY
  SCRIPT_INCLUDE,
} ScriptStepKind;

typedef struct ScriptStep {
  ScriptStepKind kind;
  const char *text;
  bool as_needed;
} ScriptStep;

typedef struct Script {
  VEC(ScriptStep) steps;
  bool only_inputs; // Its inputs could stand on the line in its place
} Script;

// A malformed script gives the steps before the fault: the host linker reports it.
Script script_parse(Arena *arena, Span text);

// ---- line.c ----

// Takes a leading "=" or "$SYSROOT" as the line's sysroot.
const char *line_rooted(Arena *arena, const LinkLine *line, const char *path);

// ---- inputs.c ----

enum { SCRIPT_DEPTH_LIMIT = 64, SCRIPT_INPUT_LIMIT = 1 << 18, SCRIPT_SIZE_LIMIT = 32 << 20 };

// ---- select.c ----

// Goes over the line once, as the linker would without cuweld. NULL after an error.
const Selection *select_line(ObjectCatalog *catalog, const Inputs *inputs);
