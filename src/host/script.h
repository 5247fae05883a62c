// The commands of a linker script that name inputs. All others are passed over.
#pragma once
#include "base/context.h"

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
