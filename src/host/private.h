// What the files of the `host` room share, and no other room may call.
#pragma once
#include "host/host.h"

// ---- Options in a linker's --help (help.c) ----

// Returns true if this option must have a value, which is the next word unless it follows '='.
bool help_takes_value(const LinkerHelp *help, const char *name);
// Returns the option that `start` names or abbreviates, or NULL. GNU ld takes any start of a name.
// It refuses one that could mean two options, so the first match is as good as any.
const char *help_complete(const LinkerHelp *help, const char *start);

// ---- Reading linker scripts (script.c) ----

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
  bool only_inputs; // It only names inputs, so they could go on the line in its place
} Script;

// For a malformed script this returns the steps before the fault, and the real linker reports it.
Script script_parse(Arena *arena, Span text);

// ---- Paths and files of a line (line.c, inputs.c) ----

// Replaces a leading "=" or "$SYSROOT" in a path by the line's sysroot.
const char *line_rooted(Arena *arena, const LinkLine *line, const char *path);

// Maps a file's `bytes`, unless that has been done. Returns false after reporting an error.
bool input_map(Context *ctx, InputFile *file);

// ---- Edits (edits.c) ----

// Adds `more` to `edits`. It does not write to any list that `edits` shares with a copy of it.
void edits_add(Arena *arena, LineEdits *edits, const LineEdits *more);
