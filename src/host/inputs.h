// The files that a linker line names, found as the linker finds them, with scripts opened.
#pragma once
#include "base/buffer.h"
#include "host/line.h"
#include "host/sniff.h"

enum { SCRIPT_DEPTH_LIMIT = 64, SCRIPT_INPUT_LIMIT = 1 << 18, SCRIPT_SIZE_LIMIT = 32 << 20 };

// One for each path, however often the line names it.
typedef struct InputFile {
  const char *path;
  Sniff sniff;
  Span bytes; // Once input_map has been called
  bool mapped;
} InputFile;

typedef enum InputKind { INPUT_FILE, INPUT_MISSING, INPUT_GROUP_START, INPUT_GROUP_END } InputKind;

typedef struct Input {
  InputKind kind;
  InputFile *file;
  const char *spelling; // What names it on a line: a path or -lNAME
  InputState state;
  const LineItem *item; // What led to it; NULL for one that cuweld adds
  const char *script;   // The outermost script that names it, or NULL
  bool fixed;           // That script does more than name inputs, so it must stay as it is
  size_t place;         // Among the inputs
} Input;

// What is known of files so far. All copies of one Inputs share it.
typedef struct OpenFiles {
  Map files, absent; // By path
  Buffer scratch;
} OpenFiles;

typedef struct Inputs {
  Context *ctx;
  LinkLine *line;
  VEC(const Input *) list;
  Machine machine;        // What the link is for, or 0 if no input tells
  const char *first_file; // The input that told
  Strings folders;        // Where -l looks
  OpenFiles *open;
} Inputs;

// A file that cannot be found is an INPUT_MISSING, since only the linker can be sure that it is
// one.
bool inputs_find(Context *ctx, LinkLine *line, Inputs *inputs);
// A copy that can be added to, while the original stays as it is.
Inputs inputs_copy(const Inputs *inputs);
// Adds -lNAME or a path after the others. False after an error.
bool inputs_add(Inputs *inputs, const char *spelling, InputState state);
// NULL, with errno set, if it cannot be opened.
InputFile *inputs_open(const Inputs *inputs, const char *path);
// The file that -l`name` means, or NULL.
InputFile *inputs_search(const Inputs *inputs, const char *name, bool only_static);
// NULL if the link is for one that cuweld does not know.
const Processor *inputs_processor(const Inputs *inputs);
// Whether the file is for another processor, so that a search for a library passes over it.
bool input_is_foreign(const Inputs *inputs, const InputFile *file);
bool input_map(Context *ctx, InputFile *file);
bool inputs_are_found(const Inputs *inputs); // None is INPUT_MISSING
// Reports each INPUT_MISSING. True if there is none.
bool inputs_report_missing(const Inputs *inputs);
