// Reads the command line of a GNU-style linker: GNU ld, gold, lld or mold.
//
// A long option has one dash or two, and takes a value after '=' or as the next word. A one-letter
// option takes it joined to the letter or as the next word. The table below has the options that
// decide what is linked, and the common ones that all four linkers read alike. For any other
// option, the linker's --help tells whether it takes a value and which name it abbreviates.
#include "host/private.h"

#include <string.h>

typedef enum Action {
  IGNORE,
  MAGIC,    // -N and -n, which make GNU ld and lld link statically
  SET_LINE, // Sets the bool of LinkLine that `field` names
  CLEAR_LINE,
  SET_STATE, // Sets the bool of InputState that `field` names
  CLEAR_STATE,
  PUSH_STATE,
  POP_STATE,
  START_GROUP,
  END_GROUP,
  // All the actions from here on take a value.
  SKIP_VALUE,
  SET_LINE_SKIP_VALUE,
  TEXT, // Stores the value in a string of LinkLine
  LIST, // Adds the value to a Strings of LinkLine
  LIBRARY,
  SCRIPT,
  DEFSYM,
  FORMAT,
  KEYWORD,
  UNRESOLVED,
  ARCHIVES, // GNU ld's -a
  EXPORT,
  DYNAMIC_LIST,
  PLUGIN_OPTION,
} Action;

typedef struct LinkerOption {
  const char *names; // Without dashes, and each with a space on both sides
  Action action;
  size_t field; // An offset in LinkLine or InputState
} LinkerOption;

#define LINE(field) offsetof(LinkLine, field)
#define STATE(field) offsetof(InputState, field)

static const LinkerOption options[] = {
    {" l library ", LIBRARY, 0},
    {" L library-path Y ", LIST, LINE(folders)},
    {" o output ", TEXT, LINE(output)},
    {" T script dT default-script ", SCRIPT, 0},
    {" u undefined require-defined ", LIST, LINE(undefined)},
    {" undefined-glob ", LIST, LINE(undefined_patterns)},
    {" export-dynamic-symbol ", EXPORT, 0},
    {" remap-inputs remap-inputs-file ", TEXT, LINE(remapping)},
    {" fortran-common ", CLEAR_LINE, LINE(commons_take_nothing)},
    {" no-fortran-common ", SET_LINE, LINE(commons_take_nothing)},
    {" a ", ARCHIVES, 0},
    {" N n omagic nmagic ", MAGIC, 0},
    {" plugin-opt ", PLUGIN_OPTION, 0},
    {" e entry ", TEXT, LINE(entry)},
    {" h soname ", TEXT, LINE(soname)},
    {" R rpath ", LIST, LINE(rpaths)},
    {" rpath-link ", LIST, LINE(rpath_links)},
    {" dependency-file ", TEXT, LINE(dependency_file)},
    {" sysroot ", TEXT, LINE(sysroot)},
    {" wrap ", LIST, LINE(wrapped)},
    {" defsym ", DEFSYM, 0},
    {" b format ", FORMAT, 0},
    {" z ", KEYWORD, 0},
    {" unresolved-symbols ", UNRESOLVED, 0},
    {" shared Bshareable ", SET_LINE, LINE(shared)},
    {" pie pic-executable no-pie ", CLEAR_LINE, LINE(shared)},
    {" r i Ur relocatable ", SET_LINE, LINE(relocatable)},
    {" no-undefined ", SET_LINE, LINE(no_undefined)},
    {" nostdlib ", SET_LINE, LINE(no_default_folders)},
    {" E export-dynamic ", SET_LINE, LINE(exports_all)},
    {" Bsymbolic ", SET_LINE, LINE(may_bind_local)},
    {" dynamic-list export-dynamic-symbol-list ", DYNAMIC_LIST, 0},
    {" version-script exclude-libs ", SET_LINE_SKIP_VALUE, LINE(may_bind_local)},
    {" version help target-help ", SET_LINE, LINE(answers_only)},
    {" whole-archive ", SET_STATE, STATE(whole_archive)},
    {" no-whole-archive ", CLEAR_STATE, STATE(whole_archive)},
    {" as-needed ", SET_STATE, STATE(as_needed)},
    {" no-as-needed ", CLEAR_STATE, STATE(as_needed)},
    {" Bstatic static dn non_shared ", SET_STATE, STATE(only_static)},
    {" Bdynamic dy call_shared ", CLEAR_STATE, STATE(only_static)},
    {" start-lib ", SET_STATE, STATE(lazy)},
    {" end-lib ", CLEAR_STATE, STATE(lazy)},
    {" push-state ", PUSH_STATE, 0},
    {" pop-state ", POP_STATE, 0},
    {" ( start-group ", START_GROUP, 0},
    {" ) end-group ", END_GROUP, 0},
    {" Map out-implib reproduce ", SET_LINE_SKIP_VALUE, LINE(names_output)},
    {" A c f F G I m O P y Tbss Tdata Ttext Ttext-segment compress-debug-sections dynamic-linker"
     " fini hash-style icf init just-symbols mllvm plugin ",
     SKIP_VALUE, 0},
    {" s S g x X allow-multiple-definition allow-shlib-undefined no-allow-shlib-undefined build-id"
     " Bsymbolic-functions eh-frame-hdr emit-relocs enable-new-dtags disable-new-dtags gc-sections"
     " no-gc-sections no-dynamic-linker relax no-relax sort-common strip-all strip-debug"
     " fatal-warnings warn-common EL fix-cortex-a53-843419 ",
     IGNORE, 0},
};

