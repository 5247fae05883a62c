// Changes to a linker's line. A pass over a link changes nothing itself: it returns its edits.
// select.h works out what the linker takes from the edited line, and rewrite.h writes that line.
#pragma once
#include "host/object.h"

// A file for a library that the linker would not find. `place` is the input's.
typedef struct Redirect {
  size_t place;
  InputFile *file;
} Redirect;

// Words that stand on the line in place of an input. There may be none.
typedef struct Replacement {
  size_t place;
  Strings words;
} Replacement;

typedef struct AddedLibrary {
  const char *spelling; // A path or -lNAME
  bool only_static;
} AddedLibrary;

// A symbol that the link lacks, and the one that is to serve for it.
typedef struct Alias {
  const char *name, *target;
} Alias;

// A symbol that the output must export, and the library that needs it to.
typedef struct Export {
  const char *name, *library;
} Export;

typedef struct TakenObject {
  const HostObject *object;
  size_t place; // Of the input that holds it
} TakenObject;

// A change to the symbol of a host stub that nvcc wrote, in a copy of its object.
typedef struct StubChange {
  const char *name;
  const HostObject *holder;
  size_t index; // In the holder's symbol table
  // What then defines the name, and is among `taken`: the holder if its local stub becomes global,
  // or the library whose function the stub has hidden from `caller`.
  const HostObject *definer;
  const char *caller;
} StubChange;

bool stub_is_exported(const StubChange *stub); // Whether it is of the first kind

typedef struct LineEdits {
  // These change what the linker takes.
  VEC(Redirect) redirects;
  VEC(AddedLibrary) libraries;
  VEC(Alias) aliases;
  VEC(StubChange) stubs;
  Strings needs;          // Host symbols that an added object will refer to
  Strings device_needs;   // The same, where they take members that only device code needs
  VEC(TakenObject) taken; // Exactly these: on the line by themselves, or with no host linker
  bool searches_again;    // A group at the end searches all the libraries once more

  // These change only the line's words.
  VEC(Replacement) replacements; // Of two for one input, the later counts
  Strings options, run_paths;
  Strings head; // Objects that go before every input
  Strings tail; // Objects that go after the last library

  VEC(Export) exports; // The output is checked for them
  Strings changes;     // What these edits do, in words, for -v and `explain`
} LineEdits;

// Adds `more` to `edits`, without writing to any list that `edits` shares with a copy of it.
void edits_add(Arena *arena, LineEdits *edits, const LineEdits *more);
void edits_describe(Arena *arena, LineEdits *edits, const char *format, ...) PRINTF_LIKE(3);
// Whether the linker's line would differ.
bool edits_change_line(const LineEdits *edits);
// The last replacement for this input, or NULL.
const Strings *edits_replacement(const LineEdits *edits, const Input *input);
