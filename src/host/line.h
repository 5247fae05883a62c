// The `host` room foresees what the real linker will do, and knows nothing of device links. It
// reads the linker's line (this file), finds the files that the line names (inputs.h), chooses the
// archive members that the linker will take (select.h), and writes the changed line (rewrite.h).
#pragma once
#include "base/context.h"
#include "host/help.h"

typedef enum Flavor { FLAVOR_BFD, FLAVOR_GOLD, FLAVOR_LLD, FLAVOR_MOLD } Flavor;

// The switches that apply to the inputs after them.
typedef struct InputState {
  bool whole_archive, as_needed, only_static;
  bool lazy;   // Between --start-lib and --end-lib
  bool binary; // After -b binary
} InputState;

typedef enum ItemKind {
  ITEM_FILE,
  ITEM_LIBRARY, // -l
  ITEM_SCRIPT,  // -T
  ITEM_GROUP_START,
  ITEM_GROUP_END,
} ItemKind;

typedef struct LineItem {
  ItemKind kind;
  const char *text;
  InputState state;
  size_t word, word_count; // Its place on the line
  bool grouped;
} LineItem;

typedef struct LinkLine {
  Flavor flavor;
  Strings words; // Without the linker's name, and with response files expanded
  VEC(LineItem) items;
  Strings folders, rpaths, rpath_links;
  Strings undefined, defined, wrapped; // From -u, --defsym and --wrap
  Strings undefined_patterns;          // From --undefined-glob
  const char *remapping;               // A --remap-inputs option, or NULL
  const char *output, *sysroot, *soname, *entry, *dependency_file;
  bool shared, relocatable, no_undefined, no_default_folders;
  bool exports_all;          // -E, or an option that may export any name
  bool may_bind_local;       // -Bsymbolic, a version script, or the like
  bool answers_only;         // --version or --help: nothing is linked
  bool commons_take_nothing; // --no-fortran-common
  bool names_output;         // The linker may write the output's name somewhere, as into a map
  bool needs_help;           // It has a word that only the linker's --help can settle
  bool drained_pipe; // A response file can be read no more, so the linker must be given `words`
} LinkLine;

// `help` may be NULL.
bool line_parse(Context *ctx, Flavor flavor, const LinkerHelp *help, const Strings *arguments,
                LinkLine *line);
// Takes a leading "=" or "$SYSROOT" as the line's sysroot.
const char *line_rooted(Arena *arena, const LinkLine *line, const char *path);