typedef struct LineParser {
  Arena *arena;
  LinkLine *line;
  const LinkerHelp *help;
  InputState state;
  VEC(InputState) saved;
  size_t at, groups;
} LineParser;

static const LinkerOption *find_option(const char *name, size_t length) {
  char spaced[48] = " ";
  if (!length || length + 3 > sizeof spaced || memchr(name, ' ', length)) return NULL;
  memcpy(spaced + 1, name, length);
  spaced[length + 1] = ' ';
  for (size_t i = 0; i < countof(options); i++)
    if (strstr(options[i].names, spaced)) return &options[i];
  return NULL;
}

// Returns the full name of a long option that --help lists, or NULL. GNU ld accepts any start of a
// long name, except in a word that starts with -l or -m. The other linkers need the whole name.
static const char *long_name(const LineParser *parser, const char *word, const char *name) {
  const LinkerHelp *help = parser->help;
  if (!help) return NULL;
  if (parser->line->flavor == FLAVOR_BFD && !strchr("lm", word[1]))
    return help_complete(help, name);
  return map_has(&help->flags, name) || map_has(&help->valued, name) ? name : NULL;
}

// Returns the option that a word means, and sets `value` if the word itself holds one. An option
// that is not in the table sets `names_output`, since it might write the output's name somewhere.
static const LinkerOption *match_option(LineParser *parser, const char *word, const char **value) {
  static const LinkerOption flag = {"", SET_LINE, LINE(names_output)},
                            valued = {"", SET_LINE_SKIP_VALUE, LINE(names_output)};
  bool two_dashes = word[1] == '-';
  const char *name = word + 1 + two_dashes;
  size_t length = strcspn(name, "=");
  // A long option that starts with 'o' needs two dashes, or it would be -o. A name of one letter is
  // not long, so -L=/lib keeps its '='.
  bool may_be_long = length > 1 && (two_dashes || name[0] != 'o');
  const LinkerOption *option = may_be_long ? find_option(name, length) : NULL;
  const char *full =
      may_be_long && !option && parser->help
          ? long_name(parser, word, str_of_span(parser->arena, span_of(name, length)))
          : NULL;
  if (full && !(option = find_option(full, strlen(full))))
    option = help_takes_value(parser->help, full) ? &valued : &flag;
  if (option) {
    *value = name[length] ? name + length + 1 : NULL;
    return option;
  }
  option = two_dashes ? NULL : find_option(name, 1);
  parser->line->needs_help |= !option || (name[1] && !strchr("lLmoOz", name[0]));
  if (!option || (name[1] && option->action < SKIP_VALUE)) return &flag;
  *value = name[1] ? name + 1 : NULL;
  return option;
}

static void add_item(LineParser *parser, ItemKind kind, const char *text, size_t word) {
  vec_push(parser->arena, &parser->line->items,
           (LineItem){kind, text, parser->state, word, parser->at + 1 - word, parser->groups > 0});
}

