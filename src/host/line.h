// A GNU-style linker's command line, as far as it decides what is linked.
#pragma once
#include "base/context.h"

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
  const char *output, *sysroot, *soname, *entry, *dependency_file;
  bool shared, relocatable, no_undefined, no_default_folders;
  bool exports_all;    // -E
  bool may_bind_local; // -Bsymbolic, a version script, or the like
  bool answers_only;   // --version or --help: nothing is linked
} LinkLine;

bool line_parse(Context *ctx, Flavor flavor, const Strings *arguments, LinkLine *line);
// Takes a leading "=" or "$SYSROOT" as the line's sysroot.
const char *line_rooted(Arena *arena, const LinkLine *line, const char *path);