static void apply_switch(LineParser *parser, const LinkerOption *option) {
  Action action = option->action;
  if (action == SET_LINE || action == CLEAR_LINE || action == SET_LINE_SKIP_VALUE) {
    *(bool *)((char *)parser->line + option->field) = action != CLEAR_LINE;
  } else if (action == SET_STATE || action == CLEAR_STATE) {
    *(bool *)((char *)&parser->state + option->field) = action == SET_STATE;
  } else if (action == MAGIC) {
    parser->state.only_static |= parser->line->flavor != FLAVOR_GOLD;
  } else if (action == PUSH_STATE) {
    vec_push(parser->arena, &parser->saved, parser->state);
  } else if (action == POP_STATE && parser->saved.count) {
    parser->state = parser->saved.items[--parser->saved.count];
  } else if (action == START_GROUP) {
    add_item(parser, ITEM_GROUP_START, NULL, parser->at);
    parser->groups++;
  } else if (action == END_GROUP && parser->groups) {
    parser->groups--;
    add_item(parser, ITEM_GROUP_END, NULL, parser->at);
  }
}

// --defsym NAME=EXPRESSION defines the name, and refers to each symbol in the expression.
static void add_defsym(LineParser *parser, const char *assignment) {
  Strings names = str_split(parser->arena, assignment, "=+-*/() ");
  if (names.count) vec_push(parser->arena, &parser->line->defined, names.items[0]);
  for (size_t i = 1; i < names.count; i++)
    if ((unsigned)(names.items[i][0] - '0') > 9)
      vec_push(parser->arena, &parser->line->undefined, names.items[i]);
}

static void apply_value(LineParser *parser, const LinkerOption *option, const char *value,
                        size_t word) {
  LinkLine *line = parser->line;
  void *field = (char *)line + option->field;
  if (option->action == TEXT) *(const char **)field = value;
  if (option->action == LIST) vec_push(parser->arena, (Strings *)field, value);
  if (option->action == LIBRARY) add_item(parser, ITEM_LIBRARY, value, word);
  if (option->action == SCRIPT) add_item(parser, ITEM_SCRIPT, value, word);
  if (option->action == DEFSYM) add_defsym(parser, value);
  if (option->action == FORMAT) parser->state.binary = str_equal(value, "binary");
  if (option->action == ARCHIVES) parser->state.only_static = str_equal(value, "archive");
  line->exports_all |= option->action == EXPORT || option->action == DYNAMIC_LIST;
  line->may_bind_local |= option->action == DYNAMIC_LIST;
  if (option->action == EXPORT && line->flavor == FLAVOR_GOLD)
    vec_push(parser->arena, &line->undefined, value);
  line->names_output |= option->action == SCRIPT || option->field == LINE(dependency_file) ||
                        (option->action == PLUGIN_OPTION &&
                         !str_listed(value, "/* -fresolution=* -pass-through=* mcpu=* O* thinlto"));
  if (option->action == KEYWORD && (str_equal(value, "defs") || str_equal(value, "undefs")))
    line->no_undefined = str_equal(value, "defs");
  if (option->action == UNRESOLVED)
    line->no_undefined =
        str_equal(value, "report-all") || str_equal(value, "ignore-in-shared-libs");
}

static void parse_word(LineParser *parser) {
  const Strings *words = &parser->line->words;
  size_t first = parser->at;
  const char *word = words->items[first], *value = NULL;
  if (word[0] != '-' || !word[1]) {
    add_item(parser, ITEM_FILE, word, first);
    return;
  }
  const LinkerOption *option = match_option(parser, word, &value);
  apply_switch(parser, option);
  if (option->action < SKIP_VALUE) return;
  if (!value && first + 1 < words->count) value = words->items[++parser->at];
  if (value) apply_value(parser, option, value, first);
}

const char *line_rooted(Arena *arena, const LinkLine *line, const char *path) {
  const char *rest = path[0] == '=' ? path + 1 : str_after(path, "$SYSROOT");
  return rest ? str_format(arena, "%s%s", line->sysroot, rest) : path;
}

bool line_parse(Context *ctx, LinkerFlavor flavor, const LinkerHelp *help, const Strings *arguments,
                LinkLine *line) {
  *line = (LinkLine){.flavor = flavor, .output = "a.out", .sysroot = ""};
  if (!words_expand(ctx, arguments, &line->drained_pipe, &line->words)) return false;
  LineParser parser = {.arena = ctx->arena, .line = line, .help = help};
  for (; parser.at < line->words.count; parser.at++) parse_word(&parser);
  if (str_equal(line->sysroot, "/")) line->sysroot = "";
  vec_each(folder, &line->folders) *folder = line_rooted(ctx->arena, line, *folder);
  return true;
}
